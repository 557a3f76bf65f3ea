"""Small values as arrays, for checkpoints that hold nothing else."""

import json
from typing import Any

import numpy as np

State = dict[str, np.ndarray]


def pack(values: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(bytearray(json.dumps(values, default=np.generic.item).encode()), np.uint8)


def unpack(array: np.ndarray) -> dict[str, Any]:
    return json.loads(array.tobytes())
