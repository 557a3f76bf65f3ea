"""Checks on what users pass in. Each returns the clean value, or raises an error that says what would do."""

import operator
import reprlib
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from gym_arcade.engine.machine import total_memory
from gym_arcade.errors import InvalidInput, UnknownKeyword

Option = TypeVar("Option")

RENDER_MODES = ["human", "rgb_array"]
MAX_ENVS = 2**20
MAX_FRAME_STACK = 64
MAX_FRAME_SKIP = 1000
MAX_SCREEN_SIDE = 4096
MAX_OBSERVATION_BYTES = 256 * 2**20
MAX_BATCH_BYTES = 4 * 2**30


def whole(name: str, value: Any, lowest: int = 1, highest: float = 2**62) -> int:
    """A whole number within bounds."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not lowest <= value <= highest:
        span = f"of at least {lowest}" if highest >= 2**62 else f"from {lowest} to {highest:,}"
        raise InvalidInput(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def positive(name: str, value: Any, highest: float = np.inf) -> float:
    """A number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= highest:
        limit = f" and at most {highest:g}" if highest < np.inf else ""
        raise InvalidInput(f"{name} must be a number above 0{limit}, not {value!r}")
    return float(value)


def number(name: str, value: Any, lowest: float, highest: float) -> float:
    """A number within bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < lowest or not value <= highest:
        raise InvalidInput(f"{name} must be a number from {lowest:,.10g} to {highest:,.10g}, not {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """True or False. The string "False" is neither."""
    return bool(choice(name, value, (True, False)))


def choice(name: str, value: Any, options: Collection[Option]) -> Option:
    """One of the options."""
    if isinstance(value, np.ndarray) or value not in list(options):
        raise InvalidInput(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def seed(value: Any) -> int:
    return whole("seed", value, 0, np.inf)


def seeds(value: Any, count: int) -> Sequence[int | None] | None:
    """A seed for each of `count` games, or None. One seed gives game i the seed `value + i`."""
    if value is None:
        return None
    if np.ndim(value) == 0:
        return range(seed(value), int(value) + count)
    return [None if one is None else seed(one) for one in one_each("seed", value, count)]


def reset_mask(options: dict[str, Any] | None, count: int) -> np.ndarray:
    """Which of `count` games a reset is for, as a new array."""
    mask = np.array(options["reset_mask"]) if options and "reset_mask" in options else np.ones(count, bool)
    if mask.shape != (count,) or mask.dtype != bool:
        raise InvalidInput(f"reset_mask must be {count} booleans, not {mask.dtype} of shape {mask.shape}")
    return mask


def keywords(given: Collection[str], known: Collection[str]) -> None:
    if unknown := {*given} - {*known}:
        # These are Python's own words, which TorchRL looks for.
        raise UnknownKeyword(f"unexpected keyword argument {min(unknown)!r}; choose from {', '.join(known)}")


def options(given: Any, known: Collection[str]) -> dict[str, Any]:
    """A reset's options, less a vector environment's `reset_mask`."""
    if not isinstance(given, Mapping):
        raise InvalidInput(f"options must be a dict, not {given!r}")
    if unknown := given.keys() - {*known, "reset_mask"}:
        raise InvalidInput(f"there is no reset option {unknown.pop()!r}; choose from {', '.join(known) or 'none'}")
    return {name: value for name, value in given.items() if name in known}


def one_each(name: str, values: Any, count: int) -> Any:
    if len(values) != count:
        raise InvalidInput(f"give one {name}, or one for each of the {count} games, not {len(values)}")
    return values


def max_episode_steps(value: Any) -> int:
    """As for `gymnasium.make`, None and -1 mean no limit."""
    return 2**62 if value is None or value == -1 else whole("max_episode_steps", value)


def render_mode(value: Any) -> str | None:
    return choice("render_mode", value, (None, *RENDER_MODES))


def frame_stack(value: Any) -> int:
    return whole("frame_stack", value, 1, MAX_FRAME_STACK)


def frame_skip(value: Any) -> int:
    return whole("frame_skip", value, 1, MAX_FRAME_SKIP)


def screen_size(value: Any, smallest: int = 8) -> tuple[int, int]:
    """Two sides, in pixels."""
    if not isinstance(value, tuple | list | np.ndarray) or np.shape(value) != (2,):
        raise InvalidInput(f"screen_size must be two whole numbers, such as (84, 84), not {value!r}")
    first, second = (whole("each side of screen_size", side, smallest, MAX_SCREEN_SIDE) for side in value)
    return first, second


def observation_bytes(size: int) -> None:
    """One observation's space takes four times its memory, and is built before any batch."""
    at_most("one observation", size, MAX_OBSERVATION_BYTES, "use a smaller screen_size or frame_stack")


def batch_bytes(what: str, size: int) -> None:
    """A loop holds three batches: the last, the next, and the frames that they are stacked from."""
    at_most(what, size, min(MAX_BATCH_BYTES, total_memory() // 3), "use fewer games or smaller observations")


def at_most(what: str, size: int, limit: int, cure: str) -> None:
    """Sizes are in bytes."""
    if size > limit:
        raise InvalidInput(
            f"{what} would take {size / 2**20:,.0f} MiB, and the limit is {limit // 2**20:,} MiB; {cure}"
        )


def action(value: Any, count: int) -> int:
    """One of `count` actions, from any single number that equals one."""
    try:
        number = operator.index(value)
    except TypeError:
        array = np.asarray(value)
        number = array.item() if array.size == 1 and array.dtype.kind in "biuf" else -1
    if not (0 <= number < count and number == int(number)):
        raise InvalidInput(f"an action must be a whole number from 0 to {count - 1}, not {value!r}")
    return int(number)


def actions(values: Any, count: int, ignored: np.ndarray) -> np.ndarray:
    """One of `count` actions for each game, as a new int64 array. Games that `ignored` marks may be given anything."""
    try:
        array = np.asarray(values)
    except ValueError:  # ragged
        array = np.empty(0)
    if array.shape == ignored.shape and array.dtype.kind in "biu":
        clean = array.astype(np.int64)
        # Read as unsigned, a negative action is the largest, so one pass finds both faults.
        if 0 <= clean[clean.view(np.uint64).argmax()] < count:
            return clean
    # Anything else goes game by game, as it would through a SyncVectorEnv.
    if not np.iterable(values) or len(each := list(values)) != len(ignored):
        raise InvalidInput(f"give {len(ignored)} actions, one for each game, not {reprlib.repr(values)}")
    clean = np.zeros(len(each), np.int64)
    for game in np.flatnonzero(~ignored):
        try:
            clean[game] = action(each[game], count)
        except InvalidInput as error:
            raise InvalidInput(f"actions[{game}] is wrong: {error}") from None
    return clean
