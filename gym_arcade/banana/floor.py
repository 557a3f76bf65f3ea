"""The tiles and shadows that only the full-size picture has. Both darken what the arena has drawn."""

import math

import numpy as np

from gym_arcade.banana.lens import EYE_HEIGHT, NEAREST, SPREAD
from gym_arcade.banana.world import COS, F32, FLOOR, SIN, WALL, World, banana_count, to_local
from gym_arcade.engine.jit import kernel

TILE, TILE_CONTRAST, TILE_SHARPNESS = 4.5, 0.035, 4500
SHADOW_HALF_WIDTH, SHADOW_HALF_LENGTH, SHADOW_DEPTH, SHADOW_SHARPNESS = 0.32, 1.05, 0.2, 2.5


@kernel
def decorate_floor(game: World, planes: np.ndarray) -> None:
    """`planes` is a square view in colour, whose lower half is below the horizon."""
    horizon = planes.shape[1] // 2
    light = np.empty((horizon, 2 * horizon), np.float32)
    _lay_tiles(game, light)
    for slot in range(banana_count(game)):
        _cast_shadow(game, slot, light)
    for channel in range(3):
        for y in range(horizon):
            row, shares = planes[channel, horizon + y], light[y]
            for x in range(len(row)):
                row[x] = np.int32(F32(row[x]) * shares[x])


@kernel
def _lay_tiles(game: World, light: np.ndarray) -> None:
    """A chequered floor shows motion. It fades out before it is far enough to flicker."""
    agent, (horizon, width) = game.agent, light.shape
    sin, cos = SIN[agent.yaw], COS[agent.yaw]
    for y in range(horizon):
        depth = _depth(game, y, horizon)
        stride, sharpness = depth * SPREAD / horizon / TILE, F32(TILE_SHARPNESS / depth**2)
        middle_x, middle_z = F32((agent.x + depth * sin) / TILE), F32((agent.z + depth * cos) / TILE)
        for x in range(width):
            aside = F32(np.int32(x - horizon)) + F32(0.5)
            across, along = middle_x + aside * F32(stride * cos), middle_z - aside * F32(stride * sin)
            chequer = F32(1) + _stripe(across, sharpness) * _stripe(along, sharpness)
            inside = F32(max(abs(across), abs(along)) < F32(WALL / TILE))
            light[y, x] = F32(1) - F32(TILE_CONTRAST) * chequer * inside


@kernel
def _stripe(place: F32, sharpness: F32) -> F32:
    """1 and -1 on alternate tiles, with a slope between them."""
    phase = place * F32(0.5) - F32(0.25)
    wave = F32(0.5) - F32(2) * abs(phase - np.rint(phase))
    return min(max(wave * sharpness, F32(-1)), F32(1))


@kernel
def _cast_shadow(game: World, slot: int, light: np.ndarray) -> None:
    """A soft ellipse under a banana."""
    agent, bananas, (horizon, width) = game.agent, game.bananas, light.shape
    sin, cos, reach = SIN[agent.yaw], COS[agent.yaw], SHADOW_HALF_LENGTH
    aside, ahead = to_local(bananas.x[slot] - agent.x, bananas.z[slot] - agent.z, sin, cos)
    if ahead - reach < NEAREST:
        return
    axis = to_local(bananas.sin[slot], bananas.cos[slot], sin, cos)
    nearness = _depth(game, 0, horizon) / 2  # a row is this over its depth
    for y in range(int(nearness / (ahead + reach)), min(math.ceil(nearness / (ahead - reach)), horizon)):
        depth = _depth(game, y, horizon)
        stride = depth * SPREAD / horizon
        left, right = horizon + (aside - reach) / stride, horizon + (aside + reach) / stride
        for x in range(max(int(left), 0), min(math.ceil(right), width)):
            across, along = to_local((x + 0.5 - horizon) * stride - aside, depth - ahead, axis[0], axis[1])
            inside = 1 - (across / SHADOW_HALF_WIDTH) ** 2 - (along / SHADOW_HALF_LENGTH) ** 2
            light[y, x] *= 1 - SHADOW_DEPTH * min(max(inside * SHADOW_SHARPNESS, 0.0), 1.0)


@kernel
def _depth(game: World, row: int, horizon: int) -> float:
    """How far ahead the floor is, that many rows below the horizon."""
    return (game.agent.y + EYE_HEIGHT - FLOOR) * horizon / (SPREAD * (row + 0.5))
