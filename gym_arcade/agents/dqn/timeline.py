"""When updates and target copies fall due. Time is counted in transitions, so the number of envs changes nothing."""

from fractions import Fraction
from functools import cache

NEVER = 2**62  # An interval longer than any run.


def due(
    start: int, stop: int, ratio: Fraction, train_freq: int, learning_starts: int, target_interval: int, lead: int = 0
) -> list[tuple[int, int]]:
    """What one env would do after `start` and up to `stop`, in order, as pairs of (target copies, then updates).

    Every multiple of `train_freq` after `learning_starts` earns `ratio * train_freq` updates. Fractions carry over.
    The target's clock, which no `learn` resets, is `lead` steps ahead.
    """
    earned, per, unpaid = ratio.numerator * train_freq, ratio.denominator, learning_starts // train_freq

    def updates_by(time: int) -> int:
        return max(time // train_freq - unpaid, 0) * earned // per

    work: list[tuple[int, int]] = []
    while start < stop:
        # An update at the very time of a copy comes after it, so each stretch ends just before a copy.
        phase = (start + 1 + lead) % target_interval
        time = min(start + target_interval - phase, stop)
        copies, updates = int(phase == 0), updates_by(time) - updates_by(start)
        if work and not work[-1][1]:
            copies += work.pop()[0]
        work.append((copies, updates))
        start = time
    return work


@cache
def as_fraction(ratio: float) -> Fraction:
    """The fraction that was meant: ten times 0.1 must earn a whole update."""
    return Fraction(float(ratio)).limit_denominator(10**9)


def ramp(first: float, last: float, step: int, steps: float) -> float:
    return last if step >= steps else first + (last - first) * step / steps
