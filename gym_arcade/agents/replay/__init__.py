"""Replay memory that stores each frame once, with n-step returns, head masks and optional priorities."""

from gym_arcade.agents.replay.buffer import Batch, FrameReplayBuffer, WeightedSamples
from gym_arcade.agents.replay.prioritized import PrioritizedReplayBuffer

__all__ = ["Batch", "FrameReplayBuffer", "PrioritizedReplayBuffer", "WeightedSamples"]
