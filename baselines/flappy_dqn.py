"""Double, Dueling, prioritized DQN on Flappy Bird's six features."""

from gym_arcade.agents.settings import DQNSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-dqn",
    env="FlappyBirdFeatures-v0",
    agent=DQNSettings(
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=5,
        n_envs=128,
        exploration_probabilities=(0.92, 0.08),  # flapping half the time never passes a pipe
    ),
    steps=3_000_000,
    seconds=110,
    selection=Selection(every=100_000, games=256, cap=100, target=100),
)

if __name__ == "__main__":
    train_script(SETTINGS)
