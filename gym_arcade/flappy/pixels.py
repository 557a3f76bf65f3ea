"""The observation of `FlappyBirdPixels-v0`: the window's scene in flat colours, drawn straight at its final size."""

import numpy as np

from gym_arcade.engine.jit import kernel
from gym_arcade.engine.raster import fill_box, luma
from gym_arcade.flappy.rules import BIRD_HEIGHT, BIRD_WIDTH, PIPE_COUNT, PIPE_WIDTH, Flight, Rules

# Far apart in grey as well as in colour.
SKY, GROUND, PIPE, BIRD = (16, 24, 64), (120, 84, 48), (70, 190, 80), (255, 244, 150)


@kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    planes = frame.reshape(rules.frame_channels, rules.frame_height, rules.frame_width)
    across, down = rules.frame_width / rules.width, rules.frame_height / rules.height
    ground, bird, gap = rules.ground * down, game.bird, game.parameters.pipe_gap
    for channel in range(rules.frame_channels):
        plane, pipe_shade = planes[channel], _shade(PIPE, rules, channel)
        plane.fill(_shade(SKY, rules, channel))
        for slot in range(PIPE_COUNT):
            pipe = game.pipes[slot]
            left, right = pipe.x * across, (pipe.x + PIPE_WIDTH) * across
            fill_box(plane, left, 0.0, right, pipe.gap_top * down, pipe_shade)
            fill_box(plane, left, (pipe.gap_top + gap) * down, right, np.ceil(ground), pipe_shade)
        fill_box(plane, 0.0, ground, np.inf, np.inf, _shade(GROUND, rules, channel))
        left, right = rules.bird_x * across, (rules.bird_x + BIRD_WIDTH) * across
        fill_box(plane, left, bird.y * down, right, (bird.y + BIRD_HEIGHT) * down, _shade(BIRD, rules, channel))


@kernel
def _shade(colour: tuple[int, int, int], rules: Rules, channel: int) -> int:
    return luma(colour) if rules.frame_channels == 1 else colour[channel]
