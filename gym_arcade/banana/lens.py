"""The agent's camera: level, one unit above its centre, and 40° wide and high at any resolution."""

import inspect

import numpy as np

from gym_arcade.engine.raster import luma

EYE_HEIGHT, NEAREST = 1.0, 0.3
SPREAD = 0.36397  # tan 20°: half the view's width and height, one unit away
PIXEL = 256  # shares of a pixel are whole 256ths
GREY = 3


def shades(*colours: tuple[int, int, int]) -> np.ndarray:
    """A row for each colour: its red, green, blue and grey."""
    return np.array([(*colour, inspect.unwrap(luma)(colour)) for colour in colours])
