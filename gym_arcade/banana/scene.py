"""The full-size picture of a game: the agent's view beside the map. It depends on the game's state alone."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from gym_arcade.banana.arena import draw_arena
from gym_arcade.banana.camera import draw_bananas
from gym_arcade.banana.chart import SIZE, draw_map
from gym_arcade.banana.lens import EYE_HEIGHT, NEAREST, SPREAD
from gym_arcade.banana.rules import EPISODE_STEPS
from gym_arcade.banana.world import BANANA_COUNT, COS, FLOOR, SIN, WALL, World
from gym_arcade.engine.records import fields_of

HORIZON = SIZE // 2
TILE, TILE_CONTRAST, TILE_SHARPNESS, SHADOW_DEPTH = 4.5, 0.035, 1500, 50
INK = (58, 44, 34)

_AROUND = np.linspace(0, 2 * np.pi, 20, endpoint=False)
SHADOW = 0.28 * np.cos(_AROUND) + 1.0j * np.sin(_AROUND)  # as x + iz


def draw(states: np.ndarray, index: int) -> np.ndarray:
    return np.hstack([draw_view(states, index), draw_map(states, index)])


def draw_view(states: np.ndarray, index: int) -> np.ndarray:
    """What `BananaPixels-v0` observes, but larger, and with tiles, shadows and the score."""
    game, planes = fields_of(states, index), np.empty((3, SIZE, SIZE), np.uint8)
    draw_arena(states[index]["agent"], planes)
    planes[:, HORIZON:] = planes[:, HORIZON:] * _tiles(game) * _shadows(game)
    draw_bananas(states[index], planes)
    image = Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
    pen = ImageDraw.Draw(image)
    pen.text((16, 36), f"score {game.status.score}", INK, _font(26), "ls")
    pen.text((SIZE - 16, 36), f"{game.status.steps} / {EPISODE_STEPS}", INK, _font(16), "rs")
    return np.array(image)


def _tiles(game: World) -> np.ndarray:
    """How bright each pixel below the horizon is. A chequered floor shows motion; it fades out before it flickers."""
    agent, slopes = game.agent, (np.arange(SIZE, dtype=np.float32) + 0.5 - HORIZON) * (SPREAD / HORIZON)
    depth = float(agent.y + EYE_HEIGHT - FLOOR) / slopes[HORIZON:, None]
    sin, cos = float(SIN[agent.yaw]), float(COS[agent.yaw])
    x, z = float(agent.x) + depth * (sin + slopes * cos), float(agent.z) + depth * (cos - slopes * sin)
    across, along = (np.clip(np.sin(axis * (np.pi / TILE)) * TILE_SHARPNESS / depth**2, -1, 1) for axis in (x, z))
    return 1 - TILE_CONTRAST * (1 + across * along) * (np.maximum(abs(x), abs(z)) < WALL)


def _shadows(game: World) -> np.ndarray:
    """How much light reaches each pixel below the horizon."""
    agent, bananas = game.agent, game.bananas
    x, z, sin, cos = (
        np.asarray(column)[:BANANA_COUNT, None] for column in (bananas.x, bananas.z, bananas.sin, bananas.cos)
    )
    outlines = x - agent.x + 1j * (z - agent.z) + SHADOW * (cos - 1j * sin)
    outlines *= COS[agent.yaw] + 1j * SIN[agent.yaw]
    outlines = outlines[outlines.imag.min(axis=1) > NEAREST]
    scale = HORIZON / SPREAD / outlines.imag
    image = Image.new("L", (SIZE, HORIZON), 255)
    pen = ImageDraw.Draw(image)
    for outline in np.dstack([HORIZON + outlines.real * scale, (agent.y + EYE_HEIGHT - FLOOR) * scale]):
        pen.polygon(outline.ravel().tolist(), 255 - SHADOW_DEPTH)
    return np.asarray(image.filter(ImageFilter.BoxBlur(1.5)), np.float32) / 255


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
