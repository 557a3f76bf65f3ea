"""The map: the arena from above, +z up, with the seven rays. Points on it are complex numbers, x + iz."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from gym_arcade.banana import rays
from gym_arcade.banana.figure import BALLS, YELLOW
from gym_arcade.banana.world import BANANA_COUNT, COS, SIN, WALL, YELLOW_COUNT, Rules
from gym_arcade.engine.records import fields_of

SIZE, MARGIN = 400, 10
ZOOM = 3  # drawn this much larger, and scaled down
SCALE = ZOOM * (SIZE / 2 - MARGIN) / WALL

BACKDROP, GROUND, GRID, EDGE = (20, 24, 38), (31, 37, 56), (39, 46, 68), (128, 136, 160)
BLUE, WHITE = (104, 132, 255), (255, 255, 255)
RAY_COLOURS = {rays.SEES_YELLOW: YELLOW, rays.SEES_WALL: EDGE, rays.SEES_BLUE: BLUE, rays.SEES_NOTHING: (70, 79, 108)}

# Shapes point along +z. A banana is shown from the side, about as long as the box that the rays hit.
_ALONG, _RISE, _RADIUS = BALLS[::8].T
CRESCENT = 1.5 * np.concatenate([_RISE + 1.3 * _RADIUS + 1j * _ALONG, (_RISE - 1.3 * _RADIUS + 1j * _ALONG)[::-1]])
ARROW = np.array([2.0j, 1.5 - 1.6j, -0.8j, -1.5 - 1.6j])
DOT = 0.6 * np.exp(2j * np.pi * np.arange(12) / 12)


def draw_map(states: np.ndarray, index: int) -> np.ndarray:
    """A new (SIZE, SIZE, 3) picture. Each ray has the colour of what it sees."""
    game, image = fields_of(states, index), _empty_arena().copy()
    agent, bananas, pen = game.agent, game.bananas, ImageDraw.Draw(image)
    here = complex(agent.x, agent.z)
    for seen, end in _ray_ends(states, index):
        pen.line(_pixels(np.array([here, end])), RAY_COLOURS[seen], ZOOM + 1)
        if seen != rays.SEES_NOTHING:
            pen.polygon(_pixels(end + DOT), RAY_COLOURS[seen])
    outlines = (bananas.x + 1j * bananas.z)[:, None] + (bananas.cos - 1j * bananas.sin)[:, None] * CRESCENT
    for slot, outline in enumerate(outlines[:BANANA_COUNT]):
        pen.polygon(_pixels(outline), YELLOW if slot < YELLOW_COUNT else BLUE)
    pen.polygon(_pixels(here + complex(COS[agent.yaw], -SIN[agent.yaw]) * ARROW), WHITE)
    return np.array(image.reduce(ZOOM))


def _ray_ends(states: np.ndarray, index: int) -> list[tuple[int, complex]]:
    """What each ray sees, and where its sphere stops."""
    agent, frame = fields_of(states, index).agent, np.empty(rays.SPACE.shape, np.float32)
    # Casting writes to the game's record, so cast on a copy.
    rays.observe(states[[index]][0], Rules.zeros(1)[0], frame)
    readings = frame[: rays.VELOCITY].reshape(rays.RAYS, rays.RAY_SIZE)
    seen = readings[:, : rays.DISTANCE].argmax(axis=1)
    lengths = rays.RANGE * np.where(seen == rays.SEES_NOTHING, 1, readings[:, rays.DISTANCE])
    directions = (rays.RAY_SIN[agent.yaw] + 1j * rays.RAY_COS[agent.yaw])[: rays.RAYS]
    return list(zip(seen.tolist(), (complex(agent.x, agent.z) + lengths * directions).tolist(), strict=True))


@cache
def _empty_arena() -> Image.Image:
    image = Image.new("RGB", (SIZE * ZOOM, SIZE * ZOOM), BACKDROP)
    pen, corners = ImageDraw.Draw(image), np.array([-1 + 1j, 1 - 1j])
    pen.rectangle(_pixels(WALL * corners), GROUND)
    for place in np.linspace(-WALL, WALL, 12):
        line = place + np.array([-1j, 1j]) * WALL
        pen.line(_pixels(line), GRID, ZOOM)
        pen.line(_pixels(line * 1j), GRID, ZOOM)
    pen.rectangle(_pixels((WALL + 0.6) * corners), None, EDGE, round(0.6 * SCALE))
    return image


def _pixels(points: np.ndarray) -> list[float]:
    return (points.astype(complex).conj() * SCALE + (1 + 1j) * SIZE * ZOOM / 2).view(float).tolist()
