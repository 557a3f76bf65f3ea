"""Fast, faithful Gymnasium environments for arcade games. Importing the package registers them."""

from typing import Any

from gym_arcade.registration import register_all

register_all()


def __getattr__(name: str) -> Any:
    """`FlappyBirdEnv` loads numba, so it is imported only when asked for."""
    if name != "FlappyBirdEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gym_arcade.flappy.envs import FlappyBirdEnv

    return FlappyBirdEnv
