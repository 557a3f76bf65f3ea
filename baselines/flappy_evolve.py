"""Neuroevolution of a 6-8-1 network on Flappy Bird, with no torch."""

from gym_arcade.agents.settings import EvolutionSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Selection, Settings

SETTINGS = Settings(
    name="flappy-evolve",
    env="FlappyBirdFeatures-v0",
    agent=EvolutionSettings(population=1000, hidden=8, generations=1000, goal=50_000),
    steps=2_000_000_000,
    cap=10_000,
    # Evolution confirms its own champion. These short evaluations only draw the curve.
    selection=Selection(every=20_000_000, games=32, cap=100),
)

if __name__ == "__main__":
    train_script(SETTINGS)
