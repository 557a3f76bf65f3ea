"""Which environment seeds serve for what, so that no reported episode was trained on or chosen by."""

from typing import NamedTuple

from gymnasium.vector import VectorEnv

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv
from gym_arcade.errors import InvalidInput

MAX_RUN_SEED = 2**31 - 2


class SeedPlan(NamedTuple):
    """Seeds below `first` are for reported scores. Above that, each run seed has a block.

    The block's lower half is for training, and its upper half for the evaluations that choose the best agent.
    """

    first: int
    block_size: int
    blocks: int
    leg_size: int

    def training(self, run_seed: int, count: int, leg: int = 0) -> range:
        """Each resume of a run is a new leg, with new seeds."""
        start = self._block(run_seed) + leg * self.leg_size % (self.block_size // 2)
        return range(start, start + count)

    def selection(self, run_seed: int, count: int) -> range:
        start = self._block(run_seed) + self.block_size // 2
        return range(start, start + count)

    def reporting(self, first_seed: int, count: int) -> range:
        if checks.seed(first_seed) + count > self.first:
            raise InvalidInput(f"runs train on the seeds from {self.first:,} up; score on lower ones")
        return range(first_seed, first_seed + count)

    def _block(self, run_seed: int) -> int:
        return self.first + checks.whole("seed", run_seed, 0, MAX_RUN_SEED) % self.blocks * self.block_size


WIDE = SeedPlan(first=2**32, block_size=2**32, blocks=MAX_RUN_SEED + 1, leg_size=checks.MAX_ENVS)
# Below 2**31, which `np.random.seed` and a C int can hold. A prime count keeps round run seeds in different blocks.
NARROW = SeedPlan(first=2**30, block_size=2**20, blocks=1021, leg_size=2**14)


def seeds_for(envs: VectorEnv | None) -> SeedPlan:
    """Only our own vector environments, with nobody's code around them, are known to take any seed."""
    return WIDE if isinstance(envs, AutoresetVectorEnv) else NARROW
