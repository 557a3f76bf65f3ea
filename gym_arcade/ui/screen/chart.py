"""The live learning curve."""

import math

import numpy as np

from gym_arcade.runs.report.numbers import brief
from gym_arcade.ui.screen.canvas import Box, Canvas
from gym_arcade.ui.screen.cards import PADDING, draw_blank
from gym_arcade.ui.theme import BLUE, FAINT, GREEN, TRACK, YELLOW

Series = list[tuple[int, float]]


def draw_chart(
    canvas: Canvas, box: Box, training: Series, evaluations: Series, steps: int, solved: float | None
) -> None:
    plot = draw_blank(canvas, "Score against steps", box).inset(36, 10, 12, 22)
    curves = [("evaluations", evaluations, YELLOW), ("training episodes", training, BLUE)]
    x = box.right - PADDING
    for name, _, colour in curves:
        canvas.text(name, x, box.y + 21, 13, FAINT, "midright")
        x -= canvas.text_width(name, 13) + 10
        canvas.dot(x, box.y + 21, 4, colour)
        x -= 22
    scores = [0, solved or 1, *(score for _, score in training + evaluations)]
    across, up = _ticks(0, max(steps, 1000)), _ticks(min(scores), max(scores))

    def placed(points: object) -> np.ndarray:
        shares = (np.array(points) - (0, up[0])) / (across[-1], up[-1] - up[0])
        return shares * (plot.width, -plot.height) + (plot.x, plot.bottom)

    for score in up:
        y = placed((0, score))[1]
        canvas.fill(Box(plot.x, y, plot.width, 1), TRACK)
        canvas.text(brief(score), plot.x - 8, y, 12, FAINT, "midright")
    for step in across:
        canvas.text(brief(step), placed((step, 0))[0], plot.bottom + 14, 12, FAINT, "center")
    if solved is not None:
        y = placed((0, solved))[1]
        for x in np.arange(plot.x, plot.right - 6, 12):
            canvas.fill(Box(x, y, 6, 1.5), GREEN)
        canvas.text("solved", plot.x + 4, y - 10, 12, GREEN)
    for _, series, colour in reversed(curves):
        if len(series) > 1:
            canvas.line(placed(series), colour, 2)
        if series:
            x, y = placed(series[-1])
            canvas.dot(x, y, 4, colour)


def _ticks(low: float, high: float) -> np.ndarray:
    """Up to seven round numbers that span the range."""
    decade = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(step * decade for step in (1, 2, 5, 10) if step * decade * 5 >= high - low)
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
