"""`MLAgents-v0`: a current ML-Agents build, through mlagents-envs."""

from gym_arcade.unity.mlagents.env import MLAgentsEnv
from gym_arcade.unity.mlagents.vector import MLAgentsVectorEnv

__all__ = ["MLAgentsEnv", "MLAgentsVectorEnv"]
