"""The observation of `FlappyBirdFeatures-v0`. Up and forward are positive."""

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.rules import BIRD_HEIGHT, BIRD_WIDTH, MAX_FALL, Flight, Rules, next_pipe

NAMES = ("speed", "height", "velocity", "distance", "gap top", "gap bottom")
SPEED, HEIGHT, VELOCITY, DISTANCE, GAP_TOP, GAP_BOTTOM = range(len(NAMES))
SPACE = Box(np.float32([0, 0, -1, -0.5, -2, -2]), np.float32([1, 1.25, 1, 1, 2, 2]))  # type: ignore[arg-type]
SPEED_UNIT, LENGTH_UNIT = np.array([6.0, 200.0])  # NumPy's, which stay 64 bits beside a float32 even uncompiled


@kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    bird, pipe = game.bird, next_pipe(game, rules)
    frame[SPEED] = game.speed / SPEED_UNIT
    frame[HEIGHT] = (rules.ground - bird.y - BIRD_HEIGHT) / rules.ground
    frame[VELOCITY] = -bird.velocity / MAX_FALL
    frame[DISTANCE] = (pipe.x - rules.bird_x - BIRD_WIDTH) / LENGTH_UNIT
    frame[GAP_TOP] = (bird.y - pipe.gap_top) / LENGTH_UNIT
    # Only changed parameters can put a bird this far above the lower pipe.
    frame[GAP_BOTTOM] = max((bird.y + BIRD_HEIGHT - pipe.gap_top - game.parameters.pipe_gap) / LENGTH_UNIT, -2.0)
