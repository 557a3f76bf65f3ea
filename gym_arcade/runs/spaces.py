"""An agent's spaces as JSON, so that it loads without its environment."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from gym_arcade.agents.learner import Spaces
from gym_arcade.errors import InvalidInput

MAX_SIZE = 2**28


def spaces_to_json(spaces: Spaces) -> dict[str, Any]:
    return {name: _to_json(space) for name, space in spaces._asdict().items()}


def spaces_from_json(stored: dict[str, Any]) -> Spaces:
    return Spaces(_from_json(stored["observation"]), _from_json(stored["action"]))


def require_same(trained: Spaces, offered: Spaces, env_id: str) -> None:
    for name, wanted, found in zip(Spaces._fields, trained, offered, strict=True):
        if wanted != found:
            other = "are " + _described(found) if _described(found) != _described(wanted) else "have other bounds"
            raise InvalidInput(
                f"this agent's {name}s are {_described(wanted)}, but those of {env_id} {other}; "
                "use the environment and keywords that it was trained with"
            )


def _described(space: Space) -> str:
    if isinstance(space, Box):
        return f"{space.shape} {space.dtype} from {space.low.min():g} to {space.high.max():g}"
    return str(space)


def _to_json(space: Space) -> dict[str, Any]:
    if isinstance(space, Discrete) and space.start == 0:
        return {"type": "Discrete", "n": int(space.n)}
    if isinstance(space, MultiDiscrete):
        return {"type": "MultiDiscrete", "nvec": space.nvec.tolist()}
    if isinstance(space, Box) and space.low.size <= MAX_SIZE:
        bounds = {"low": _bound(space.low), "high": _bound(space.high)}
        return {"type": "Box", "shape": space.shape, "dtype": str(space.dtype), **bounds}
    raise InvalidInput(f"a run cannot store the space {space}; flatten or shrink it with a wrapper")


def _bound(bound: np.ndarray) -> list[float | str]:
    """One value if all are equal. JSON has no infinity, so that is text."""
    values = bound.ravel()[: 1 if (bound == bound.flat[0]).all() else None].tolist()
    return [value if math.isfinite(value) else str(value) for value in values]


def _from_json(stored: dict[str, Any]) -> Space:
    kind = stored["type"]
    sizes: Any = {"Discrete": [stored.get("n")], "MultiDiscrete": stored.get("nvec"), "Box": stored.get("shape")}[kind]
    if not all(type(size) is int and 0 < size <= MAX_SIZE for size in sizes):
        raise ValueError(f"a {kind} cannot have the sizes {sizes}")
    if kind != "Box":
        return Discrete(stored["n"]) if kind == "Discrete" else MultiDiscrete(sizes)
    if math.prod(sizes) > MAX_SIZE:
        raise ValueError(f"a Box of shape {sizes} is too large")
    if not np.issubdtype(stored["dtype"], np.number) and stored["dtype"] != "bool":
        raise ValueError(f"a Box cannot hold {stored['dtype']}")
    if not {len(stored["low"]), len(stored["high"])} <= {1, math.prod(sizes)}:
        raise ValueError(f"the bounds of a Box do not fit its shape, {sizes}")
    low, high = (np.resize(np.array(stored[name], stored["dtype"]), sizes) for name in ("low", "high"))
    return Box(low, high, dtype=low.dtype.type)
