"""Drawing in design units, which scale with the window. Text is set anew for each size, so it stays sharp."""

import io
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageFont

from gym_arcade.engine.window import load_pygame
from gym_arcade.traits import Colour
from gym_arcade.ui.theme import BACKGROUND, TEXT

pygame = load_pygame()
OVERSAMPLING = 3
CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2)
PIXEL_ART = 256  # pictures no taller than this keep their hard edges


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, left: float, top: float, right: float, bottom: float) -> "Box":
        return Box(self.x + left, self.y + top, self.width - left - right, self.height - top - bottom)

    def fitting(self, width: float, height: float) -> "Box":
        """The largest box of that shape in the middle of this one."""
        scale = min(self.width / width, self.height / height)
        x, y = self.centre
        return Box(x - width * scale / 2, y - height * scale / 2, width * scale, height * scale)

    def columns(self, weights: list[float], gap: float) -> list["Box"]:
        return [self._replace(x=x, width=width) for x, width in _split(self.x, self.width, weights, gap)]

    def rows(self, weights: list[float], gap: float) -> list["Box"]:
        return [self._replace(y=y, height=height) for y, height in _split(self.y, self.height, weights, gap)]


def _split(start: float, length: float, weights: list[float], gap: float) -> list[tuple[float, float]]:
    sizes = [(length - gap * (len(weights) - 1)) * weight / sum(weights) for weight in weights]
    return [(start + sum(sizes[:index]) + gap * index, size) for index, size in enumerate(sizes)]


class Canvas:
    """A page of the design's size, as large as fits in the middle of the surface."""

    def __init__(self, surface: Any, page: Box) -> None:
        self.surface = surface
        self._area = Box(0, 0, *surface.get_size()).fitting(page.width, page.height)
        self._unit = self._area.width / page.width

    def rect(self, box: Box) -> Any:
        (left, top), (right, bottom) = self._pixel(box.x, box.y), self._pixel(box.right, box.bottom)
        return pygame.Rect(left, top, right - left, bottom - top)

    def clear(self, box: Box) -> None:
        self.surface.fill(BACKGROUND, self.rect(box))

    def fill(self, box: Box, colour: Colour, radius: float = 0) -> None:
        pygame.draw.rect(self.surface, colour, self.rect(box), border_radius=round(radius * self._unit))

    def text(self, text: str, x: float, y: float, size: float, colour: Colour = TEXT, anchor: str = "midleft") -> None:
        image = _set(text, self._font_size(size), colour)
        self.surface.blit(image, image.get_rect(**{anchor: self._pixel(x, y)}))

    def text_width(self, text: str, size: float) -> float:
        return _set(text, self._font_size(size), TEXT).get_width() / self._unit

    def line(self, points: Any, colour: Colour, width: float = 1) -> None:
        """pygame smooths only hairlines, so a wider line is several of them."""
        pixels, reach = self._pixels(points), max(width * self._unit - 1, 0) / 2
        shifts = np.linspace(-reach, reach, int(np.ceil(3 * reach)) + 1).tolist()
        for shift in {pair for step in shifts for pair in ((step, 0), (0, step))}:
            pygame.draw.aalines(self.surface, colour, False, (pixels + shift).tolist())

    def polygon(self, points: Any, colour: Colour) -> None:
        pixels = self._pixels(points)
        pygame.draw.polygon(self.surface, colour, pixels.round().tolist())
        pygame.draw.aalines(self.surface, colour, True, pixels.tolist())

    def dot(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.polygon((radius - 0.5) * CIRCLE + (x, y), colour)

    def picture(self, frame: np.ndarray, box: Box) -> None:
        """Draw an RGB frame as large as fits."""
        size = frame.shape[1::-1]
        target = self.rect(box.fitting(*size))
        image = pygame.image.frombuffer(np.ascontiguousarray(frame), size, "RGB").convert(32)
        blocky = size[1] <= PIXEL_ART and target.height >= 2 * size[1]
        scale = pygame.transform.scale if blocky else pygame.transform.smoothscale
        self.surface.blit(scale(image, target.size), target)

    def _font_size(self, size: float) -> int:
        return max(4, round(size * self._unit))

    def _pixel(self, x: float, y: float) -> tuple[int, int]:
        return round(self._area.x + x * self._unit), round(self._area.y + y * self._unit)

    def _pixels(self, points: Any) -> np.ndarray:
        return np.asarray(points) * self._unit + (self._area.x, self._area.y)


@lru_cache(512)
def _set(text: str, size: int, colour: Colour) -> Any:
    """Set large and scaled down, because letters that snap to whole pixels are unevenly spaced."""
    large = _font(OVERSAMPLING * size).render(text or " ", True, colour)
    return pygame.transform.smoothscale(large, [max(1, side // OVERSAMPLING) for side in large.get_size()])


@lru_cache(32)
def _font(size: int) -> Any:
    """The typeface that the games use, which comes with Pillow."""
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # fonts die with pygame
    typeface: Any = ImageFont.load_default(size)
    return pygame.font.Font(io.BytesIO(typeface.font_bytes), size)
