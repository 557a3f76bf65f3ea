"""The map: the arena from above, +z up, with the seven rays. Points on it are complex numbers, x + iz."""

from functools import cache

import numpy as np

from gym_arcade.banana import rays
from gym_arcade.banana.figure import SLIM
from gym_arcade.banana.world import COS, SIN, WALL, Rules
from gym_arcade.banana_task import COLOURS, SPACE, fan
from gym_arcade.engine.raster import stroke

SIZE, MARGIN = 400, 10
SCALE = (SIZE / 2 - MARGIN) / WALL

BACKDROP, GROUND, GRID, WHITE = (20, 24, 38), (31, 37, 56), (39, 46, 68), (255, 255, 255)
YELLOW, EDGE, BLUE, UNSEEN = COLOURS
RAY_RADIUS, DOT_RADIUS, EDGE_RADIUS, GRID_RADIUS = 0.17, 0.6, 0.3, 0.13

# Shapes are chains of strokes, and point along +z. A banana is shown from the side, about as long as the rays' target.
_ALONG, _RISE, _RADIUS = SLIM[[0, 30, 60, 100, 130, -1]].T
CRESCENT, CRESCENT_RADII = 1.5 * (_RISE + 1j * _ALONG), _RADIUS[:-1] + _RADIUS[1:]
ARROW, ARROW_RADIUS = np.array([1.9j, 1.3 - 1.5j, -0.6j, -1.3 - 1.5j, 1.9j, 0.5 - 0.8j, -0.5 - 0.8j, 1.9j, -0.6j]), 0.28


def draw_map(states: np.ndarray, index: int) -> np.ndarray:
    """A new (SIZE, SIZE, 3) picture. Each ray has the colour of what it sees."""
    agent, bananas, canvas = states[index]["agent"], states[index]["bananas"], _empty_arena().copy()
    here, yaw = complex(agent["x"], agent["z"]), agent["yaw"]
    turn, frame = complex(COS[yaw], -SIN[yaw]), np.empty(SPACE.shape, np.float32)
    rays.observe(states[index], Rules.zeros(1)[0], frame)
    ends, colours = fan(frame)
    for end, colour in zip(here + turn * rays.RANGE * ends, colours, strict=True):
        _stroke(canvas, np.array([here, end]), RAY_RADIUS, colour)
        if colour != UNSEEN:
            _stroke(canvas, np.array([end, end]), DOT_RADIUS, colour)
    places, turns = bananas["x"] + 1j * bananas["z"], bananas["cos"] - 1j * bananas["sin"]
    chains = places[:, None] + turns[:, None] * CRESCENT
    yellow, blue, _ = states["parameters"].item(index)
    _stroke(canvas, chains[:yellow], CRESCENT_RADII, YELLOW)
    _stroke(canvas, chains[yellow : yellow + blue], CRESCENT_RADII, BLUE)
    _stroke(canvas, here + turn * ARROW, ARROW_RADIUS, WHITE)
    return canvas


@cache
def _empty_arena() -> np.ndarray:
    canvas = np.full((SIZE, SIZE, 3), BACKDROP, np.uint8)
    canvas[MARGIN:-MARGIN, MARGIN:-MARGIN] = GROUND
    lines = np.linspace(-WALL, WALL, 12)[:, None] + np.array([-1j, 1j]) * WALL
    _stroke(canvas, np.concatenate([lines, lines * 1j]), GRID_RADIUS, GRID)
    _stroke(canvas, (WALL + EDGE_RADIUS) * (1 + 1j) * 1j ** np.arange(5), EDGE_RADIUS, EDGE)
    return canvas


def _stroke(canvas: np.ndarray, chains: np.ndarray, radii: float | np.ndarray, colour: tuple[int, int, int]) -> None:
    pixels = np.atleast_2d(chains.conj() * SCALE + (1 + 1j) * SIZE / 2)
    stroke(canvas, pixels, np.full(pixels.shape[1] - 1, radii * SCALE), colour)
