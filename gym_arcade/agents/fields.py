"""A setting is one typed field of a frozen dataclass. Its check, option, help and stored form follow from that."""

from dataclasses import dataclass, fields, is_dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from gym_arcade.errors import InvalidInput

LARGEST = 10**15

Count = Annotated[int, Meta(ge=1, le=LARGEST)]
Tally = Annotated[int, Meta(ge=0, le=LARGEST)]
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[int, Meta(ge=1, le=2**20)]
Width = Annotated[int, Meta(ge=1, le=8192)]
Widths = Annotated[tuple[Width, ...], Meta(max_length=256)]
Text = Annotated[str, Meta(pattern="^[^\ud800-\udfff]*$")]  # Half of a surrogate pair cannot be printed or saved.


class Role(Enum):
    """Marks a field, as in `Annotated[int, Role.LIMIT]`, that two runs need not agree on to be the same run."""

    LIMIT = auto()
    """It ends a run, and a resume may change it."""
    LOCAL = auto()
    """It says where or how a run is carried out, and not what is learned."""
    FROM_GAME = auto()
    """None leaves it to the game's traits. A run stores what they said."""


@cache
def hints_of(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in fields(cls)}


def checked(name: str, value: Any, hint: Any) -> Any:
    """The value as that type: a list becomes a tuple, and a NumPy number a plain one."""
    if is_dataclass(hint):  # msgspec would refuse a subclass, and build the base class from a dictionary
        if isinstance(value, hint):  # type: ignore[arg-type]
            return value
        raise InvalidInput(f"{name} must be a {hint.__name__}, not {value!r:.80}")  # type: ignore[union-attr]
    try:
        return msgspec.convert(_plain(value), hint)
    except msgspec.ValidationError as error:
        reason = f"expected one of {get_args(hint)}" if get_origin(hint) is Literal else str(error)
        raise InvalidInput(f"{name} cannot be {value!r:.80}: {reason.replace('Expected', 'expected')}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Fraction):
        return float(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


@dataclass(frozen=True)
class Checked:
    """Checks its own fields, whether they come from code, a command line or a stored file."""

    def __post_init__(self) -> None:
        for name, hint in hints_of(type(self)).items():  # type: ignore[arg-type]
            object.__setattr__(self, name, checked(name, getattr(self, name), hint))

    def names_with(self, role: Enum) -> set[str]:
        """The fields that have this role, with dotted names for those of a field's own fields."""
        names = set()
        for name, hint in hints_of(type(self)).items():  # type: ignore[arg-type]
            if role in getattr(hint, "__metadata__", ()):
                names.add(name)
            if isinstance(part := getattr(self, name), Checked):
                names |= {f"{name}.{inner}" for inner in part.names_with(role)}
        return names
