"""Wrappers for anyone's environment."""

from typing import TYPE_CHECKING, Any

from gym_arcade.wrappers.frame_stack import FrameStack, FrameStacker, VectorFrameStack

if TYPE_CHECKING:
    from gym_arcade.wrappers.rewind import Rewind

__all__ = ["FrameStack", "FrameStacker", "Rewind", "VectorFrameStack"]


def __getattr__(name: str) -> Any:
    """`Rewind` needs numba, which is slow to import."""
    if name != "Rewind":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    global Rewind
    from gym_arcade.wrappers.rewind import Rewind

    return Rewind
