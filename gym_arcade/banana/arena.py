"""The sky, the walls and the floor, as the agent's camera sees them."""

import math

import numpy as np

from gym_arcade.banana.lens import EYE_HEIGHT, GREY, PIXEL, SPREAD, shades
from gym_arcade.banana.world import COS, FLOOR, SIN, WALL, WALL_TOP, Agent
from gym_arcade.engine.jit import kernel

SKY, GROUND = shades((214, 185, 149), (255, 255, 255))
LIT_WALL, SHADED_WALL = shades((189, 189, 192), (170, 170, 173))  # they differ so that corners show

# What is known of the wall in each column: the rows of its two edges, and how much of those pixels it leaves bare.
TOP, BOTTOM, SKY_SHARE, GROUND_SHARE, SHADED, SHADE = range(6)


@kernel
def draw_arena(agent: Agent, planes: np.ndarray) -> None:
    """Paint all of a (channels, height, width) array."""
    channels, height, width = planes.shape
    wall, pixels = np.empty((SHADE + 1, width), np.int16), planes.reshape(channels, height * width)
    first, last = _find_wall(agent, height, wall)
    for channel in range(channels):
        band = GREY if channels == 1 else channel
        sky, ground, lit, shaded = SKY[band], GROUND[band], LIT_WALL[band], SHADED_WALL[band]
        for x in range(width):
            wall[SHADE, x] = shaded if wall[SHADED, x] else lit
        pixels[channel, : first * width].fill(sky)
        pixels[channel, (last + 1) * width :].fill(ground)
        # Narrow types and no branches, so that the processor paints many pixels at once.
        for y in range(np.uint64(first), np.uint64(last + 1)):
            for x in range(width):
                value = np.uint8(wall[SHADE, x])
                value = np.uint8(sky) if np.int16(y) < wall[TOP, x] else value
                planes[channel, y, x] = np.uint8(ground) if np.int16(y) > wall[BOTTOM, x] else value
        for x in range(width):
            planes[channel, np.uint16(wall[TOP, x]), x] += (sky - wall[SHADE, x]) * wall[SKY_SHARE, x] // PIXEL
            planes[channel, np.uint16(wall[BOTTOM, x]), x] += (ground - wall[SHADE, x]) * wall[GROUND_SHARE, x] // PIXEL


@kernel
def _find_wall(agent: Agent, height: int, wall: np.ndarray) -> tuple[int, int]:
    """Fill in each column, and return the first and last rows that hold any wall."""
    width, sin, cos, eye = wall.shape[1], SIN[agent.yaw], COS[agent.yaw], agent.y + EYE_HEIGHT
    agent_x, agent_z = agent.x, agent.z
    for x in range(width):
        aside = ((2 * x + 1) / width - 1) * SPREAD
        along_x, along_z = sin + aside * cos, cos - aside * sin
        nearness_x = along_x / (math.copysign(WALL, along_x) - agent_x)
        nearness_z = along_z / (math.copysign(WALL, along_z) - agent_z)
        scale = height / (2 * SPREAD) * max(nearness_x, nearness_z)
        top = np.int32(max(height / 2 - (WALL_TOP - eye) * scale, 0.0) * PIXEL)
        bottom = np.int32(min(height / 2 + (eye - FLOOR) * scale, height) * PIXEL) - 1
        wall[TOP, x], wall[SKY_SHARE, x] = top // PIXEL, top % PIXEL
        wall[BOTTOM, x], wall[GROUND_SHARE, x] = bottom // PIXEL, PIXEL - 1 - bottom % PIXEL
        wall[SHADED, x] = nearness_x > nearness_z
    first, last = height, 0
    for x in range(width):
        first, last = min(first, int(wall[TOP, x])), max(last, int(wall[BOTTOM, x]))
    return first, last
