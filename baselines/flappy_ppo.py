"""PPO on Flappy Bird's six features. For the wide and rush courses, give it --steps 20000000."""

from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-ppo",
    env="FlappyBirdFeatures-v0",
    wrappers=("Rewind(score_limit=130)",),  # past the 100 pipes at which rush reaches its top speed
    agent=PPOSettings(
        n_envs=1024,
        n_steps=32,  # a large rollout holds some of the rare deaths
        n_epochs=1,
        batch_size=1024,
        net_arch=(32, 32),
        activation_fn="ReLU",
        standardize=True,
        game_exploration=True,
        learning_rate=7e-3,
        final_learning_rate=0,
        gamma=0.99,
        gae_lambda=0.93,
        ent_coef=0.05,  # with much less, some seeds stop flapping for good
        final_ent_coef=0,
        vf_coef=0.1,
    ),
    steps=7_000_000,
    selection=Selection(every=1_750_000, games=256, cap=50),
)

if __name__ == "__main__":
    train_script(SETTINGS)
