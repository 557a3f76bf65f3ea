"""The default observation of `FlappyBird-v0`: 180 rays from the bird's beak.

Its rounding is that of the integer line clipping in flappy-bird-gymnasium, which agents trained there have learned.
"""

import math

import numpy as np

from gym_arcade.engine.arithmetic import square
from gym_arcade.engine.jit import kernel, loop_kernel
from gym_arcade.flappy.rules import (
    BIRD_HEIGHT,
    BIRD_WIDTH,
    DIVE_ROTATION,
    PIPE_COUNT,
    PIPE_HEIGHT,
    PIPE_WIDTH,
    Flight,
    Rules,
)
from gym_arcade.traits import Colour

RAYS, RANGE = 180, 196.0
MAX_TILT = 20
CLOSE, CLOSE_REWARD = 32.0, -0.5
GROUND_WIDTH, GROUND_HEIGHT = 336, 112
FAN_COLOUR = (86, 168, 255)

# Where a ray ends, for each whole degree that one can point in.
_ANGLES = np.radians(np.arange(-90 - MAX_TILT, RAYS - 90 - DIVE_ROTATION))
REACH_X, REACH_Y = RANGE * np.cos(_ANGLES), RANGE * np.sin(_ANGLES)


@loop_kernel
def observe(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    """Measure every ray."""
    x, y, first = rules.bird_x + BIRD_WIDTH, game.bird.y + BIRD_HEIGHT / 2, first_direction(game)
    reach_x, reach_y = REACH_X[first:], REACH_Y[first:]
    for ray in range(RAYS):
        frame[ray] = _length(reach_x[ray] + x, reach_y[ray] + y, x, y, rules.ground)
    # A later hit replaces an earlier one, so go from the obstacle that counts least to the one that counts most.
    _cast(frame, x, y, first, rules.ground, 0, int(rules.ground), GROUND_WIDTH, GROUND_HEIGHT)
    for slot in range(PIPE_COUNT - 1, -1, -1):
        left, gap_top = int(game.pipes[slot].x), game.pipes[slot].gap_top
        _cast(frame, x, y, first, rules.ground, left, gap_top + game.parameters.pipe_gap, PIPE_WIDTH, PIPE_HEIGHT)
        _cast(frame, x, y, first, rules.ground, left, gap_top - PIPE_HEIGHT, PIPE_WIDTH, PIPE_HEIGHT)
    if rules.normalize:
        for ray in range(RAYS):
            frame[ray] = min(frame[ray] / RANGE, 1.0)


@loop_kernel
def charge_for_closeness(game: Flight, rules: Rules, frame: np.ndarray) -> None:
    """A step that would only pay for staying alive is charged if a ray comes up short."""
    close, limit = 0, CLOSE / RANGE if rules.normalize else CLOSE
    for ray in range(RAYS):
        close += int(frame[ray] < limit)
    if close and game.status.reward == game.parameters.rewards.alive:
        game.status.reward = CLOSE_REWARD


def fan(frame: np.ndarray, reach: float) -> tuple[np.ndarray, list[Colour]]:
    """For `Traits.rays`. A ray that meets nothing reads `reach`."""
    shares = np.maximum(frame / reach, 1e-3)  # a ray of no length would have no direction
    return shares * np.exp(-1j * np.radians(np.arange(RAYS) - 90)), [FAN_COLOUR] * RAYS


@kernel
def first_direction(game: Flight) -> int:
    """Where ray 0 is in `REACH_X` and `REACH_Y`."""
    return MAX_TILT - min(game.bird.rotation, MAX_TILT)


@loop_kernel
def _cast(
    frame: np.ndarray, x: int, y: float, first: int, ground: float, left: int, top: int, width: int, height: int
) -> None:
    """Shorten each ray that meets the box.

    This is Cohen–Sutherland clipping of a ray's start: to the box's rows, then to its columns. It has no branches
    that depend on the ray, so the processor works on several rays at once.
    """
    right, bottom, start_y = left + width - 1, top + height - 1, int(y)
    edge_y = float(min(max(start_y, top), bottom))
    if math.hypot(min(max(x, left), right) - x, edge_y - start_y) > RANGE + 4:
        return
    reach_x, reach_y = REACH_X[first:], REACH_Y[first:]
    for ray in range(RAYS):
        end_x, end_y = np.trunc(reach_x[ray] + x), np.trunc(reach_y[ray] + y)
        across = (end_x - x) * (edge_y - start_y) / (end_y - start_y)
        row_x = x + np.trunc(across) if edge_y != start_y else float(x)
        hit_x = min(max(row_x, left), right)
        down = (end_y - edge_y) * (hit_x - row_x) / (end_x - row_x)
        hit_y = edge_y + np.trunc(down) if hit_x != row_x else edge_y
        hits = (
            _spans(start_y, end_y, top, bottom)
            & _spans(x, end_x, left, right)
            & _spans(row_x, end_x, left, right)
            & (top <= hit_y)
            & (hit_y <= bottom)
        )
        length = _length(hit_x, hit_y, x, y, ground)
        frame[ray] = length if hits else frame[ray]


@kernel
def _spans(start: float, end: float, low: int, high: int) -> bool:
    return (min(start, end) <= high) & (max(start, end) >= low)


@kernel
def _length(hit_x: float, hit_y: float, x: int, y: float, ground: float) -> float:
    return math.sqrt(square(hit_x - x) + square(min(hit_y, ground) - y))
