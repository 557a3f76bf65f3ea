"""Long random play: does every observation stay in its space, and memory stay flat?"""

import multiprocessing
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from gym_arcade.bench.figures import Figure, make
from gym_arcade.bench.games import built_in_ids

STEPS, PIXEL_STEPS = 100_000_000, 5_000_000
GAMES, PIXEL_GAMES = 1024, 64
ACTION_POOL = 997
PEAK_UNITS_IN_A_MB = 2**20 if sys.platform == "darwin" else 2**10


def figures(seconds: float) -> Iterator[Figure]:
    """The steps scale with `seconds`. Each id gets a new process, so that the peak of memory is its own."""
    cases = [("FlappyBird-v0", {"use_lidar": False}), *((name, {}) for name in built_in_ids())]
    for env_id, keywords in cases:
        steps, games = (PIXEL_STEPS, PIXEL_GAMES) if "Pixels" in env_id else (STEPS, GAMES)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            strays, growth = process.submit(soak, env_id, games, int(steps * seconds), **keywords).result()
        name = f"{env_id}{', 12 features' if keywords else ''}, {steps * seconds / 1e6:g}M steps"
        yield Figure(f"{name}, outside the space", strays, "observations")
        yield Figure(f"{name}, growth", growth, "MB")


def soak(env_id: str, games: int, steps: int, **keywords: Any) -> tuple[int, float]:
    """How many observations left their space, and how much the peak of memory grew after the first hundredth."""
    with closing(make(env_id, games, **keywords)) as envs:
        space, count = envs.single_observation_space, envs.single_action_space.n
        # Each game has its own habits: equal chances would kill every bird the same way, and leave agents in place.
        random = np.random.default_rng(0)
        pool = np.column_stack([random.choice(count, ACTION_POOL, p=p) for p in random.dirichlet([0.5] * count, games)])
        envs.reset(seed=0)
        calls, strays, settled = -(-steps // games), 0, 0.0
        for call in range(calls):
            observations = envs.step(pool[call % ACTION_POOL])[0]
            inside = (space.low <= observations) & (observations <= space.high)
            strays += 0 if inside.all() else games - int(inside.reshape(games, -1).all(axis=1).sum())
            if call == calls // 100:
                settled = _peak()
        return strays, _peak() - settled


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / PEAK_UNITS_IN_A_MB
