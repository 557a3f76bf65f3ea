"""What a benchmark reports, and how stepping is timed."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import cycle, islice
from typing import Any, NamedTuple

import gymnasium
import numpy as np

ROUNDS = 5
ACTION_POOL = 2**19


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


class Rendering(gymnasium.Wrapper):
    def step(self, action: Any) -> Any:
        self.env.render()
        return self.env.step(action)


def race(cases: list[Case], seconds: float, chances: tuple[float, ...] | None = None) -> Iterator[Figure]:
    """Steps a second under random actions, resets included: the median of rounds in which the cases take turns."""
    with ExitStack() as stack:
        players = [_player(stack.enter_context(closing(case.make())), chances) for case in cases]
        rounds = [[_rate(play, seconds / ROUNDS) for play in players] for _ in range(ROUNDS)]
    rates = dict(zip((case.name for case in cases), np.median(rounds, axis=0).tolist(), strict=True))
    for name, _, yardstick in cases:
        if yardstick in rates:
            yield Figure(name, rates[name], "steps/s", yardstick, rates[name] / rates[yardstick])
        else:
            yield Figure(name, rates[name], "steps/s")


def _player(env: Any, chances: tuple[float, ...] | None) -> Callable[[int], int]:
    """A function that makes a number of calls to `step`, and returns how many game steps that was."""
    single, games = isinstance(env, gymnasium.Env), getattr(env, "num_envs", 1)
    space: Any = getattr(env, "single_action_space", env.action_space)
    pool = np.random.default_rng(0).choice(space.n, (ACTION_POOL // games, games), p=chances)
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

    play = play_single if single else play_vector
    env.reset()
    play(3)  # loads the compiled code
    return play


def _rate(play: Callable[[int], int], seconds: float) -> float:
    start, steps, calls = time.perf_counter(), 0, 1
    while (elapsed := time.perf_counter() - start) < seconds or not steps:
        steps += play(calls)
        calls *= 2 if elapsed < seconds / 8 else 1
    return steps / elapsed
