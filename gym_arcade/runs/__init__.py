"""Training runs: their settings, their folders, and the agents that they leave."""

from gym_arcade.runs.agent import Agent, load_agent
from gym_arcade.runs.evaluation import Evaluation, evaluate
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Selection, Settings
from gym_arcade.runs.training import Training

__all__ = ["Agent", "Evaluation", "RunFolder", "Selection", "Settings", "Training", "evaluate", "load_agent"]
