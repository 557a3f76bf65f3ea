"""State as named arrays, which is all that a run folder stores."""

import json
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


def as_array(value: Any) -> np.ndarray:
    """A JSON value as bytes, to be stored among arrays."""
    return np.frombuffer(bytearray(json.dumps(value, default=np.generic.item).encode()), np.uint8)


def from_array(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def restore_counters(owner: object, types: dict[str, type], stored: dict[str, Any]) -> None:
    """Set each named attribute to its stored value."""
    for name, kind in types.items():
        if not 0 <= stored[name] < 2**62:
            raise ValueError(f"{name} cannot be {stored[name]}")
        setattr(owner, name, kind(stored[name]))


def require_like(expected: Arrays, stored: Arrays) -> None:
    """Compiled code checks no bounds, and copying an array would quietly cast or stretch it."""
    for name, array in expected.items():
        if (stored[name].dtype, stored[name].shape) != (array.dtype, array.shape):
            found, wanted = (f"{one.dtype}{list(one.shape)}" for one in (stored[name], array))
            raise ValueError(f"{name} is {found}, but the run's settings make it {wanted}")


def all_finite(array: np.ndarray) -> bool:
    """With no copy of the array, which may fill most of the memory."""
    return array.dtype.kind != "f" or bool(np.isfinite([array.min(initial=0), array.max(initial=0)]).all())


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `prefixed`, leaving out the other arrays."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
