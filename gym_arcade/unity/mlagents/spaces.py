"""An ML-Agents behavior's sensors and actuators as Gymnasium spaces."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Space

from gym_arcade.errors import InvalidInput
from gym_arcade.unity.mlagents.connection import has_channels_first

Action = tuple[np.ndarray, np.ndarray]  # continuous, discrete


class Sensors:
    """Flat sensors are joined into one vector, and images put channels first. Several parts make a dictionary."""

    def __init__(self, specs: Sequence[Any], pictures: Sequence[bool]) -> None:
        self._specs, self._pictures = specs, pictures
        flat, tables, images = ([i for i, spec in enumerate(specs) if len(spec.shape) == rank] for rank in (1, 2, 3))
        self._parts = {"vector": flat} if flat else {}
        self._parts |= {f"table_{number}": [i] for number, i in enumerate(tables)}
        self._parts |= {f"image_{number}": [i] for number, i in enumerate(images)}
        self._zeros = [np.zeros((1, *spec.shape), np.float32) for spec in specs]
        blank = self.blank()
        self.space: Space = Dict({key: _box(blank[key]) for key in blank}) if isinstance(blank, dict) else _box(blank)

    def blank(self) -> Any:
        return self.read(self._zeros, 0)

    def read(self, batches: Sequence[np.ndarray], row: int) -> Any:
        """One agent's observation, in new arrays."""
        parts = {
            key: np.concatenate([self._arranged(i, batches[i][row]) for i in sensors])
            for key, sensors in self._parts.items()
        }
        return parts.popitem()[1] if len(parts) == 1 else parts

    def _arranged(self, index: int, values: np.ndarray) -> np.ndarray:
        spec = self._specs[index]
        if self._pictures[index]:
            return np.rint(values.transpose(2, 0, 1) * 255).astype(np.uint8, order="C")
        if values.ndim == 3 and not has_channels_first(spec.shape, spec.dimension_property):
            return np.ascontiguousarray(values.transpose(2, 0, 1))
        return values


class Actuators:
    """Continuous actions are a Box, discrete ones a Discrete or MultiDiscrete, and both together a dictionary."""

    def __init__(self, spec: Any) -> None:
        self._size, self._branches = spec.continuous_size, np.array(spec.discrete_branches, np.int64)
        parts: dict[str, Space] = {}
        if self._size:
            parts["continuous"] = Box(-1, 1, (self._size,), np.float32)
        if self._branches.size:
            one_branch = self._branches.size == 1
            parts["discrete"] = Discrete(self._branches[0]) if one_branch else MultiDiscrete(self._branches)
        self._keys = list(parts)
        self.space: Space = parts[self._keys[0]] if len(parts) == 1 else Dict(parts)
        self.zero: Action = np.zeros(self._size, np.float32), np.zeros(self._branches.size, np.int32)

    def clean(self, actions: Any, *batch: int) -> list[Action]:
        """One action, or a batch of them, as the player takes them. Continuous values are clipped."""
        if len(self._keys) == 1:
            actions = {self._keys[0]: actions}
        elif not isinstance(actions, Mapping) or actions.keys() != set(self._keys):
            raise InvalidInput(f"an action must be a dictionary with the keys {self._keys}, not {actions!r}")
        continuous = _numbers("continuous", actions, batch, self._size)
        discrete = _numbers("discrete", actions, batch, self._branches.size)
        if np.any((discrete < 0) | (discrete >= self._branches) | (discrete % 1 != 0)):
            highest = ", ".join(map(str, self._branches - 1))
            raise InvalidInput(f"discrete actions must be whole numbers from 0 to {highest}, not {discrete.tolist()}")
        return list(zip(continuous.clip(-1, 1).astype(np.float32), discrete.astype(np.int32), strict=True))

    def allowed(self, forbidden: Sequence[np.ndarray] | None = None, row: int = 0) -> dict[str, np.ndarray]:
        """The info that says which discrete actions an agent may take, its branches end to end."""
        if not self._branches.size:
            return {}
        if forbidden is None:
            return {"action_mask": np.ones(self._branches.sum(), np.int8)}
        return {"action_mask": np.concatenate([~branch[row] for branch in forbidden]).astype(np.int8)}


def _box(sample: np.ndarray) -> Box:
    if sample.dtype == np.uint8:
        return Box(0, 255, sample.shape, np.uint8)
    return Box(-np.inf, np.inf, sample.shape, np.float32)


def _numbers(kind: str, actions: Mapping[str, Any], batch: tuple[int, ...], size: int) -> np.ndarray:
    """One row for each agent. A single number need not be in a list."""
    try:
        array = np.asarray(actions.get(kind, np.zeros((*batch, 0))))
    except ValueError:
        array = np.array(None)
    shapes = [(*batch, size), batch] if size == 1 else [(*batch, size)]
    if array.dtype.kind not in "biuf" or array.shape not in shapes or not np.isfinite(array).all():
        shown = " ".join(repr(actions[kind]).split())
        raise InvalidInput(f"{kind} actions must be finite numbers of shape {shapes[0]}, not {shown}")
    return array.reshape(batch[0] if batch else 1, size).astype(np.float64)
