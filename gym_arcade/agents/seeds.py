"""Which games belong to whom. No two purposes, and no two run seeds, share an environment seed.

Seeds below 2**32 are left for reported scores. Above that, each run seed owns a block of 2**32: the lower half for
training, and the upper half for choosing its best checkpoint.
"""

from gym_arcade.engine import checks

BLOCK = 2**32
MAX_RUN_SEED = 2**31 - 2
MAX_LEGS = BLOCK // 2 // checks.MAX_ENVS


def training_seeds(run_seed: int, count: int, leg: int = 0) -> range:
    """Seeds for training. Each resume of a run is a new leg, with new games."""
    first = _block(run_seed) + leg % MAX_LEGS * checks.MAX_ENVS
    return range(first, first + count)


def selection_seeds(run_seed: int, count: int) -> range:
    """Seeds for choosing a run's best checkpoint."""
    first = _block(run_seed) + BLOCK // 2
    return range(first, first + count)


def reporting_seeds(count: int, first: int = 0) -> range:
    """Seeds for a reported score, which no run has seen."""
    count = checks.whole("episodes", count, 1, checks.MAX_ENVS)
    return range(checks.whole("the first seed", first, 0, BLOCK - count), first + count)


def _block(run_seed: int) -> int:
    return (checks.whole("seed", run_seed, 0, MAX_RUN_SEED) + 1) * BLOCK
