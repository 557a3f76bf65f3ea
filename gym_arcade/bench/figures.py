"""What a benchmark reports, and how rates are timed."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from gym_arcade.registration import qualified

ROUNDS = 5
ACTION_POOL = 2**19
Job = Callable[[int], int]  # makes a number of calls, and returns how many steps or updates they were


class Figure(NamedTuple):
    name: str
    value: float | None
    """None when it did not finish within its limit."""
    unit: str
    yardstick: str = ""
    ratio: float | None = None
    """How many times better than the yardstick."""


class Case(NamedTuple):
    """An environment to time. `yardstick` names the case that it is compared with."""

    name: str
    make: Callable[[], Any]
    """Gives an `Env`, a `VectorEnv` or SB3's `VecEnv`."""
    yardstick: str = ""


def make(env_id: str, games: int | None = None, **keywords: Any) -> Any:
    """One of our ids: a single environment, or a vector of `games`."""
    maker = gymnasium.make if games is None else partial(gymnasium.make_vec, num_envs=games)
    return maker(qualified(env_id), **keywords)


def rendering(maker: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """A single or vector environment from `maker` that draws a frame before each step."""
    env = maker(*args, render_mode="rgb_array", **keywords)
    step = env.step
    env.step = lambda action: (env.render(), step(action))[1]
    return env


def race(cases: list[Case], seconds: float, chances: tuple[float, ...] | None = None) -> Iterator[Figure]:
    """Steps a second under random actions, resets included."""
    with ExitStack() as stack:
        jobs = {case.name: _stepping(stack.enter_context(closing(case.make())), chances) for case in cases}
        rates = median_rates(jobs, seconds)
    for name, _, yardstick in cases:
        yield Figure(name, rates[name], "steps/s", yardstick, rates[name] / rates[yardstick] if yardstick else None)


def median_rates(jobs: dict[str, Job], seconds: float) -> dict[str, float]:
    """Each job's median rate, over rounds in which the jobs take turns. Each gets `seconds` in all."""
    for job in jobs.values():
        job(3)  # loads the compiled code
    rounds = [[_rate(job, seconds / ROUNDS) for job in jobs.values()] for _ in range(ROUNDS)]
    return dict(zip(jobs, np.median(rounds, axis=0).tolist(), strict=True))


def _stepping(env: Any, chances: tuple[float, ...] | None) -> Job:
    single, games = isinstance(env, gymnasium.Env), getattr(env, "num_envs", 1)
    count = getattr(env, "single_action_space", env.action_space).n
    pool = np.random.default_rng(0).choice(count, (ACTION_POOL // games, games), p=chances)
    actions = cycle(pool.ravel().tolist() if single else list(pool))

    def play_single(calls: int) -> int:
        for action in islice(actions, calls):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return calls

    def play_vector(calls: int) -> int:
        for batch in islice(actions, calls):
            env.step(batch)
        return calls * games

    env.reset()
    return play_single if single else play_vector


def _rate(job: Job, seconds: float) -> float:
    start, done, calls = time.perf_counter(), 0, 1
    while (elapsed := time.perf_counter() - start) < seconds or not done:
        done += job(calls)
        calls *= 2 if elapsed < seconds / 8 else 1
    return done / elapsed
