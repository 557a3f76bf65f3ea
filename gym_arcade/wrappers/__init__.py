"""Wrappers for anyone's environment."""

from gym_arcade.wrappers.frame_stack import FrameStack, VectorFrameStack

__all__ = ["FrameStack", "VectorFrameStack"]
