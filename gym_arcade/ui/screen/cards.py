"""The cards beside the picture."""

from typing import Any

import numpy as np

from gym_arcade.ui.messages import Bars, Card, Controls, Figures, Frames, Rays
from gym_arcade.ui.screen.canvas import Box, Canvas
from gym_arcade.ui.screen.keycaps import draw_keys
from gym_arcade.ui.theme import CARD, FAINT, TEXT, TRACK

GAP, PADDING, HEADING, RADIUS = 12, 16, 38, 10
ROW = 32


def draw_column(canvas: Canvas, cards: list[Card], box: Box) -> None:
    heights = [HEADING + PADDING + _natural_height(card) for card in cards]
    for card, place in zip(cards, box.rows(heights, GAP), strict=True):
        _draw(canvas, card, place)


def draw_row(canvas: Canvas, cards: list[Card], box: Box) -> None:
    widths = [0.5 if isinstance(card, Figures) else 1.0 for card in cards]
    for card, place in zip(cards, box.columns(widths, GAP), strict=True):
        _draw(canvas, card, place)


def draw_blank(canvas: Canvas, title: str, box: Box) -> Box:
    """An empty card. Returns the room inside it."""
    canvas.fill(box, CARD, RADIUS)
    canvas.text(title, box.x + PADDING, box.y + 21, 13, FAINT)
    return box.inset(PADDING, HEADING, PADDING, PADDING - 4)


def _natural_height(card: Card) -> float:
    if isinstance(card, Bars):
        return 26 * len(card.bars)
    if isinstance(card, Controls):
        return ROW * -(-len(card.hints) // 2)
    return 56 if isinstance(card, Figures) else 190


def _draw(canvas: Canvas, card: Card, box: Box) -> None:
    painters: Any = {Figures: _figures, Bars: _bars, Frames: _frames, Rays: _rays, Controls: _controls}
    painters[type(card)](canvas, card, draw_blank(canvas, card.title, box))


def _rows(box: Box, count: int, tallest: float = ROW) -> list[Box]:
    spare = max(0, box.height - tallest * count) / 2
    return box.inset(0, spare, 0, spare).rows([1] * count, 0)


def _figures(canvas: Canvas, card: Figures, box: Box) -> None:
    count = len(card.figures)
    places = box.columns([1] * count, 0) if box.width > 1.5 * box.height else _rows(box, count, 70)
    for figure, place in zip(card.figures, places, strict=True):
        x, y = place.centre
        size = min(32, 0.52 * place.height, 1.5 * place.width / len(figure.text))
        canvas.text(figure.text, x, y - 10, size, figure.colour, "center")
        canvas.text(figure.label, x, y + size / 2 + 2, 13, FAINT, "center")


def _bars(canvas: Canvas, card: Bars, box: Box) -> None:
    indent = min(box.width / 2, max(canvas.text_width(bar.label, 14) for bar in card.bars) + 14)
    for bar, row in zip(card.bars, _rows(box, len(card.bars)), strict=True):
        y, size, thickness = row.centre[1], min(14, 0.85 * row.height), min(12, 0.55 * row.height)
        canvas.text(bar.label, row.x, y, size)
        canvas.text(bar.text, row.right, y, size, FAINT, "midright")
        track = Box(row.x + indent, y - thickness / 2, row.width - indent - 58, thickness)
        canvas.fill(track, TRACK, 3)
        start, end = sorted((bar.start * (track.width - 2), bar.end * (track.width - 2)))
        canvas.fill(track._replace(x=track.x + start, width=end - start + 2), bar.colour, 3)


def _frames(canvas: Canvas, card: Frames, box: Box) -> None:
    count, (height, width) = len(card.frames), card.frames[0].shape[:2]

    def zoom(columns: int) -> float:
        return min(box.width / columns / width, box.height / -(-count // columns) / height)

    columns = max(range(1, count + 1), key=zoom)
    rows = -(-count // columns)
    grid = box.fitting(width * columns, height * rows).rows([1] * rows, 4)
    for frame, place in zip(card.frames, (p for row in grid for p in row.columns([1] * columns, 4)), strict=False):
        canvas.picture(frame, place)


def _rays(canvas: Canvas, card: Rays, box: Box) -> None:
    """Rays fan out over less than a whole circle, so the drawing is fitted to where they can reach."""
    tips = np.exp(1j * np.angle(card.ends))
    bounds = np.concatenate([[0], tips])
    area = box.inset(6, 4, 6, 6).fitting(np.ptp(bounds.real), np.ptp(bounds.imag))
    scale = area.width / np.ptp(bounds.real)
    origin = np.array([area.x - bounds.real.min() * scale, area.y + bounds.imag.max() * scale])
    reaches, ends = (origin + scale * np.column_stack([points.real, -points.imag]) for points in (tips, card.ends))
    if len(ends) > 32:
        canvas.polygon([origin, *reaches], TRACK)
        canvas.polygon([origin, *ends], card.colours[0])
    else:
        for reach, end, colour in zip(reaches, ends, card.colours, strict=True):
            canvas.line([origin, reach], TRACK)
            canvas.line([origin, end], colour, 2)
            canvas.dot(end[0], end[1], 4, colour)
    canvas.dot(origin[0], origin[1], 4, TEXT)


def _controls(canvas: Canvas, card: Controls, box: Box) -> None:
    places = [place for row in _rows(box, -(-len(card.hints) // 2)) for place in row.columns([1, 1], 0)]
    for hint, place in zip(card.hints, places, strict=False):
        x = draw_keys(canvas, hint.keys, place.x, place.centre[1], card.held)
        canvas.text(hint.meaning, x + 5, place.centre[1], 14)
