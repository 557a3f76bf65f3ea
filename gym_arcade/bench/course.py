"""A step of `gym_arcade.unityagents`, as the course's loop takes it."""

from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice

import numpy as np

from gym_arcade.bench.figures import Figure, Job, median_rates
from gym_arcade.unityagents import UnityEnvironment


def figures(seconds: float) -> Iterator[Figure]:
    with closing(UnityEnvironment("Banana")) as rays, closing(UnityEnvironment("VisualBanana")) as pictures:
        rates = median_rates({"rays": _stepping(rays), "pictures": _stepping(pictures)}, seconds)
    for name, rate in rates.items():
        yield Figure(f"a step of unityagents, {name}", 1e6 / rate, "µs")


def _stepping(env: UnityEnvironment) -> Job:
    # The course's agent answers with NumPy integers, which cost more than Python's.
    actions, (brain,) = cycle(np.random.default_rng(0).integers(4, size=2**16)), env.brain_names

    def play(calls: int) -> int:
        for action in islice(actions, calls):
            if env.step(action)[brain].local_done[0]:
                env.reset()
        return calls

    env.reset()
    return play
