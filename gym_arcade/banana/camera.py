"""The observation of `BananaPixels-v0`: the agent's view, in perspective, drawn straight at its final size.

The camera is level, so a wall or a banana covers one span of each column. Spans are kept in 256ths of a pixel, and a
pixel takes the share of a colour that covers it: a banana too far away to fill a pixel still tints one.
"""

import math

import numpy as np

from gym_arcade.banana.figure import BALLS, BLUE, BODY, BROWN, HALF_SPAN, NUB, PART_STARTS, YELLOW
from gym_arcade.banana.rays import to_wall
from gym_arcade.banana.world import (
    BANANA_COUNT,
    COS,
    FLOOR,
    SIN,
    WALL,
    WALL_TOP,
    YELLOW_COUNT,
    Agent,
    Rules,
    World,
    to_local,
)
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.raster import luma

EYE_HEIGHT, NEAREST = 1.0, 0.3
SPREAD = 0.36397  # tan 20°: half the view's width and height, one unit away
SKY, GROUND = (214, 185, 149), (255, 255, 255)
LIT_WALL, SHADED_WALL = (189, 189, 192), (170, 170, 173)
PIXEL = 256


@kernel
def observe(game: World, rules: Rules, frame: np.ndarray) -> None:
    planes = frame.reshape(rules.frame_channels, rules.frame_height, rules.frame_width)
    draw_arena(game.agent, planes)
    draw_bananas(game, planes)


@kernel
def draw_arena(agent: Agent, planes: np.ndarray) -> None:
    """Paint the sky, the walls and the floor over all of a (channels, height, width) array."""
    channels, height, width = planes.shape
    columns = np.empty((2 + channels, width), np.int32)
    tops, bottoms = columns[0], columns[1]
    sin, cos, eye = SIN[agent.yaw], COS[agent.yaw], agent.y + EYE_HEIGHT
    highest, lowest = height * PIXEL, 0
    for x in range(width):
        aside = ((2 * x + 1) / width - 1) * SPREAD
        along_x, along_z = sin + aside * cos, cos - aside * sin
        depth = to_wall(agent, along_x, along_z, WALL)
        scale = height / (2 * SPREAD) / depth
        tops[x] = int(max(height / 2 - (WALL_TOP - eye) * scale, 0.0) * PIXEL)
        bottoms[x] = int(min(height / 2 + (eye - FLOOR) * scale, height) * PIXEL)
        highest, lowest = min(highest, tops[x]), max(lowest, bottoms[x])
        shaded = abs(agent.x + depth * along_x) > abs(agent.z + depth * along_z)
        for channel in range(channels):
            columns[2 + channel, x] = _shade(SHADED_WALL if shaded else LIT_WALL, channels, channel)
    first, stop = highest // PIXEL, (lowest + PIXEL - 1) // PIXEL
    for channel in range(channels):
        plane, walls = planes[channel], columns[2 + channel]
        sky, ground = _shade(SKY, channels, channel), _shade(GROUND, channels, channel)
        plane[:first].fill(sky)
        plane[stop:].fill(ground)
        for y in range(first, stop):
            row = plane[y]
            for x in range(width):
                above = min(max(np.int32(tops[x] - y * PIXEL), np.int32(0)), np.int32(PIXEL))
                below = min(max(np.int32((y + 1) * PIXEL - bottoms[x]), np.int32(0)), np.int32(PIXEL))
                row[x] = (sky * above + ground * below + walls[x] * (PIXEL - above - below) + PIXEL // 2) >> 8


@kernel
def draw_bananas(game: World, planes: np.ndarray) -> None:
    """Paint the bananas in view, from the farthest to the nearest."""
    agent, bananas = game.agent, game.bananas
    sin, cos = SIN[agent.yaw], COS[agent.yaw]
    depths, spans = np.empty(BANANA_COUNT), np.empty((2, planes.shape[2]))
    order, count = np.empty(BANANA_COUNT, np.int64), 0
    for slot in range(BANANA_COUNT):
        aside, depth = to_local(bananas.x[slot] - agent.x, bananas.z[slot] - agent.z, sin, cos)
        if abs(aside) - HALF_SPAN < (depth + HALF_SPAN) * SPREAD:
            place, count = count, count + 1
            while place and depths[place - 1] < depth:
                depths[place], order[place] = depths[place - 1], order[place - 1]
                place -= 1
            depths[place], order[place] = depth, slot
    for slot in order[:count]:
        aside, depth = to_local(bananas.x[slot] - agent.x, bananas.z[slot] - agent.z, sin, cos)
        centre = aside, bananas.y[slot] - agent.y - EYE_HEIGHT, depth
        axis = to_local(bananas.sin[slot], bananas.cos[slot], sin, cos)
        nub_is_farther = axis[0] * aside + axis[1] * depth > 0
        for turn in range(NUB + 1):
            part = NUB - turn if nub_is_farther else turn
            colour = BROWN if part != BODY else YELLOW if slot < YELLOW_COUNT else BLUE
            left, right = _outline(part, centre, axis, planes.shape[1], spans)
            _paint(planes, spans, left, right, colour)


@kernel
def _outline(
    part: int, centre: tuple[float, float, float], axis: tuple[float, float], height: int, spans: np.ndarray
) -> tuple[float, float]:
    """Write the top and bottom of a part in each column that it covers, and return its left and right edges."""
    width, (aside, above, depth) = spans.shape[1], centre
    first, last = PART_STARTS[part], PART_STARTS[part + 1] - 1
    length = (BALLS[last, 0] - BALLS[first, 0]) * max(width, height) / (2 * SPREAD) / max(depth, NEAREST)
    stride = last - first
    while stride > 1 and length * stride > 1.5 * (last - first):
        stride //= 2
    spans[0].fill(height)
    spans[1].fill(0.0)
    left, right = float(width), 0.0
    for ball in range(first, last + 1, stride):
        along, rise, radius = BALLS[ball, 0], BALLS[ball, 1], BALLS[ball, 2]
        distance = depth + along * axis[1]
        if distance < NEAREST:
            continue
        scale = 1 / (2 * SPREAD * distance)
        x, y = width * (0.5 + (aside + along * axis[0]) * scale), height * (0.5 - (above + rise) * scale)
        reach = width * radius * scale
        start, stop = max(x - reach, 0.0), min(x + reach, width)
        if start >= stop:
            continue
        left, right = min(left, start), max(right, stop)
        for column in range(int(start), math.ceil(stop)):
            offset = (max(start, column) + min(stop, column + 1)) / 2 - x
            half = math.sqrt(max(reach**2 - offset**2, 0.0)) * (height / width)
            spans[0, column], spans[1, column] = min(spans[0, column], y - half), max(spans[1, column], y + half)
    return left, right


@kernel
def _paint(planes: np.ndarray, spans: np.ndarray, left: float, right: float, colour: tuple[int, int, int]) -> None:
    """Fill an outline, lit from above."""
    channels, height, _ = planes.shape
    for x in range(int(left), math.ceil(right)):
        top, bottom = spans[0, x], spans[1, x]
        start, stop = max(top, 0.0), min(bottom, height)
        if start >= stop:
            continue
        across, slope = (min(right, x + 1) - max(left, x)) * PIXEL, 1 / (bottom - top)
        for y in range(int(start), math.ceil(stop)):
            upper, lower = max(start, y), min(stop, y + 1)
            cover, down = int(across * (lower - upper)), ((upper + lower) / 2 - top) * slope
            light = int(cover * (1 - 0.3 * down * down))
            for channel in range(channels):
                under = planes[channel, y, x] * (PIXEL - cover)
                planes[channel, y, x] = (under + _shade(colour, channels, channel) * light + PIXEL // 2) >> 8


@kernel
def _shade(colour: tuple[int, int, int], channels: int, channel: int) -> int:
    return luma(colour) if channels == 1 else colour[channel]
