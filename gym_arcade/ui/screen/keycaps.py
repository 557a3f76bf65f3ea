"""Keys, drawn as keys."""

from collections.abc import Collection

import numpy as np

from gym_arcade.ui.messages import Hint
from gym_arcade.ui.screen.canvas import Box, Canvas
from gym_arcade.ui.theme import BACKGROUND, FAINT, TEXT, TRACK, YELLOW

ARROWS = {"right": 1, "down": 1j, "left": -1, "up": -1j}
ARROWHEAD = np.array([4.5, -3.5 + 4.5j, -3.5 - 4.5j])
CAPTIONS = {"escape": "Esc", "return": "Enter", "=": "+"}
SIDE, SIZE = 24, 13


def draw_hints(canvas: Canvas, hints: list[Hint], x: float, y: float) -> None:
    for hint in hints:
        x = draw_keys(canvas, hint.keys, x, y) + 3
        canvas.text(hint.meaning, x, y, SIZE, FAINT)
        x += canvas.text_width(hint.meaning, SIZE) + 16


def draw_keys(canvas: Canvas, keys: tuple[str, ...], x: float, y: float, held: Collection[str] = ()) -> float:
    """Returns where they end."""
    for key in keys:
        caption = "" if key in ARROWS else CAPTIONS.get(key, key.title())
        cap = Box(x, y - SIDE / 2, max(SIDE, canvas.text_width(caption, SIZE) + 14), SIDE)
        face, ink = (YELLOW, BACKGROUND) if key in held else (TRACK, TEXT)
        canvas.fill(cap, face, 5)
        if key in ARROWS:
            corners = complex(*cap.centre) + ARROWS[key] * ARROWHEAD
            canvas.polygon(np.column_stack([corners.real, corners.imag]), ink)
        else:
            canvas.text(caption, *cap.centre, SIZE, ink, "center")
        x = cap.right + 4
    return x
