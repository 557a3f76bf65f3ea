"""PPO on small pictures of Flappy Bird, with no convolutions."""

from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-pixels-ppo",
    env="FlappyBirdPixels-v0",
    env_kwargs={"screen_size": (24, 8), "frame_stack": 2},  # edges are anti-aliased, so even this shows where they are
    wrappers=("Rewind(score_limit=20)",),  # without the limit, it forgets how to pass the first pipe
    agent=PPOSettings(
        n_envs=512,
        n_steps=32,
        n_epochs=1,
        batch_size=1024,
        net_arch=(32, 32),
        activation_fn="ReLU",
        flatten_images=True,
        standardize=True,
        game_exploration=True,
        learning_rate=2e-3,
        final_learning_rate=0,
        gamma=0.98,
        gae_lambda=0.9,
        ent_coef=0.05,
        final_ent_coef=0,
        vf_coef=0.1,
    ),
    steps=20_000_000,
    selection=Selection(every=5_000_000, games=128, cap=50),
)

if __name__ == "__main__":
    train_script(SETTINGS)
