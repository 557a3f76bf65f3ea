"""The sky, the walls and the floor, as the agent's camera sees them.

The inner loops have narrow types and no branches, so that the processor paints many pixels at once.
"""

import math

import numpy as np

from gym_arcade.banana.lens import EYE_HEIGHT, GREY, PIXEL, SPREAD
from gym_arcade.banana.styles import AWAY_FROM_SUN, FINE, FLOOR_ROWS, Style
from gym_arcade.banana.world import COS, FLOOR, SIN, WALL, WALL_TOP, Agent
from gym_arcade.engine.jit import kernel

# What is known of each column: the rows of the wall's two edges, how much of those pixels it leaves bare, which wall
# it is, its shade, and the 64ths of the floor's glare that it gets.
TOP, BOTTOM, SKY_SHARE, FLOOR_SHARE, SIDE, SHADE, GLARE = range(7)


@kernel
def draw_arena(agent: Agent, style: Style, planes: np.ndarray) -> None:
    """Paint all of a (channels, height, width) array."""
    channels, height, width = planes.shape
    columns = np.empty((GLARE + 1, width), np.int16)
    wall_starts, floor_starts, wall_ends = _survey(agent, height, columns)
    for channel in range(channels):
        plane, band = planes[channel], GREY if channels == 1 else channel
        plane[:wall_starts].fill(style.sky[band])
        _paint_floor(plane, columns, floor_starts, style, band)
        _paint_wall(plane, columns, wall_starts, wall_ends, style, band)


@kernel
def _survey(agent: Agent, height: int, columns: np.ndarray) -> tuple[int, int, int]:
    """Fill in each column, and return the first row with any wall, the first with any floor, and the last with wall."""
    width, sin, cos, eye = columns.shape[1], SIN[agent.yaw], COS[agent.yaw], agent.y + EYE_HEIGHT
    agent_x, agent_z, turn = agent.x, agent.z, (agent.yaw - AWAY_FROM_SUN) % 360
    glare, glare_aside = FINE * COS[turn], -FINE * SIN[turn]
    for x in range(width):
        aside = ((2 * x + 1) / width - 1) * SPREAD
        along_x, along_z = sin + aside * cos, cos - aside * sin
        nearness_x = along_x / (math.copysign(WALL, along_x) - agent_x)
        nearness_z = along_z / (math.copysign(WALL, along_z) - agent_z)
        scale = height / (2 * SPREAD) * max(nearness_x, nearness_z)
        top = np.int32(max(height / 2 - (WALL_TOP - eye) * scale, 0.0) * PIXEL)
        bottom = np.int32(min(height / 2 + (eye - FLOOR) * scale, height) * PIXEL) - 1
        columns[TOP, x], columns[SKY_SHARE, x] = top // PIXEL, top % PIXEL
        columns[BOTTOM, x], columns[FLOOR_SHARE, x] = bottom // PIXEL, PIXEL - 1 - bottom % PIXEL
        columns[SIDE, x] = int(along_x > 0) if nearness_x > nearness_z else 2 + int(along_z > 0)
        columns[GLARE, x] = np.int32(glare + aside * glare_aside)
    wall_starts, floor_starts, wall_ends = np.int16(height), np.int16(height), np.int16(0)
    for x in range(width):
        wall_starts = min(wall_starts, columns[TOP, x])
        floor_starts, wall_ends = min(floor_starts, columns[BOTTOM, x]), max(wall_ends, columns[BOTTOM, x])
    return int(wall_starts), int(floor_starts), int(wall_ends)


@kernel
def _paint_floor(plane: np.ndarray, columns: np.ndarray, first: int, style: Style, band: int) -> None:
    height, width = plane.shape
    for y in range(np.uint64(first), np.uint64(height)):
        row = np.uint64(np.int32(((2 * y + 1) * (1 / height) - 1) * FLOOR_ROWS))
        light, glare = style.floor[row, band], style.glare[row, band]
        for x in range(width):
            plane[y, x] = min(np.int16(np.int16(light + glare * columns[GLARE, x]) >> 6), np.int16(255))


@kernel
def _paint_wall(plane: np.ndarray, columns: np.ndarray, first: int, last: int, style: Style, band: int) -> None:
    """Paint it over the floor, and with it the sky from its first row down."""
    width, sky = plane.shape[1], style.sky[band]
    a, b, c, d = style.x_walls[0, band], style.x_walls[1, band], style.z_walls[0, band], style.z_walls[1, band]
    for x in range(width):
        side = columns[SIDE, x]
        columns[SHADE, x] = (b if side & 1 else a) if side < 2 else (d if side & 1 else c)
    for y in range(np.uint64(first), np.uint64(last)):
        for x in range(width):
            shade, under = np.uint8(columns[SHADE, x]), plane[y, x]
            value = np.uint8(sky) if np.int16(y) < columns[TOP, x] else shade
            plane[y, x] = value if np.int16(y) < columns[BOTTOM, x] else under
    for x in range(width):
        top, bottom, shade = np.uint16(columns[TOP, x]), np.uint16(columns[BOTTOM, x]), columns[SHADE, x]
        plane[bottom, x] = shade + (plane[bottom, x] - shade) * columns[FLOOR_SHARE, x] // PIXEL
        plane[top, x] += (sky - shade) * columns[SKY_SHARE, x] // PIXEL
