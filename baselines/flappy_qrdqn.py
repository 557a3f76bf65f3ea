"""sb3-contrib's QR-DQN on Flappy Bird's six features."""

from gym_arcade.agents.settings import QRDQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-qrdqn",
    env="FlappyBirdFeatures-v0",
    agent=QRDQNSettings(
        n_quantiles=8,
        n_steps=4,
        n_envs=128,
        standardize=True,
        learning_rate=1.5e-3,
        gamma=0.96,
        replay_ratio=1 / 64,
        buffer_size=100_000,
        target_update_interval=4000,
        exploration_steps=50_000,
        exploration_final_eps=0.05,
    ),
    steps=2_000_000,
    selection=Selection(every=25_000, games=256, cap=50, target=49.8),
)

if __name__ == "__main__":
    train_script(SETTINGS)
