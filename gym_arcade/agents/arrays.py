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


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `prefixed`, leaving out the other arrays."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
