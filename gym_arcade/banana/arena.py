"""The sky, the walls and the floor, as the agent's camera sees them.

The inner loops have narrow types and no branches, so that the processor paints many pixels at once. They also run on
to a whole number of SIMD vectors, and the next row paints over the excess.
"""

import math

import numpy as np

from gym_arcade.banana.lens import EYE_HEIGHT, GREY, PIXEL, SPREAD
from gym_arcade.banana.styles import AWAY_FROM_SUN, FINE, FLOOR_ROWS, Style
from gym_arcade.banana.world import COS, FLOOR, SIN, WALL, WALL_TOP, Body
from gym_arcade.engine.jit import kernel, loop_kernel

I16 = np.int16
PIXELS_AT_ONCE, COLUMNS_AT_ONCE = 16, 32

# What is known of each column: the rows of the wall's two edges, how much of those pixels it leaves bare, which wall
# it is, and its share of the floor's glare. Then, for one channel, the shades of the wall and of its top edge.
TOP, BOTTOM, SKY_SHARE, FLOOR_SHARE, SIDE, GLARE, SHADE, TOP_SHADE = range(8)


@kernel
def draw_arena(agent: Body, style: Style, planes: np.ndarray) -> None:
    """Paint all of a (channels, height, width) array."""
    (channels, height, width), pixels = planes.shape, planes.reshape(planes.size)
    columns, run = np.empty((TOP_SHADE + 1, _round_up(width, COLUMNS_AT_ONCE)), I16), _round_up(width, PIXELS_AT_ONCE)
    _find_wall(agent, height, width, columns)
    wall_starts, sky_ends, floor_starts, wall_ends = _row_limits(columns, width)
    for channel in range(channels):
        plane, band = pixels[channel * height * width :], GREY if channels == 1 else channel
        sky = style.sky[band]
        _shade_wall(columns, style, band)
        plane[: wall_starts * width].fill(sky)
        for y in range(wall_starts, sky_ends):
            _paint_top(plane[y * width : y * width + run], columns, I16(y), sky)
        for y in range(sky_ends, floor_starts):
            _paint_wall(plane[y * width : y * width + run], columns)
        for y in range(floor_starts, wall_ends):
            _paint_foot(plane[y * width : y * width + run], columns, I16(y), sky, _light(style, band, y, height))
        for y in range(wall_ends, height):
            _paint_floor(plane[y * width : y * width + run], columns, _light(style, band, y, height))


@loop_kernel
def _find_wall(agent: Body, height: int, width: int, columns: np.ndarray) -> None:
    sin, cos, eye = SIN[agent.yaw], COS[agent.yaw], agent.y + EYE_HEIGHT
    agent_x, agent_z, turn = agent.x, agent.z, (agent.yaw - AWAY_FROM_SUN) % 360
    glare, glare_aside = FINE * COS[turn], -FINE * SIN[turn]
    for x in range(columns.shape[1]):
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


@loop_kernel
def _row_limits(columns: np.ndarray, width: int) -> tuple[int, int, int, int]:
    """The first rows with some wall, with no sky, with some floor, and with no wall."""
    first_top = last_top = columns[TOP, 0]
    first_bottom = last_bottom = columns[BOTTOM, 0]
    for x in range(width):
        first_top, last_top = min(first_top, columns[TOP, x]), max(last_top, columns[TOP, x])
        first_bottom, last_bottom = min(first_bottom, columns[BOTTOM, x]), max(last_bottom, columns[BOTTOM, x])
    # A far wall can have both edges in one row, which `_paint_foot` then takes.
    return int(first_top), min(int(last_top) + 1, int(first_bottom)), int(first_bottom), int(last_bottom) + 1


@loop_kernel
def _shade_wall(columns: np.ndarray, style: Style, band: int) -> None:
    sky, walls = style.sky[band], style.walls
    west, east, south, north = walls[0][band], walls[1][band], walls[2][band], walls[3][band]
    for x in range(columns.shape[1]):
        side = columns[SIDE, x]
        shade = (east if side & 1 else west) if side < 2 else (north if side & 1 else south)
        columns[SHADE, x], columns[TOP_SHADE, x] = shade, shade + _part(sky - shade, columns[SKY_SHARE, x])


@loop_kernel
def _paint_top(row: np.ndarray, columns: np.ndarray, y: I16, sky: I16) -> None:
    """A row in which the wall meets the sky."""
    for x in range(len(row)):
        row[x] = _wall_or_sky(columns, x, y, sky)


@loop_kernel
def _paint_wall(row: np.ndarray, columns: np.ndarray) -> None:
    for x in range(len(row)):
        row[x] = columns[SHADE, x]


@loop_kernel
def _paint_foot(row: np.ndarray, columns: np.ndarray, y: I16, sky: I16, light: tuple[I16, I16]) -> None:
    """A row in which the wall meets the floor."""
    for x in range(len(row)):
        bottom, share = columns[BOTTOM, x], columns[FLOOR_SHARE, x]
        bare = I16(PIXEL) if y > bottom else share if y == bottom else I16(0)
        change = _part(_floor(columns, x, light) - columns[SHADE, x], bare)
        row[x] = np.uint8(_wall_or_sky(columns, x, y, sky) + change)


@loop_kernel
def _paint_floor(row: np.ndarray, columns: np.ndarray, light: tuple[I16, I16]) -> None:
    for x in range(len(row)):
        row[x] = np.uint8(_floor(columns, x, light))


@loop_kernel
def _wall_or_sky(columns: np.ndarray, x: int, y: I16, sky: I16) -> np.uint8:
    top, shade, top_shade = columns[TOP, x], columns[SHADE, x], columns[TOP_SHADE, x]
    wall = top_shade if y == top else shade
    return np.uint8(sky if y < top else wall)


@loop_kernel
def _light(style: Style, band: int, y: int, height: int) -> tuple[I16, I16]:
    """The floor's shade in a row, and its glare."""
    row = np.uint64(np.int32(((2 * y + 1) * (1 / height) - 1) * FLOOR_ROWS))
    return style.floor[row][band], style.glare[row][band]


@loop_kernel
def _floor(columns: np.ndarray, x: int, light: tuple[I16, I16]) -> I16:
    shade, glare = light
    return min(I16(I16(shade + glare * columns[GLARE, x]) // FINE), I16(255))


@loop_kernel
def _part(difference: I16, share: I16) -> I16:
    """That share of a difference in shade. Only its low byte is right, which is all that a pixel keeps."""
    return I16(I16(difference * share) // PIXEL)


@loop_kernel
def _round_up(count: int, unit: int) -> int:
    return count + -count % unit
