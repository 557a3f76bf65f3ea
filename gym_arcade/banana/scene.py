"""The full-size picture of a game: the agent's view beside the map. It depends on the game's state alone."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gym_arcade.banana.arena import draw_arena
from gym_arcade.banana.camera import draw_bananas
from gym_arcade.banana.chart import SIZE, draw_map
from gym_arcade.banana.floor import decorate_floor
from gym_arcade.banana.styles import STYLES, V1
from gym_arcade.engine.raster import blit, interleave

INK = (58, 44, 34)
MARGIN, BASELINE = 16, 36


def draw(states: np.ndarray, index: int) -> np.ndarray:
    """On the left, what `BananaPixels-v1` observes, but larger, and with tiles, shadows and the score."""
    game, planes = states[index], np.empty((3, SIZE, SIZE), np.uint8)
    draw_arena(game["agent"], STYLES[V1], planes)
    decorate_floor(game, planes)
    draw_bananas(game, STYLES[V1], planes)
    canvas = np.empty((SIZE, 2 * SIZE, 3), np.uint8)
    interleave(planes, canvas)
    canvas[:, SIZE:] = draw_map(states, index)
    clock = _label(f"{game['status']['steps']} / {game['parameters']['episode_steps']}", 16)
    blit(canvas, _label(f"score {game['status']['score']}", 26), MARGIN, 0)
    blit(canvas, clock, SIZE - MARGIN - clock.shape[1], 0)
    return canvas


@lru_cache(1024)
def _label(text: str, size: int) -> np.ndarray:
    image = Image.new("RGBA", (round(_font(size).getlength(text)), BASELINE + size // 3), (*INK, 0))
    ImageDraw.Draw(image).text((0, BASELINE), text, INK, _font(size), "ls")
    return np.array(image)


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
