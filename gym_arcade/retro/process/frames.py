"""From a console's screen to an observation's frame."""

import numpy as np
from numpy.typing import NDArray

from gym_arcade.engine.jit import kernel

Frame = NDArray[np.uint8]
# The weights of Gymnasium's GrayscaleObservation, in 65536ths.
RED, GREEN, BLUE = 13926, 46885, 4725


def write_grey(screen: Frame, frame: Frame) -> None:
    """Fill `frame` with the screen in grey. Some consoles change resolution in play, so any frame may need a resize."""
    grey = frame if frame.shape == screen.shape[:2] else np.empty(screen.shape[:2], np.uint8)
    _to_grey(screen.ravel(), grey.ravel())
    if grey is not frame:
        _resize(grey, frame)


@kernel
def _to_grey(rgb: Frame, grey: Frame) -> None:
    for pixel in range(len(grey)):
        grey[pixel] = (RED * rgb[3 * pixel] + GREEN * rgb[3 * pixel + 1] + BLUE * rgb[3 * pixel + 2]) >> 16


@kernel
def _resize(source: Frame, target: Frame) -> None:
    """Each target pixel is the mean of its block of source pixels, so nothing is cropped or skipped."""
    (height, width), (rows, columns) = source.shape, target.shape
    lefts = (np.arange(columns + 1) * width // columns).astype(np.uint32)
    sums = np.empty(width, np.uint32)
    for row in range(rows):
        top = row * height // rows
        bottom = max((row + 1) * height // rows, top + 1)
        sums[:] = 0
        for y in range(top, bottom):
            for x in range(width):
                sums[x] += source[y, x]
        for column in range(columns):
            left = lefts[column]
            right = max(lefts[column + 1], np.uint32(left + 1))
            total = 0
            for x in range(left, right):
                total += sums[x]
            target[row, column] = np.uint32(total) // np.uint32((bottom - top) * (right - left))
