"""Wrappers for anyone's environment."""

from gym_arcade.wrappers.frame_stack import FrameStack, FrameStacker, VectorFrameStack

__all__ = ["FrameStack", "FrameStacker", "VectorFrameStack"]
