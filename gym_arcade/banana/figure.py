"""How a banana looks: a row of balls along a curve, within the half-sizes of Unity's mesh, 0.25 × 1.12 × 0.38."""

import numpy as np

YELLOW, BLUE, BROWN = (255, 208, 20), (46, 40, 189), (92, 62, 30)
HALF_SPAN = 1.12
BODY_BALLS, TIP_BALLS = 129, 17  # one more than a power of two, so that every second or fourth still reaches both ends


def _balls(first: float, last: float, count: int, radii: list[float]) -> np.ndarray:
    """Rows of (distance along the banana, height, radius), for a stretch of a curve that runs from -1 to 1."""
    place = np.linspace(first, last, count)
    radius = np.interp(place, np.linspace(first, last, len(radii)), radii)
    return np.column_stack([1.06 * place, 0.47 * place**2 - 0.15, radius])


_BODY_RADII = [0.055, 0.095, 0.155, 0.19, 0.21, 0.222, 0.228, 0.23, 0.228, 0.222, 0.212, 0.197, 0.175, 0.135, 0.06]
STEM, BODY, NUB = range(3)
BALLS = np.concatenate(
    [
        _balls(-1.0, -0.89, TIP_BALLS, [0.058, 0.048, 0.052]),
        _balls(-0.87, 0.93, BODY_BALLS, _BODY_RADII),
        _balls(0.945, 0.96, TIP_BALLS, [0.052, 0.045]),
    ]
)
PART_STARTS = (0, TIP_BALLS, TIP_BALLS + BODY_BALLS, len(BALLS))
