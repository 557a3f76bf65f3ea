"""The observation of `FlappyBird-v0` with `use_lidar=False`."""

import numpy as np

from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import DIVE_ROTATION, MAX_FALL, Flight, Rules, slots_left_to_right

SIZE = 12


@kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    across, down, fall, turn = (
        (float(rules.width), float(rules.height), MAX_FALL, -float(DIVE_ROTATION))
        if rules.normalize
        else (1.0, 1.0, 1.0, 1.0)
    )
    for place, slot in enumerate(slots_left_to_right(game)):
        pipe = game.pipes[slot]
        visible = pipe.x <= rules.width
        frame[3 * place] = (pipe.x if visible else rules.width) / across
        frame[3 * place + 1] = (pipe.gap_top if visible else 0) / down
        frame[3 * place + 2] = (pipe.gap_top + rules.gap if visible else rules.height) / down
    frame[9] = game.bird.y / down
    frame[10] = game.bird.velocity / fall
    frame[11] = game.bird.rotation / turn
