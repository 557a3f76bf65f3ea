"""A Q-table on Flappy Bird, with no torch."""

from gym_arcade.agents.settings import QTableSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-qtable",
    env="FlappyBirdFeatures-v0",
    # A table either stops dying early or goes on trading one weakness for another, so a stubborn one is replaced.
    agent=QTableSettings(grid_x=10, grid_y=5, confirmation_games=300, restart_steps=15_000_000),
    steps=400_000_000,
    cap=10_000,
    selection=Selection(every=20_000_000, games=16, cap=100),
)

if __name__ == "__main__":
    train_script(SETTINGS)
