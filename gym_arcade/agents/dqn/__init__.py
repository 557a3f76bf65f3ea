"""Double, Dueling, prioritized, n-step and Bootstrapped DQN on Stable-Baselines3."""

from gym_arcade.agents.dqn.algorithm import DQN
from gym_arcade.agents.dqn.policies import CnnPolicy, DuelingCnnPolicy, DuelingMlpPolicy, MlpPolicy, SmallCnnPolicy
from gym_arcade.agents.dqn.small_cnn import SmallCNN

__all__ = ["DQN", "CnnPolicy", "DuelingCnnPolicy", "DuelingMlpPolicy", "MlpPolicy", "SmallCNN", "SmallCnnPolicy"]
