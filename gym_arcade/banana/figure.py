"""How a banana looks: a row of balls along a curve, which fills the mesh's half-sizes of 0.25, 1.12 and 0.38."""

import numpy as np

BODY_BALLS, TIP_BALLS = 65, 17  # one more than a power of two, so that every second or fourth still reaches both ends


def _balls(first: float, last: float, count: int, radii: tuple[float, ...]) -> np.ndarray:
    """Rows of (distance along the banana, height, radius), for a stretch of a curve that runs from -1 to 1."""
    place = np.linspace(first, last, count)
    radius = np.interp(place, np.linspace(first, last, len(radii)), radii)
    return np.column_stack([1.05 * place, 0.44 * place**2 - 0.13, radius])


STEM, BODY, NUB = range(3)
BALLS = np.concatenate(
    [
        _balls(-1.0, -0.86, TIP_BALLS, (0.07, 0.055, 0.06)),
        _balls(-0.86, 0.92, BODY_BALLS, (0.07, 0.15, 0.2, 0.228, 0.243, 0.25, 0.25, 0.245, 0.233, 0.21, 0.17, 0.09)),
        _balls(0.97, 1.0, TIP_BALLS, (0.055, 0.045)),
    ]
)
PART_STARTS = (0, TIP_BALLS, TIP_BALLS + BODY_BALLS, len(BALLS))
HALF_SPAN = 1.12

YELLOW, BLUE, BROWN = (255, 208, 20), (46, 40, 189), (92, 62, 30)
