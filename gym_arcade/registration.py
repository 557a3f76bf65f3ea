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
    "Banana-v0": Entry(
        "Unity's Banana collector from 37 numbers, with no Unity",
        "banana.envs:BananaEnv",
        "banana.envs:BananaVectorEnv",
        reward_threshold=13,
    ),
    "BananaPixels-v1": Entry(
        "the Banana collector from a first-person camera, in Unity's colours",
        "banana.envs:BananaPixelsV1Env",
        "banana.envs:BananaPixelsV1VectorEnv",
        reward_threshold=13,
    ),
    "BananaPixels-v0": Entry(
        "the same with a white floor and pale walls, for agents trained on it",
        "banana.envs:BananaPixelsEnv",
        "banana.envs:BananaPixelsVectorEnv",
        reward_threshold=13,
    ),
    "BananaUnity-v0": Entry(
        "Udacity's own Banana player (file_name=)",
        "unity.banana:BananaUnityEnv",
        "unity.banana:BananaUnityVectorEnv",
        reward_threshold=13,
    ),
    "MLAgents-v0": Entry(
        "any current ML-Agents build (file_name=)",
        "unity.mlagents.envs:MLAgentsEnv",
        "unity.mlagents.envs:MLAgentsVectorEnv",
    ),
    "AriaOfSorrow-v0": Entry(
        "a boss fight in Aria of Sorrow, from your own ROM",
        "retro.env.boss_fights:AriaOfSorrowEnv",
        "retro.env.boss_fights:AriaOfSorrowVectorEnv",
    ),
    "BossArena-v0": Entry(
        "a boss fight on our free Game Boy Advance cartridge",
        "retro.env.boss_fights:BossArenaEnv",
        "retro.env.boss_fights:BossArenaVectorEnv",
    ),
    "RetroGame-v0": Entry(
        "any stable-retro integration (game=)",
        "retro.env.single:RetroGameEnv",
        "retro.env.vector:RetroGameVectorEnv",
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


def is_ours(env_id: str) -> bool:
    return qualified(env_id).removeprefix(f"{NAMESPACE}/") in ENVIRONMENTS


def qualified(env_id: str) -> str:
    """One of our ids in the form that no other package can take over. Other ids come back unchanged."""
    name = env_id.removeprefix(f"{NAMESPACE}:")
    return f"{NAMESPACE}/{name}" if name in ENVIRONMENTS else env_id
