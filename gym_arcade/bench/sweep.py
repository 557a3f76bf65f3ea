"""Eight equal trials on one worker and on two: the whole command, with the workers' start and the final scoring."""

import tempfile
from collections.abc import Iterator

from gym_arcade.bench.figures import Figure
from gym_arcade.bench.start_up import timed

STEPS = 7_000_000
# No limit but the steps, so that every trial is the same work.
TRIAL = "flappy-ppo --seconds None --selection.target None --selection.games 32 --cap 50"


def figures(seconds: float) -> Iterator[Figure]:
    """The steps scale with `seconds`."""
    _sweep(seeds=1, workers=1, steps=1)  # compiles the game
    one, two = (_sweep(8, workers, max(1, int(STEPS * seconds))) for workers in (1, 2))
    yield Figure("eight trials, one worker", one, "s")
    yield Figure("eight trials, two workers", two, "s", "one worker", one / two)


def _sweep(seeds: int, workers: int, steps: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = f"{TRIAL} --seeds {seeds} --workers {workers} --steps {steps}".split()
        return timed("-m", "gym_arcade", "sweep", *options, "--out", out)
