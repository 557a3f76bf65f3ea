"""A Q-table on Flappy Bird, with no torch."""

from gym_arcade.agents.settings import QTableSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-qtable",
    env="FlappyBirdFeatures-v0",
    agent=QTableSettings(grid_x=10, grid_y=5, learning_rate=0.7, gamma=1.0),
    steps=200_000_000,
    seconds=13,
    cap=10_000,
    # Half a million pipes without a death: each death changes the table, so its quality comes and goes.
    selection=Selection(every=15_000_000, games=1024, cap=500, target=500),
)

if __name__ == "__main__":
    train_script(SETTINGS)
