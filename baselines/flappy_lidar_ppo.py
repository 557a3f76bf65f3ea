"""PPO on FlappyBird-v0's lidar, with the last two scans stacked."""

from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-lidar-ppo",
    env="FlappyBird-v0",
    env_kwargs={"frame_stack": 2},
    wrappers=("Rewind(score_limit=15)",),  # without the limit, it forgets how to pass the first pipe
    agent=PPOSettings(
        n_envs=512,
        n_steps=32,
        n_epochs=1,
        batch_size=1024,
        net_arch=(32, 32),
        activation_fn="ReLU",
        standardize=True,
        game_exploration=True,
        learning_rate=2e-3,
        final_learning_rate=0,
        gamma=0.98,
        gae_lambda=0.85,
        ent_coef=0.05,
        final_ent_coef=0,
        vf_coef=0.1,
    ),
    steps=12_000_000,
    selection=Selection(every=3_000_000, games=128, cap=50),
)

if __name__ == "__main__":
    train_script(SETTINGS)
