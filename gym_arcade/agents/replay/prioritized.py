"""Proportional prioritized replay (Schaul et al. 2016)."""

import math
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from gym_arcade.agents.arrays import Arrays, require_like
from gym_arcade.agents.replay.buffer import FrameReplayBuffer, WeightedSamples
from gym_arcade.agents.replay.sum_tree import find_leaves, new_tree, set_leaves
from gym_arcade.engine.jit import kernel
from gym_arcade.errors import ArcadeError, InvalidInput

PRIORITY_FLOOR = 1e-6


class PrioritizedReplayBuffer(FrameReplayBuffer):
    """Draws a transition in proportion to (|TD error| + 1e-6) ** alpha. A new one gets the highest priority so far.

    Importance weights are (N * probability) ** -beta over the batch's largest. The algorithm anneals `beta`.
    """

    def __init__(self, *args: Any, alpha: float = 0.6, beta: float = 0.4, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.alpha, self.beta = alpha, beta
        self._tree = new_tree(self.transitions.size)
        self._highest = 1.0
        self.awaiting_errors = False

    @property
    def priorities(self) -> np.ndarray:
        """Each index's priority, after the exponent."""
        return self._tree[len(self._tree) // 2 :][: self.transitions.size]

    def add(self, *args: Any, **kwargs: Any) -> None:
        row = self.pos
        super().add(*args, **kwargs)
        _set_row(self._tree, row, self.n_envs, self._highest)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> WeightedSamples:  # type: ignore[override]
        """SB3's samples with `weights` and `indices`. Call `update_priorities` before sampling again."""
        if self.awaiting_errors:
            raise ArcadeError(
                "this algorithm never refreshes priorities, so replay would be uniform; "
                "use gym_arcade.agents.DQN(prioritized=True), or call update_priorities after each sample"
            )
        indices, weights = self._pick(batch_size)
        self.awaiting_errors = True
        return self._weighted(self._get_samples(indices, env), indices, weights)

    def update_priorities(self, indices: np.ndarray, td_errors: np.ndarray) -> None:
        indices, td_errors = np.asarray(indices, np.int64).ravel(), np.asarray(td_errors, np.float64).ravel()
        highest = _refresh(self._tree, indices, td_errors, float(self.alpha))
        if math.isnan(highest):
            raise InvalidInput("update_priorities takes the indices of a sample and one finite TD error for each")
        self._highest = max(self._highest, highest)
        self.awaiting_errors = False

    def state(self) -> Arrays:
        return super().state() | self._own_state()

    def load_state(self, state: Arrays) -> None:
        if "priorities" not in state:
            raise InvalidInput("the replay was saved with prioritized=False, not True; use the saved setting")
        super().load_state(state)
        require_like(self._own_state(), state)
        priorities = np.array(state["priorities"])
        if priorities.min(initial=0) < 0 or not priorities.max(initial=1) <= state["highest_priority"].item():
            raise ValueError("the replay holds an impossible priority")
        self._tree = new_tree(self.transitions.size)
        set_leaves(self._tree, np.arange(len(priorities)), priorities)
        self._highest, self.beta = state["highest_priority"].item(), state["beta"].item()

    def _own_state(self) -> Arrays:
        priorities = self.priorities[: len(self._filled_rows()["masks"]) * self.n_envs]
        numbers = {"highest_priority": self._highest, "beta": self.beta}
        return {"priorities": priorities} | {name: np.array([number], float) for name, number in numbers.items()}

    def _drop_oldest(self) -> None:
        _set_row(self._tree, self._oldest_row, self.n_envs, 0.0)
        super()._drop_oldest()

    def _choose(self, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        return _stratified(self._tree, self.rng.random(batch_size), float(self.beta))


@kernel
def _set_row(tree: np.ndarray, row: int, n_envs: int, priority: float) -> None:
    set_leaves(tree, np.arange(row * n_envs, (row + 1) * n_envs), np.full(n_envs, priority))


@kernel
def _stratified(tree: np.ndarray, randoms: np.ndarray, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """One index from each of as many equal shares of the total priority as there are random numbers."""
    indices = find_leaves(tree, (np.arange(len(randoms)) + randoms) / len(randoms))
    priorities = tree[indices + len(tree) // 2]
    return indices, (priorities.min() / priorities) ** beta


@kernel
def _refresh(tree: np.ndarray, indices: np.ndarray, td_errors: np.ndarray, alpha: float) -> float:
    """Set the priorities and return the highest; or, for bad input, change nothing and return NaN."""
    leaves = tree[len(tree) // 2 :]
    if len(indices) == 0 or len(indices) != len(td_errors) or indices.min() < 0 or indices.max() >= len(leaves):
        return np.nan
    if not np.isfinite(td_errors.sum()):
        return np.nan
    # An index that holds no transition, or no longer does, stays empty.
    priorities = (np.abs(td_errors) + PRIORITY_FLOOR) ** alpha * (leaves[indices] > 0)
    set_leaves(tree, indices, priorities)
    return priorities.max()
