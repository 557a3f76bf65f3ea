"""Operations that give the same result compiled and under NUMBA_DISABLE_JIT."""

from typing import Any

from numba.cpython.unsafe import numbers

from gym_arcade.engine.jit import INTERPRETED, kernel

trailing_zeros: Any = (lambda bits: f"{bits:b}"[::-1].index("1")) if INTERPRETED else numbers.trailing_zeros


@kernel
def square(value: float) -> float:
    """Python's `** 2` can be off in the last digit."""
    return value * value


@kernel
def larger(first: float, second: float) -> float:
    """One instruction, where `max` takes several to allow for NaN."""
    return float(first) if first > second else float(second)


@kernel
def smaller(first: float, second: float) -> float:
    return float(first) if first < second else float(second)
