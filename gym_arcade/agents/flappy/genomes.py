"""A bird's brain as one flat array: six inputs, one hidden layer, one output. It flaps when that is over one half."""

import numpy as np

from gym_arcade.agents.flappy.base import begin
from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import Flight, Rules, advance
from gym_arcade.flappy.six_features import NAMES, observe

INPUTS = len(NAMES)
PER_NEURON = INPUTS + 2  # its input weights, its bias and its output weight
# The gap's edges vary little and matter most. Drawing their weights larger makes evolution several times quicker.
NEURON_SIZES = (0.3, 0.1, 1, 1, 5, 5, 0.3, 1)


def weight_sizes(hidden: int) -> np.ndarray:
    """How large each weight of a genome should be, roughly."""
    return np.array([*NEURON_SIZES * hidden, 1], np.float32)


@kernel
def urge(genome: np.ndarray, features: np.ndarray) -> float:
    """The output before its sigmoid: the bird flaps when it is positive."""
    total = genome[len(genome) - 1]
    for index in range(len(genome) // PER_NEURON):
        first = np.uint64(index * PER_NEURON)
        level = genome[first + np.uint64(INPUTS)]
        for i in range(INPUTS):
            level += genome[first + np.uint64(i)] * features[i]
        total += genome[first + np.uint64(INPUTS + 1)] * max(level, np.float32(0))
    return total


@kernel
def urges(genome: np.ndarray, observations: np.ndarray) -> np.ndarray:
    result = np.empty(len(observations), np.float32)
    for i in range(len(observations)):
        result[i] = urge(genome, observations[i])
    return result


@kernel
def fly_course(genome: np.ndarray, games: np.ndarray, rules: np.ndarray, goal: int) -> tuple[int, int]:
    """Play the next course of the game's stream, up to `goal` points. Returns the ticks survived and the score."""
    begin(games, rules)
    return fly_on(genome, games, rules, goal)


@kernel
def fly_on(genome: np.ndarray, games: np.ndarray, rules: np.ndarray, goal: int) -> tuple[int, int]:
    return _fly(genome, games[0], rules[0], goal, np.empty(INPUTS, np.float32))


@kernel
def _fly(genome: np.ndarray, game: Flight, rules: Rules, goal: int, features: np.ndarray) -> tuple[int, int]:
    status, ticks = game.status, 0
    while not (status.terminated or status.truncated) and status.score < goal:
        observe(game, rules, features)
        advance(game, rules, np.int64(urge(genome, features) > 0))  # type: ignore[arg-type]
        ticks += 1
    return ticks, status.score
