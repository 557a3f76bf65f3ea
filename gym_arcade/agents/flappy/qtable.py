"""A table of action values over where the bird is and how fast it falls, learned backwards from each death."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_arcade.agents.arrays import Arrays, require_like
from gym_arcade.agents.flappy.base import BRIEF_STEPS, FlappyLearner, begin
from gym_arcade.agents.settings import QTableSettings
from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import BIRD_HEIGHT, FLAP_VELOCITY, MAX_FALL, Flight, Rules, advance
from gym_arcade.flappy.six_features import DISTANCE, GAP_BOTTOM, LENGTH_UNIT, NAMES, VELOCITY, observe

# The table's edges, in pixels from the next lower pipe. A bird beyond one counts as on it.
BEHIND, AHEAD, ABOVE, BELOW = 90, 200, 200, 200
VELOCITIES = int(MAX_FALL - FLAP_VELOCITY) + 1
FEATURES = len(NAMES)

DEATH_REWARD, FATAL_MOVES = -1000.0, 2
HIGH_DEATH = 60  # A bird whose top is this far above the lower pipe has hit the upper one.
LONGEST_EPISODE = 2**20  # moves


class QTable(FlappyLearner):
    """`QTable().learn(10**8).predict(observation)`. It never explores, and glides where it has no preference."""

    settings_type = QTableSettings

    def __init__(
        self, course: str = "standard", seed: int = 0, score_limit: int | None = 1000, **settings: Any
    ) -> None:
        super().__init__(course, seed, score_limit, **settings)
        self._grid = self.settings.grid_x, self.settings.grid_y
        columns, rows = (BEHIND + AHEAD) // self._grid[0] + 1, (ABOVE + BELOW) // self._grid[1] + 1
        self.table = np.zeros((columns, rows, VELOCITIES, 2), np.float32)
        # Curing one death can cause another, so `table` is the draft as it was during its longest streak.
        self._draft = self.table.copy()
        self._born = 0  # the step at which the draft was empty
        self._streak = self._longest_streak = 0  # episodes without a death

    @property
    def finished(self) -> bool:
        return self._streak >= (self.settings.confirmation_games or math.inf)

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return _look_up(self.table.reshape(-1, 2), self._checked(observations), self._grid)

    def weights(self) -> Arrays:
        return {"table": self.table.copy()}

    def load_weights(self, weights: Arrays) -> None:
        require_like({"table": self.table}, weights)
        self.table = weights["table"].copy()

    def start_from(self, weights: Arrays) -> None:
        super().start_from(weights)
        self._draft[:] = self.table

    def training_state(self, with_replay: bool) -> Arrays:
        streaks = np.array([self._born, self._streak, self._longest_streak])
        return super().training_state(with_replay) | {"draft": self._draft, "streaks": streaks}

    def load_training_state(self, state: Arrays) -> None:
        super().load_training_state(state)
        self._draft[:] = state["draft"]
        self._born, self._streak, self._longest_streak = state["streaks"].tolist()

    def _play_briefly(self, game: np.ndarray, rules: np.ndarray) -> None:
        _play_on(self.table.reshape(-1, 2), self._grid, game, rules)

    def _train_briefly(self) -> Sequence[float]:
        if self._streak == 0 and self.steps - self._born >= (self.settings.restart_steps or math.inf):
            self._draft[:], self._born = 0, self.steps
        rate, gamma = float(self.settings.learning_rate), float(self.settings.gamma)
        steps, scores, died = _practise(self._draft.reshape(-1, 2), self._grid, rate, gamma, self.game, self.rules)
        self.steps += steps
        self._streak = 0 if died else self._streak + len(scores)
        if self._streak >= self._longest_streak:
            self.table[:], self._longest_streak = self._draft, self._streak
        return scores


@kernel
def _practise(
    table: np.ndarray, grid: tuple[int, int], rate: float, gamma: float, games: np.ndarray, rules: np.ndarray
) -> tuple[int, list[int], bool]:
    """Play whole episodes, learning after each death, until `BRIEF_STEPS` have passed. Tell whether any bird died."""
    game, (features, cells, actions) = games[0], _buffers()
    steps, scores, died = 0, [], False
    while steps < BRIEF_STEPS:
        begin(games, rules)
        moves = _play(table, grid, game, rules[0], features, cells, actions)
        if game.status.terminated:
            died = True
            died_high = BIRD_HEIGHT - features[GAP_BOTTOM] * LENGTH_UNIT > HIGH_DEATH
            learn_backwards(table, cells[: moves + 1], actions[:moves], died_high, rate, gamma)
        steps += moves
        scores.append(game.status.score)
    return steps, scores, died


@kernel
def _play_on(table: np.ndarray, grid: tuple[int, int], games: np.ndarray, rules: np.ndarray) -> None:
    features, cells, actions = _buffers()
    _play(table, grid, games[0], rules[0], features, cells, actions)


@kernel
def _buffers() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for the latest features, and for an episode's cells and actions."""
    return np.empty(FEATURES, np.float32), np.empty(LONGEST_EPISODE + 1, np.int32), np.empty(LONGEST_EPISODE, np.int8)


@kernel
def _play(
    table: np.ndarray,
    grid: tuple[int, int],
    game: Flight,
    rules: Rules,
    features: np.ndarray,
    cells: np.ndarray,
    actions: np.ndarray,
) -> int:
    """Play on greedily, note the cells and actions, and return the number of moves."""
    move = 0
    while True:
        observe(game, rules, features)
        cell = cells[move] = cell_of(features, grid)
        if game.status.terminated or game.status.truncated or move == LONGEST_EPISODE:
            return move
        actions[move] = table[cell, 1] > table[cell, 0]
        advance(game, rules, np.int64(actions[move]))  # type: ignore[arg-type]
        move += 1


@kernel
def learn_backwards(
    table: np.ndarray, cells: np.ndarray, actions: np.ndarray, died_high: bool, rate: float, gamma: float
) -> None:
    """Blame a death on the last two moves and, if the bird was too high, on the flap that took it there."""
    blame_a_flap = died_high
    for age in range(len(actions)):
        move = len(actions) - 1 - age
        cell, action, following = cells[move], actions[move], cells[move + 1]
        blamed = age < FATAL_MOVES or (blame_a_flap and action == 1)
        blame_a_flap = blame_a_flap and action == 0
        target = (DEATH_REWARD if blamed else 0.0) + gamma * max(table[following, 0], table[following, 1])
        table[cell, action] += rate * (target - table[cell, action])


@kernel
def cell_of(features: np.ndarray, grid: tuple[int, int]) -> int:
    column = _step_of(features[DISTANCE] * LENGTH_UNIT, BEHIND, AHEAD) // grid[0]
    row = _step_of(features[GAP_BOTTOM] * LENGTH_UNIT, ABOVE, BELOW) // grid[1]
    velocity = _step_of(features[VELOCITY] * MAX_FALL, int(MAX_FALL), int(-FLAP_VELOCITY))
    return (column * ((ABOVE + BELOW) // grid[1] + 1) + row) * VELOCITIES + velocity


@kernel
def _step_of(value: float, below_zero: int, above_zero: int) -> int:
    """The nearest whole number, counted from the low edge, and within the edges even for NaN."""
    return math.floor(min(value, above_zero) + below_zero + 0.5) if value > -below_zero else 0


@kernel
def _look_up(table: np.ndarray, observations: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    values = np.empty((len(observations), 2), np.float32)
    for i in range(len(observations)):
        cell = cell_of(observations[i], grid)
        values[i, 0], values[i, 1] = table[cell, 0], table[cell, 1]
    return values
