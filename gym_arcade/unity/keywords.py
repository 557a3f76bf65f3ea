"""Checks on the keywords and seeds that both kinds of player take."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput

DEFAULT_TIMEOUT = 30.0
MAX_PLAYERS = 256


def positive(name: str, value: Any, highest: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= highest:
        limit = f" and at most {highest:g}" if highest < math.inf else ""
        raise InvalidInput(f"{name} must be a number above 0{limit}, not {value!r}")
    return float(value)


def refuse_unknown(keywords: dict[str, Any], taker: Callable[..., Any]) -> None:
    parameters = inspect.signature(taker).parameters.values()
    checks.keywords(keywords, [given.name for given in parameters if given.kind != given.VAR_KEYWORD])


def player_seed(seed: int | None) -> int:
    """An int32. A seed that fits goes as it is. Others are hashed, well clear of the small ones that people type."""
    if seed is not None and seed < 2**31:
        return seed
    return int(np.random.default_rng(seed).integers(2**30, 2**31))
