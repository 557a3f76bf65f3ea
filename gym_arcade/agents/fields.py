"""Frozen dataclasses that check their own fields, whether those come from code, a command line or a stored file."""

import re
import sys
from dataclasses import dataclass, fields
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from gym_arcade.errors import InvalidInput

MAX_ITEMS = 256

_hints: Any = cache(get_type_hints)


class Within(NamedTuple):
    low: float
    high: float


Count = Annotated[int, Within(1, 10**15)]
Tally = Annotated[int, Within(0, 10**15)]
Amount = Annotated[float, Within(0, 10**15)]
Share = Annotated[float, Within(0, 1)]
Size = Annotated[int, Within(1, 2**20)]
Widths = tuple[Annotated[int, Within(1, 8192)], ...]


@dataclass(frozen=True)
class Checked:
    def __post_init__(self) -> None:
        hints = _hints(type(self), include_extras=True)
        for field in fields(self):
            value = getattr(self, field.name)
            value = tuple(value) if isinstance(value, list) else value
            if not _fits(value, hints[field.name]):
                raise InvalidInput(f"{field.name} must be {_described(hints[field.name])}, not {value!r:.80}")
            object.__setattr__(self, field.name, value)


def _fits(value: Any, hint: Any) -> bool:
    kind, parts = get_origin(hint), get_args(hint)
    if kind is Annotated:
        limits = [part for part in parts[1:] if isinstance(part, Within)]
        return _fits(value, parts[0]) and all(low <= value <= high for low, high in limits)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Literal:
        return value in parts
    if kind is tuple:
        return isinstance(value, tuple) and len(value) <= MAX_ITEMS and all(_fits(item, parts[0]) for item in value)
    if hint is str:  # Half of a surrogate pair cannot be printed or saved.
        return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)
    if hint is float:
        return (type(value) is int or isinstance(value, float)) and abs(value) <= sys.float_info.max
    return type(value) is int if hint is int else isinstance(value, kind or hint)


def _described(hint: Any) -> str:
    kind, parts = get_origin(hint), get_args(hint)
    if kind is Annotated:
        limits = [part for part in parts[1:] if isinstance(part, Within)]
        return _described(parts[0]) + "".join(f" from {low:,} to {high:,}" for low, high in limits)
    if kind in (Union, UnionType, Literal):
        return " or ".join(repr(part) if kind is Literal else _described(part) for part in parts)
    if kind is tuple:
        return f"a list, each item {_described(parts[0])}"
    words = {int: "a whole number", float: "a number", bool: "True or False", str: "text", type(None): "None"}
    return words.get(hint) or f"a {(kind or hint).__name__}"
