"""The observation of `FlappyBird-v0` with `use_lidar=False`."""

import numpy as np

from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import DIVE_ROTATION, MAX_FALL, PIPE_COUNT, Flight, Rules

SIZE = 12


@kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    across, down, fall, turn = (
        (float(rules.width), float(rules.height), MAX_FALL, -float(DIVE_ROTATION))
        if rules.normalize
        else (1.0, 1.0, 1.0, 1.0)
    )
    for slot in range(PIPE_COUNT):
        pipe = game.pipes[slot]
        visible = pipe.x <= rules.width  # multiplying by it spares a branch that the processor cannot predict
        frame[3 * slot] = min(pipe.x, rules.width) / across
        frame[3 * slot + 1] = visible * pipe.gap_top / down
        frame[3 * slot + 2] = (rules.height + visible * (pipe.gap_top + rules.gap - rules.height)) / down
    frame[9] = game.bird.y / down
    frame[10] = game.bird.velocity / fall
    frame[11] = game.bird.rotation / turn
