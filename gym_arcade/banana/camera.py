"""The observation of the pixel ids: the agent's view, in perspective, drawn straight at its final size.

The camera is level, so each part of a banana covers one span of a column. A pixel takes the share of a colour that
covers it, so a banana too far away to fill a pixel still tints one.
"""

import math

import numpy as np

from gym_arcade.banana.arena import draw_arena
from gym_arcade.banana.figure import BODY, BODY_BALLS, HALF_SPAN, NUB, PART_STARTS
from gym_arcade.banana.lens import EYE_HEIGHT, GREY, NEAREST, PIXEL, SPREAD
from gym_arcade.banana.styles import STYLES, Ball, Colour, Style
from gym_arcade.banana.world import (
    COS,
    NO_SLOTS,
    SIN,
    Bananas,
    Rules,
    Slots,
    World,
    banana_count,
    only,
    pop,
    to_local,
)
from gym_arcade.engine.arithmetic import larger, smaller, square
from gym_arcade.engine.jit import kernel, loop_kernel

BALL_SPACING = 1.5  # pixels; balls that would be closer together are left out
SMALLEST_WITH_TIPS = 4.0  # pixels to a unit; below this, a tip is a tenth of a pixel


@loop_kernel
def observe(game: World, rules: Rules, frame: np.ndarray) -> None:
    planes = frame.reshape(rules.frame_channels, rules.frame_height, rules.frame_width)
    style = STYLES[rules.style]
    draw_arena(game.agent, style, planes)
    draw_bananas(game, style, planes)


@kernel
def draw_bananas(game: World, style: Style, planes: np.ndarray) -> None:
    """Paint the bananas in view, from the farthest to the nearest."""
    agent, bananas = game.agent, game.bananas
    sin, cos = SIN[agent.yaw], COS[agent.yaw]
    _, height, width = planes.shape
    spans, discs = np.empty((2, width)), np.empty((BODY_BALLS, 3))
    for x in range(width):
        spans[0, x], spans[1, x] = np.inf, -np.inf
    remaining = NO_SLOTS
    for slot in range(banana_count(game)):
        aside, depth = to_local(bananas.x[slot] - agent.x, bananas.z[slot] - agent.z, sin, cos)
        remaining |= only(slot, abs(aside) - HALF_SPAN < (depth + HALF_SPAN) * SPREAD)
    while remaining:
        slot = _farthest(bananas, remaining, sin, cos)
        remaining ^= only(slot, True)
        aside, depth = to_local(bananas.x[slot] - agent.x, bananas.z[slot] - agent.z, sin, cos)
        centre = aside, bananas.y[slot] - agent.y - EYE_HEIGHT, depth
        axis = to_local(bananas.sin[slot], bananas.cos[slot], sin, cos)
        zoom = max(width, height) / (2 * SPREAD * max(depth, NEAREST))
        kind = int(slot >= game.parameters.yellow_bananas)
        nub_is_farther = axis[0] * aside + axis[1] * depth > 0
        tips = int(zoom >= SMALLEST_WITH_TIPS)
        for turn in range(BODY - tips, BODY + tips + 1):
            part = NUB - turn if nub_is_farther else turn
            colour = style.bodies[kind] if part == BODY else style.tips[kind]
            balls = style.balls[PART_STARTS[part] : PART_STARTS[part + 1]]
            count = _project(balls, centre, axis, zoom, (height, width), discs)
            left, right = _outline(discs, count, height, spans)
            _paint(planes, spans, left, right, colour, style.undersides[kind])


@loop_kernel
def _farthest(bananas: Bananas, slots: Slots, sin: float, cos: float) -> int:
    farthest, greatest = 0, -np.inf
    while slots:
        slot, slots = pop(slots)
        depth = bananas.x[slot] * sin + bananas.z[slot] * cos
        farthest, greatest = slot if depth > greatest else farthest, max(depth, greatest)
    return farthest


@loop_kernel
def _project(
    balls: list[Ball],
    centre: tuple[float, float, float],
    axis: tuple[float, float],
    zoom: float,
    size: tuple[int, int],
    discs: np.ndarray,
) -> int:
    """Write the (x, y, radius) in pixels of as many of a part's balls as its size needs, and return how many."""
    (aside, above, depth), (height, width) = centre, size
    gaps, stride, spacing = 1, len(balls) - 1, (balls[-1][0] - balls[0][0]) * zoom
    while stride > 1 and spacing > BALL_SPACING:
        gaps, stride, spacing = 2 * gaps, stride >> 1, spacing / 2
    for disc in range(gaps + 1):
        ball = balls[np.uint64(disc * stride)]
        along, rise, radius = ball[0], ball[1], ball[2]
        distance = depth + along * axis[1]
        scale = 1 / (2 * SPREAD * larger(distance, NEAREST))
        discs[disc, 0] = width * (0.5 + (aside + along * axis[0]) * scale)
        discs[disc, 1] = height * (0.5 - (above + rise) * scale)
        discs[disc, 2] = 0.0 if distance < NEAREST else width * radius * scale
    return gaps + 1


@loop_kernel
def _outline(discs: np.ndarray, count: int, height: int, spans: np.ndarray) -> tuple[float, float]:
    """Write the top and bottom of a part in each column that it covers, and return its left and right edges."""
    width = spans.shape[1]
    left, right = float(width), 0.0
    for disc in range(count):
        x, y, reach = discs[disc, 0], discs[disc, 1], discs[disc, 2]
        start, stop = larger(x - reach, 0.0), smaller(x + reach, width)
        if start >= stop:
            continue
        left, right = smaller(left, start), larger(right, stop)
        for column in range(int(start), math.ceil(stop)):
            offset = (larger(start, column) + smaller(stop, column + 1)) / 2 - x
            half, here = math.sqrt(larger(square(reach) - square(offset), 0.0)) * (height / width), np.uint64(column)
            spans[0, here], spans[1, here] = smaller(spans[0, here], y - half), larger(spans[1, here], y + half)
    return left, right


@loop_kernel
def _paint(planes: np.ndarray, spans: np.ndarray, left: float, right: float, colour: Colour, underside: float) -> None:
    """Fill an outline, lit from above, and leave the spans empty."""
    channels, height, _ = planes.shape
    red_or_grey, green, blue = int(colour[GREY if channels == 1 else 0]), int(colour[1]), int(colour[2])
    for x in range(int(left), math.ceil(right)):
        column = np.uint64(x)
        top, bottom = spans[0, column], spans[1, column]
        spans[0, column], spans[1, column] = np.inf, -np.inf
        start, stop = larger(top, 0.0), smaller(bottom, height)
        if start >= stop:
            continue
        across, slope = (smaller(right, x + 1) - larger(left, x)) * PIXEL, 1 / (bottom - top)
        row, upper, edge = np.uint64(int(start)), start, np.floor(start) + 1
        while upper < stop:
            lower = smaller(stop, edge)
            cover, down = int(across * (lower - upper)), ((upper + lower) / 2 - top) * slope
            light = int(cover * (1 - underside * down * down))
            planes[0, row, column] = _tint(planes[0, row, column], cover, red_or_grey * light)
            if channels > 1:
                planes[1, row, column] = _tint(planes[1, row, column], cover, green * light)
                planes[2, row, column] = _tint(planes[2, row, column], cover, blue * light)
            row, upper, edge = row + np.uint64(1), lower, edge + 1


@loop_kernel
def _tint(under: int, cover: int, paint: int) -> int:
    return (int(under) * (PIXEL - cover) + paint + PIXEL // 2) >> 8
