"""The observation of `FlappyBird-v0` with `use_lidar=False`."""

import numpy as np

from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import DIVE_ROTATION, MAX_FALL, Flight, Pipe, Rules

NAMES = (*(f"pipe {n} {part}" for n in (1, 2, 3) for part in ("x", "top", "bottom")), "y", "velocity", "rotation")
SIZE = len(NAMES)


@kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    pipes, bird, gap = game.pipes, game.bird, game.parameters.pipe_gap
    values = _seen(pipes[0], gap, rules) + _seen(pipes[1], gap, rules) + _seen(pipes[2], gap, rules)
    features = values + (bird.y, bird.velocity, float(bird.rotation))  # noqa: RUF005 (numba adds tuples more readily)
    across, down = float(rules.width), float(rules.height)
    units = (across, down, down, across, down, down, across, down, down, down, MAX_FALL, -float(DIVE_ROTATION))
    if rules.normalize:
        for i in range(SIZE):
            frame[i] = features[i] / units[i]
    else:
        for i in range(SIZE):
            frame[i] = features[i]


@kernel
def _seen(pipe: Pipe, gap: int, rules: Rules) -> tuple[float, float, float]:
    """A pipe's left edge and its gap. One beyond the screen reads as a gap the height of the screen."""
    visible = pipe.x <= rules.width  # multiplying by it spares a branch that the processor cannot predict
    bottom = rules.height + visible * (pipe.gap_top + gap - rules.height)
    return min(pipe.x, float(rules.width)), float(visible * pipe.gap_top), float(bottom)
