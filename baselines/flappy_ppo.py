"""Stock PPO on Flappy Bird's six features."""

from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-ppo",
    env="FlappyBirdFeatures-v0",
    agent=PPOSettings(n_envs=256, n_steps=32, batch_size=1024, learning_rate=3e-3, final_learning_rate=0, gamma=0.98),
    steps=5_000_000,
    seconds=55,
    selection=Selection(every=250_000, games=256, cap=100, target=100),
)

if __name__ == "__main__":
    train_script(SETTINGS)
