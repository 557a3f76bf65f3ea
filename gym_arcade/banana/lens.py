"""The agent's camera: level, one unit above its centre, and 40° wide and high at any resolution."""

from gym_arcade.engine.jit import kernel
from gym_arcade.engine.raster import luma

EYE_HEIGHT, NEAREST = 1.0, 0.3
SPREAD = 0.36397  # tan 20°: half the view's width and height, one unit away
PIXEL = 256  # shares of a pixel are whole 256ths


@kernel
def shade(colour: tuple[int, int, int], channels: int, channel: int) -> int:
    """A colour's value in one channel of a grey or RGB picture."""
    return luma(colour) if channels == 1 else colour[channel]
