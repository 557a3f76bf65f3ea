"""Each built-in id through each interface that users call, from one game to many."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium

from gym_arcade.bench.figures import Case, Figure, Rendering, race
from gym_arcade.engine.checks import MAX_BATCH_BYTES
from gym_arcade.engine.machine import total_memory
from gym_arcade.registration import BUILT_IN, qualified
from gym_arcade.wrappers import FrameStack, VectorFrameStack

SIZES = (1, 16, 1024, 65_536)
STACK = 4
BATCHES_HELD = 6  # a history, two batches in turn, and room for the rest of the machine
OTHER_KEYWORDS: dict[str, dict[str, Any]] = {
    "FlappyBird-v0": {"use_lidar": False, "screen_size": (400, 600), "frame_stack": 3},
    "FlappyBirdFeatures-v0": {"course": "rush", "frame_skip": 3, "frame_stack": 8},
    "FlappyBirdPixels-v0": {"course": "wide", "screen_size": (61, 45), "grayscale": False, "frame_skip": 2},
    "Banana-v0": {"frame_stack": 4},
    "BananaPixels-v0": {"screen_size": (50, 70), "grayscale": True, "frame_stack": 3},
}


def vectors(seconds: float) -> Iterator[Figure]:
    for env_id in BUILT_IN:
        make, make_vec = partial(gymnasium.make, qualified(env_id)), partial(gymnasium.make_vec, qualified(env_id))
        other = OTHER_KEYWORDS.get(env_id, {"frame_stack": 3})
        yield from _by_size(env_id, make, make_vec, seconds)
        yield from _by_size(f"{env_id}, other keywords", partial(make, **other), partial(make_vec, **other), seconds)


def wrapped(seconds: float) -> Iterator[Figure]:
    for env_id in BUILT_IN:
        yield from _stacked(env_id, seconds)
    for env_id in ("FlappyBirdFeatures-v0", "Banana-v0"):  # a game's ids all draw the same picture
        yield from _rendered(env_id, seconds)


def for_sb3(seconds: float) -> Iterator[Figure]:
    from gym_arcade.agents import make_vec_env

    for env_id in BUILT_IN:
        single = partial(gymnasium.make, qualified(env_id))
        yield from _by_size(f"{env_id}, make_vec_env", single, partial(make_vec_env, env_id), seconds, alone=False)


def _stacked(env_id: str, seconds: float) -> Iterator[Figure]:
    return _by_size(
        f"{env_id}, stacking wrapper",
        lambda: FrameStack(gymnasium.make(qualified(env_id), frame_stack=1), STACK),
        lambda games: VectorFrameStack(gymnasium.make_vec(qualified(env_id), games, frame_stack=1), STACK),
        seconds,
    )


def _rendered(env_id: str, seconds: float) -> Iterator[Figure]:
    return _by_size(
        f"{env_id}, rendering",
        lambda: Rendering(gymnasium.make(qualified(env_id), render_mode="rgb_array")),
        lambda games: _VectorRendering(gymnasium.make_vec(qualified(env_id), games, render_mode="rgb_array")),
        seconds,
        most=1024,
    )


def _by_size(
    name: str,
    single: Callable[[], Any],
    vector: Callable[[int], Any],
    seconds: float,
    most: int = SIZES[-1],
    alone: bool = True,
) -> Iterator[Figure]:
    """The single environment, and the sizes that fit in memory. The largest is compared with 1,024 games."""
    with single() as env:
        most = min(most, min(MAX_BATCH_BYTES, total_memory() // BATCHES_HELD) // env.observation_space.low.nbytes)
    cases = [
        Case(f"{name} × {games:,}", partial(vector, games), f"{name} × 1,024" if games > 1024 else "")
        for games in SIZES
        if games <= most
    ]
    return race([Case(name, single), *cases] if alone else cases, seconds)


class _VectorRendering(gymnasium.vector.VectorWrapper):
    def step(self, actions: Any) -> Any:
        self.env.render()
        return self.env.step(actions)
