"""Each built-in id through each interface that users call, from one game to many."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from gym_arcade import agents
from gym_arcade.bench.figures import Case, Figure, make, race, rendering
from gym_arcade.bench.games import built_in_ids
from gym_arcade.engine.checks import MAX_BATCH_BYTES
from gym_arcade.engine.machine import total_memory
from gym_arcade.wrappers import FrameStack, VectorFrameStack

SIZES = (None, 1, 16, 1024, 65_536)  # None is the single environment
STACK = 4
BATCHES_HELD = 6  # a history, two batches in turn, and room for the rest of the machine
OTHER_KEYWORDS: dict[str, dict[str, Any]] = {
    "FlappyBird-v0": {"use_lidar": False, "screen_size": (400, 600), "frame_stack": 3},
    "FlappyBirdFeatures-v0": {"course": "rush", "frame_skip": 3, "frame_stack": 8},
    "FlappyBirdPixels-v0": {"course": "wide", "screen_size": (61, 45), "grayscale": False, "frame_skip": 2},
    "Banana-v0": {"frame_stack": 4},
    "BananaPixels-v1": {"screen_size": (50, 70), "grayscale": True, "frame_stack": 3},
}


def vectors(seconds: float) -> Iterator[Figure]:
    for env_id in built_in_ids():
        other = OTHER_KEYWORDS.get(env_id, {"frame_stack": 3})
        yield from _by_size(env_id, partial(make, env_id), SIZES, seconds)
        yield from _by_size(f"{env_id}, other keywords", partial(make, env_id, **other), SIZES, seconds)


def wrapped(seconds: float) -> Iterator[Figure]:
    for env_id in built_in_ids():
        yield from _by_size(f"{env_id}, stacking wrapper", partial(_stacked, env_id), SIZES, seconds)
    for env_id in ("FlappyBirdFeatures-v0", "Banana-v0"):  # a game's ids all draw the same picture
        yield from _by_size(f"{env_id}, rendering", partial(rendering, make, env_id), SIZES[:-1], seconds)


def for_sb3(seconds: float) -> Iterator[Figure]:
    for env_id in built_in_ids():
        yield from _by_size(f"{env_id}, make_vec_env", partial(agents.make_vec_env, env_id), SIZES[1:], seconds)


def _stacked(env_id: str, games: int | None) -> Any:
    return (VectorFrameStack if games else FrameStack)(make(env_id, games, frame_stack=1), STACK)


def _by_size(name: str, maker: Callable[..., Any], sizes: Sequence[int | None], seconds: float) -> Iterator[Figure]:
    """The sizes that fit in memory. The largest is compared with 1,024 games."""
    with closing(maker(1)) as env:
        most = min(MAX_BATCH_BYTES, total_memory() // BATCHES_HELD) // env.observation_space.low.nbytes
    names = {games: f"{name} × {games:,}" if games else name for games in sizes if (games or 1) <= most}
    cases = [Case(names[games], partial(maker, games), names[1024] if games == 65_536 else "") for games in names]
    return race(cases, seconds)
