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
            cover = int(source[here, 3]) * 256 // 255
            for channel in range(3):
                target[there, channel] = _mix(target[there, channel], source[here, channel], cover)


@kernel
def stroke(canvas: np.ndarray, chains: np.ndarray, radii: np.ndarray, colour: tuple[int, int, int]) -> None:
    """Draw smooth, round-ended lines on an RGB canvas, through each row of points x + iy. Each link has a radius."""
    height, width, _ = canvas.shape
    for chain in chains:
        for link, radius in enumerate(radii):
            start, end, reach = chain[link], chain[link + 1], radius + 1
            run, (top, bottom) = end - start, (min(start.imag, end.imag), max(start.imag, end.imag))
            length = max(run.real**2 + run.imag**2, 1e-9)
            for y in range(max(int(top - reach), 0), min(int(bottom + reach) + 1, height)):
                # Only the stretch of the line that comes near this row.
                above, below = y - reach - start.imag, y + 1 + reach - start.imag
                first, last = (above / run.imag, below / run.imag) if run.imag else (0.0, 1.0)
                one, other = (start + run * _share(first)).real, (start + run * _share(last)).real
                for x in range(max(int(min(one, other) - reach), 0), min(int(max(one, other) + reach) + 1, width)):
                    offset = complex(x + 0.5, y + 0.5) - start
                    gap = offset - run * _share((offset * run.conjugate()).real / length)
                    cover = int(256 * _share(radius + 0.5 - np.sqrt(gap.real**2 + gap.imag**2)))
                    for channel in range(3):
                        canvas[y, x, channel] = _mix(canvas[y, x, channel], colour[channel], cover)


@kernel
def interleave(planes: np.ndarray, canvas: np.ndarray) -> None:
    """Copy three planes into the top left of an RGB canvas."""
    for y in range(planes.shape[1]):
        row, red, green, blue = canvas[y].reshape(-1), planes[0, y], planes[1, y], planes[2, y]
        for x in range(len(red)):
            row[3 * x], row[3 * x + 1], row[3 * x + 2] = red[x], green[x], blue[x]


@kernel
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def _cover(pixel: int, start: int, stop: int) -> int:
    return min(stop, (pixel + 1) << 8) - max(start, pixel << 8)


@kernel
def _mix(under: int, over: int, cover: int) -> int:
    return (int(under) * (256 - cover) + int(over) * cover + 128) >> 8
