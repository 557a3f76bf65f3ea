"""Drawing into uint8 arrays."""

import numpy as np

from gym_arcade.engine.jit import kernel


@kernel
def luma(colour: tuple[int, int, int]) -> int:
    """The grey of an RGB colour (ITU-R BT.601)."""
    return (299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) // 1000


@kernel
def fill_box(plane: np.ndarray, left: float, top: float, right: float, bottom: float, shade: int) -> None:
    """Paint a box on one channel. A pixel takes the share of the shade that the box covers, so small moves show."""
    height, width = plane.shape
    # In 256ths of a pixel, so that every machine draws the same bytes.
    x0, x1 = int(max(left, 0.0) * 256), int(min(right, width) * 256)
    y0, y1 = int(max(top, 0.0) * 256), int(min(bottom, height) * 256)
    if x0 >= x1 or y0 >= y1:
        return
    first, last = x0 >> 8, (x1 - 1) >> 8
    first_cover, last_cover = _cover(first, x0, x1), _cover(last, x0, x1)
    for y in range(y0 >> 8, ((y1 - 1) >> 8) + 1):
        row, cover = np.uint64(y), _cover(y, y0, y1)
        inner = range(np.uint64(first + 1), np.uint64(last))  # unsigned, to spare the test for a negative index
        if cover == 256:
            for x in inner:
                plane[row, x] = shade
        else:
            for x in inner:
                plane[row, x] = _mix(plane[row, x], shade, cover)
        plane[row, np.uint64(first)] = _mix(plane[row, np.uint64(first)], shade, cover * first_cover >> 8)
        if last > first:
            plane[row, np.uint64(last)] = _mix(plane[row, np.uint64(last)], shade, cover * last_cover >> 8)


@kernel
def blit(canvas: np.ndarray, sprite: np.ndarray, left: int, top: int) -> None:
    """Lay an RGBA sprite over an RGB canvas, cut to its edges."""
    for y in range(max(0, -top), min(sprite.shape[0], canvas.shape[0] - top)):
        source, target = sprite[y], canvas[top + y]
        for x in range(max(0, -left), min(sprite.shape[1], canvas.shape[1] - left)):
            here, there = np.uint64(x), np.uint64(left + x)
            cover = source[here, 3] * 256 // 255
            for channel in range(3):
                target[there, channel] = _mix(target[there, channel], source[here, channel], cover)


@kernel
def _cover(pixel: int, start: int, stop: int) -> int:
    return min(stop, (pixel + 1) << 8) - max(start, pixel << 8)


@kernel
def _mix(under: int, over: int, cover: int) -> int:
    return (under * (256 - cover) + over * cover + 128) >> 8
