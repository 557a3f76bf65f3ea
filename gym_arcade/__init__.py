"""Fast, faithful Gymnasium environments for arcade games. Importing the package registers them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gym_arcade.registration import register_all

if TYPE_CHECKING:
    from gym_arcade.flappy.envs import FlappyBirdEnv as FlappyBirdEnv

register_all()


def __getattr__(name: str) -> Any:
    """`FlappyBirdEnv` loads numba, so it is imported only when asked for."""
    if name != "FlappyBirdEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("gym_arcade.flappy.envs").FlappyBirdEnv
