"""The table of environment ids. Entry points are strings, so nothing loads until it is made."""

from typing import NamedTuple

import gymnasium

NAMESPACE = "gym_arcade"


class Entry(NamedTuple):
    """One id. Its entry points are named relative to this package."""

    summary: str
    env: str
    vector_env: str | None = None
    reward_threshold: float | None = None


ENVIRONMENTS = {
    "FlappyBird-v0": Entry(
        "flappy-bird-gymnasium's game: 180 lidar rays or 12 features",
        "flappy.envs:FlappyBirdEnv",
        "flappy.envs:FlappyBirdVectorEnv",
    ),
    "FlappyBirdFeatures-v0": Entry(
        "Flappy Bird from six features",
        "flappy.envs:FlappyBirdFeaturesEnv",
        "flappy.envs:FlappyBirdFeaturesVectorEnv",
    ),
    "FlappyBirdPixels-v0": Entry(
        "Flappy Bird from four 84×84 frames",
        "flappy.envs:FlappyBirdPixelsEnv",
        "flappy.envs:FlappyBirdPixelsVectorEnv",
    ),
}


def register_all() -> None:
    """Register every id, bare and under our namespace."""
    for name, entry in ENVIRONMENTS.items():
        for env_id in (name, qualified(name)):
            gymnasium.register(
                env_id,
                entry_point=f"{NAMESPACE}.{entry.env}",
                vector_entry_point=entry.vector_env and f"{NAMESPACE}.{entry.vector_env}",
                reward_threshold=entry.reward_threshold,
            )


def qualified(env_id: str) -> str:
    """One of our ids in the form that no other package can take over. Other ids come back unchanged."""
    name = env_id.removeprefix(f"{NAMESPACE}:")
    return f"{NAMESPACE}/{name}" if name in ENVIRONMENTS else env_id
