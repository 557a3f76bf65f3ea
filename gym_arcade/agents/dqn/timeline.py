"""When updates and target copies fall due. Time is counted in transitions, so the number of envs changes nothing."""

from collections.abc import Iterator
from fractions import Fraction


def due(
    start: int, stop: int, ratio: Fraction, train_freq: int, learning_starts: int, target_interval: int
) -> Iterator[tuple[int, int]]:
    """What one env would do after `start` and up to `stop`, in order, as pairs of (target copies, then updates).

    Every multiple of `train_freq` after `learning_starts` earns `ratio * train_freq` updates. Fractions carry over.
    """
    earned, per, unpaid = ratio.numerator * train_freq, ratio.denominator, learning_starts // train_freq

    def updates_by(time: int) -> int:
        return max(time // train_freq - unpaid, 0) * earned // per

    while start < stop:
        done, time = updates_by(start), stop
        if earned:
            next_update = (unpaid + ((done + 1) * per + earned - 1) // earned) * train_freq
            time = min(next_update, stop)
        yield time // target_interval - start // target_interval, updates_by(time) - done
        start = time
