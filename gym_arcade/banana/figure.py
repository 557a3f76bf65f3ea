"""How a banana looks: a row of balls along a curve. Each is (distance along the banana, height, radius)."""

import numpy as np

HALF_SPAN = 1.12  # of Unity's mesh
BODY_BALLS, TIP_BALLS = 129, 17  # one more than a power of two, so that every second or fourth still reaches both ends
STEM, BODY, NUB = range(3)
PART_STARTS = (0, TIP_BALLS, TIP_BALLS + BODY_BALLS, BODY_BALLS + 2 * TIP_BALLS)
_STRETCHES = (-1.0, -0.89, TIP_BALLS), (-0.87, 0.93, BODY_BALLS), (0.945, 0.96, TIP_BALLS)


def _crescent(half_length: float, bend: float, middle: float, *radii: list[float]) -> np.ndarray:
    """The balls of the stem, the body and the nub, whose radii are spread evenly along each."""
    parts = []
    for (first, last, count), samples in zip(_STRETCHES, radii, strict=True):
        place = np.linspace(first, last, count)
        radius = np.interp(place, np.linspace(first, last, len(samples)), samples)
        parts.append(np.column_stack([half_length * place, bend * place**2 + middle, radius]))
    return np.concatenate(parts)


_SLIM_BODY = [0.055, 0.095, 0.155, 0.19, 0.21, 0.222, 0.228, 0.23, 0.228, 0.222, 0.212, 0.197, 0.175, 0.135, 0.06]
_PLUMP_BODY = [0.11, 0.175, 0.215, 0.24, 0.25, 0.25, 0.25, 0.25, 0.25, 0.24, 0.215, 0.175, 0.11]
SLIM = _crescent(1.06, 0.47, -0.15, [0.058, 0.048, 0.052], _SLIM_BODY, [0.052, 0.045])
PLUMP = _crescent(1.04, 0.41, -0.324, [0.08, 0.1], _PLUMP_BODY, [0.09, 0.08])  # Unity's sizes; it rests on the floor
