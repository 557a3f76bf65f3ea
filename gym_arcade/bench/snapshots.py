"""Snapshots beside the other ways to save a game, and what `Rewind` adds to a step."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import deepcopy
from functools import partial
from typing import Any

from gym_arcade.bench.figures import Case, Figure, Job, make, median_rates, race
from gym_arcade.bench.games import RARE_FLAPS
from gym_arcade.wrappers import Rewind

FEATURES = "FlappyBirdFeatures-v0"


def figures(seconds: float) -> Iterator[Figure]:
    for games in (None, 4096):
        with closing(make(FEATURES, games).unwrapped) as env:
            name = f"{FEATURES} × {games:,}" if games else FEATURES
            yield from _beside(name, env, "deepcopy", partial(deepcopy, env), seconds)
    for games in (512, 4096):
        bare = Case(f"{FEATURES} × {games:,}, stepping", partial(make, FEATURES, games))
        yield from race(
            [bare, Case(f"{bare.name} in Rewind", partial(_rewinding, games), bare.name)], seconds, RARE_FLAPS
        )
    with closing(make("BossArena-v0").unwrapped) as env:
        core = env._sessions[0]._emulator.core
        yield from _beside("BossArena-v0", env, "stable-retro", lambda: core.set_state(core.get_state()), seconds)


def _rewinding(games: int) -> Rewind:
    """Random play fails too soon to go back by the default `steps`."""
    return Rewind(make(FEATURES, games), steps=16)


def _beside(name: str, env: Any, yardstick: str, other: Callable[[], Any], seconds: float) -> Iterator[Figure]:
    """Games cloned and restored in a second."""
    env.reset(seed=0)
    jobs = {name: lambda: env.restore_state(env.clone_state()), yardstick: other}
    games = getattr(env, "num_envs", 1)
    rates = median_rates({key: _repeating(job, games) for key, job in jobs.items()}, seconds)
    yield Figure(f"{name}, {yardstick}", rates[yardstick], "games/s")
    yield Figure(name, rates[name], "games/s", yardstick, rates[name] / rates[yardstick])


def _repeating(call: Callable[[], Any], games: int) -> Job:
    def job(calls: int) -> int:
        for _ in range(calls):
            call()
        return calls * games

    return job
