"""The memory of a batch of observations: its limit, its space, and its arrays."""

import copy
import math
import weakref
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space

from gym_arcade.engine import checks

RECYCLED_FROM = 2**20  # bytes; the allocator recycles smaller arrays by itself
SPARES = 2  # a loop holds one batch while it asks for the next


def batched(space: Box, count: int) -> Box:
    """Gymnasium's `batch_space`, but with bounds that are views. Copies would take four times the memory of a batch."""
    checks.batch_bytes("one batch of observations", count * space.low.nbytes)
    batch, shape = copy.copy(space), (count, *space.shape)
    Space.__init__(batch, shape, space.dtype, copy.deepcopy(space.np_random))
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batch, bound, np.broadcast_to(getattr(space, bound), shape))
    return batch


class FreshArrays:
    """`np.empty` for one shape. A large array reuses the memory of one that nobody holds any more.

    New memory has to be mapped and zeroed by the system, which takes longer than drawing a game into it.
    """

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._spares: list[np.ndarray] = []

    def new(self) -> np.ndarray:
        if self._bytes < RECYCLED_FROM:
            return np.empty(self._shape, self._dtype)
        memory = self._spares.pop() if self._spares else np.empty(self._bytes, np.uint8)
        # The memoryview stops NumPy from tracing views back to `memory`, so each of them keeps `lent` alive.
        lent = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(lent, _take_back, weakref.ref(self), memory)
        return lent.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return FreshArrays, (self._shape, self._dtype)


def _take_back(lender: "weakref.ref[FreshArrays]", memory: np.ndarray) -> None:
    if (arrays := lender()) and len(arrays._spares) < SPARES:
        arrays._spares.append(memory)
