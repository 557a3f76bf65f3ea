"""The sprites, drawn by code at several times their size and scaled down. Each is a shared RGBA array."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gym_arcade.flappy.palette import BACKDROPS, BEAK, BIRDS, GRASS, INK, PIPES, PLAIN, SOIL, Colour
from gym_arcade.flappy.rules import PIPE_HEIGHT, PIPE_WIDTH

ZOOM = 4
BIRD_CANVAS = 48
GROUND_PERIOD = 24
WHITE = (255, 255, 255)


class _Sketch:
    """A transparent canvas that takes coordinates in final pixels."""

    def __init__(self, width: int, height: int, zoom: int = ZOOM) -> None:
        self.zoom = zoom
        self.image = Image.new("RGBA", (width * zoom, height * zoom))
        self.pen = ImageDraw.Draw(self.image)

    def oval(self, box: tuple[float, ...], fill: Colour, line: float = 0) -> None:
        self.pen.ellipse(self._zoomed(box), fill, INK if line else None, round(line * self.zoom))

    def box(self, box: tuple[float, ...], fill: Colour | None, line: float = 0, radius: float = 0) -> None:
        left, top, right, bottom = self._zoomed(box)
        outline = INK if line else None
        self.pen.rounded_rectangle(
            (left, top, right - 1, bottom - 1), radius * self.zoom, fill, outline, round(line * self.zoom)
        )

    def shape(self, points: tuple[float, ...], fill: Colour, line: float = 0) -> None:
        self.pen.polygon(self._zoomed(points), fill, INK if line else None, round(line * self.zoom))

    def finish(self, rotation: float = 0) -> np.ndarray:
        return np.array(self.image.rotate(rotation, Image.Resampling.BILINEAR).reduce(self.zoom))

    def _zoomed(self, coordinates: tuple[float, ...]) -> list[float]:
        return [value * self.zoom for value in coordinates]


def _toward(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


@cache
def bird(colour: str, rotation: int, wing: int, dazed: bool) -> np.ndarray:
    """A round finch, centred on its canvas. `wing` is -1 (raised), 0 or 1."""
    body, sketch = BIRDS[colour], _Sketch(BIRD_CANVAS, BIRD_CANVAS)
    dark = _toward(body, (150, 60, 30), 0.35)
    sketch.shape((14, 22, 4, 15, 7, 23, 4, 28, 14, 29), dark, 1.2)
    sketch.shape((21, 14, 19, 7, 24, 10, 26, 6, 29, 14), dark, 1.2)
    sketch.oval((9, 11.5, 38, 36.5), body, 1.4)
    sketch.oval((18, 25, 34, 34.3), _toward(body, WHITE, 0.65))
    sketch.shape((34.5, 20, 44.5, 24.5, 34.5, 28.5), BEAK, 1.2)
    if dazed:
        sketch.box((27, 19.5, 33.5, 21.3), INK, radius=0.8)
    else:
        sketch.oval((27.5, 16.5, 33, 23), INK)
        sketch.oval((30, 17.6, 32, 19.8), WHITE)
    sketch.shape((24, 21.5, 17, 20 + 2 * wing, 9, 23 + 10 * wing, 17, 29 + 2 * wing, 23.5, 28), dark, 1.2)
    return sketch.finish(rotation)


@cache
def pipe(colour: str, hanging: bool) -> np.ndarray:
    """A pipe that stands on the ground, or one that hangs from the sky."""
    metal, sketch = PIPES[colour], _Sketch(PIPE_WIDTH, PIPE_HEIGHT)
    for left, top, right, bottom in ((2, 16, PIPE_WIDTH - 2, PIPE_HEIGHT), (0, 0, PIPE_WIDTH, 20)):
        for x in range(left + 1, right - 1):
            light = float(np.cos(((x - left) / (right - left) - 0.3) * 3.2))
            sketch.box((x, top + 1, x + 1, bottom), _toward(_toward(metal, INK, 0.28), WHITE, 0.2 * light + 0.12))
        sketch.box((left, top, right, bottom), None, 1.5, 3)
    for y in range(84, PIPE_HEIGHT - 20, 64):
        sketch.box((3.5, y, PIPE_WIDTH - 3.5, y + 1.5), _toward(metal, INK, 0.55))
    for x in (9, 20, 31, 42):
        sketch.oval((x - 1.2, 8.5, x + 2.2, 11.9), _toward(metal, INK, 0.6))
    return sketch.finish()[:: -1 if hanging else 1].copy()


@lru_cache(8)
def ground(width: int, height: int) -> np.ndarray:
    """An RGB strip that repeats every `GROUND_PERIOD` pixels, and is that much wider than the screen."""
    sketch = _Sketch(GROUND_PERIOD, height)
    sketch.box((0, 0, GROUND_PERIOD, height), SOIL)
    for x in (0, 12):
        sketch.oval((x - 1, 7, x + 13, 20), _toward(SOIL, INK, 0.25))
    for x in (0, 12):
        sketch.oval((x - 1, 4, x + 13, 17), GRASS)
    sketch.box((0, 0, GROUND_PERIOD, 10), GRASS)
    sketch.box((0, 0, GROUND_PERIOD, 1.5), INK)
    sketch.box((0, 1.5, GROUND_PERIOD, 4), _toward(GRASS, WHITE, 0.35))
    for row, y in enumerate(range(34, height, 22)):
        x = 3 + 11 * (row % 2)
        sketch.oval((x, y, x + 6, y + 3), _toward(SOIL, INK, 0.12))
    return np.tile(sketch.finish()[..., :3], (1, width // GROUND_PERIOD + 2, 1))


@lru_cache(8)
def backdrop(name: str | None, width: int, height: int) -> np.ndarray:
    """The RGB sky and hills, down to the ground."""
    if name is None:
        return np.full((height, width, 3), PLAIN, np.uint8)
    colours, sketch, random = BACKDROPS[name], _Sketch(width, height, zoom=2), np.random.default_rng(3)
    for y in range(0, height, 6):
        sketch.box((0, y, width, y + 6), _toward(colours.zenith, colours.horizon, y / height))
    for x, y, size in random.uniform((0, 0, 0.8), (width, height * 0.65, 2), (colours.stars, 3)).tolist():
        sketch.oval((x, y, x + size, y + size), colours.orb)
    sketch.oval((width * 0.74, 48, width * 0.74 + 44, 92), colours.orb)
    for x, y in np.multiply([(0.06, 0.24), (0.58, 0.42), (0.24, 0.6)], (width, height)).tolist():
        for left, top, right in ((0, 10, 74), (12, 0, 40), (30, -8, 62)):
            sketch.box((x + left, y + top, x + right, y + 26), colours.cloud, 0, 15)
    for colour, rise, length in ((colours.far_hills, 84, 47), (colours.near_hills, 42, 31)):
        xs = np.arange(-2, width + 3, 2)
        ridge = height - rise + 14 * np.sin(xs / length + rise) + 6 * np.sin(xs / (0.43 * length))
        sketch.shape((*np.column_stack([xs, ridge]).ravel().tolist(), width, height, 0, height), colour)
    return sketch.finish()[..., :3].copy()


@cache
def digit(character: str) -> np.ndarray:
    sketch, font = _Sketch(30, 44), ImageFont.load_default(38 * ZOOM)
    for colour, weight in ((INK, 3.2), (WHITE, 1.0)):
        sketch.pen.text((15 * ZOOM, 22 * ZOOM), character, colour, font, "mm", stroke_width=int(weight * ZOOM))
    return sketch.finish()
