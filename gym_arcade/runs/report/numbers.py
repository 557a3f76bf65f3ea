"""Numbers as people read them, and how sure a mean is."""

from collections.abc import Sequence

import numpy as np


def brief(value: float) -> str:
    """1500000 is 1.5M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def margin(values: Sequence[float]) -> float:
    """Half the width of Student's 95% interval for the mean of two or more values."""
    freedom = len(values) - 1
    # With t = √freedom × tan(angle), the density is a power of the cosine, on a finite range.
    edges = np.linspace(0, np.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    t = np.sqrt(freedom) * np.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))
    return float(t * np.std(values, ddof=1) / np.sqrt(len(values)))
