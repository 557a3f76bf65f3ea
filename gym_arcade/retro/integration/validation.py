"""The mistakes in data.json and metadata.json that stable-retro accepts in silence, each named by file and key."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import GBA_SAVE_RAM

Faults = Iterator[str]


class Rule(NamedTuple):
    wanted: str
    accepts: Callable[[Any], Any]


def whole(lowest: int, limit: int = 2**64) -> Rule:
    return Rule("a whole number, with no quotes or point", lambda value: type(value) is int and lowest <= value < limit)


def text(wanted: str, pattern: str = ".*") -> Rule:
    return Rule(wanted, lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.DOTALL))


ANYTHING, INTEGER, NAME = Rule("anything", lambda _: True), whole(-(2**63)), text("a name, in quotes")
TYPE = text("byte order, kind and size, such as |u1, <i2 or >u4", r"([<>=]|<>|><|>=|<=)[iudn][1-8]|\|[iudn]1")
VARIABLE = {"address": whole(0), "type": TYPE, "mask": INTEGER}
BOSS = {"state": NAME, "update": whole(1), str: ANYTHING}
REQUIRED = ("address", "type", "state", "update")  # wherever a schema has a rule for one of these keys
METADATA: dict[Any, Any] = {"unverified_releases": {str: ANYTHING}, "bosses": {str: BOSS}, str: ANYTHING}
METADATA |= dict.fromkeys(("default_state", "game_code", "original_rom_name"), NAME)


def schema_faults(key: str, value: Any, schema: Any) -> Faults:
    """A schema is a `Rule`, a tuple of choices, a list of one schema, or a dict of them, where `str` is any key."""
    if isinstance(schema, Rule):
        if not schema.accepts(value):
            yield f"{key}: must be {schema.wanted}"
    elif isinstance(schema, tuple):
        if value not in schema:
            yield _unknown(key, value, schema)
    elif not isinstance(value, type(schema)):
        yield f"{key}: must be {'an object, in braces' if isinstance(schema, dict) else 'a list, in square brackets'}"
    elif isinstance(schema, list):
        for index, item in enumerate(value):
            yield from schema_faults(f"{key}.{index}" if isinstance(item, dict) else key, item, schema[0])
    else:
        required = {name: None for name in REQUIRED if isinstance(schema.get(name), Rule)}
        for name, item in (required | value).items():
            part, where = schema.get(name, schema.get(str)), f"{key}.{name}" if key else name
            yield from [_unknown(where, name, schema)] if part is None else schema_faults(where, item, part)


def _unknown(key: str, value: Any, choices: Collection[str]) -> str:
    cure = f"choose from {', '.join(choices)}" if choices else "add it to data.json with `gym-arcade retro search`"
    if similar := difflib.get_close_matches(str(value), choices, n=1):
        cure = f"did you mean {similar[0]!r}?"
    return f"{key}: {value!r} is unknown; {cure}"


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        more = f" (and {len(found) - 1} more, which `gym-arcade retro check` lists)" if found[1:] else ""
        raise InvalidInput(found[0] + more)


def data_faults(data: dict[str, Any]) -> Faults:
    return schema_faults("data.json: info", data.get("info"), {str: VARIABLE})


def address_faults(data: dict[str, Any], regions: Sequence[range]) -> Faults:
    """For variables that are well formed, given the console's memory."""
    for name, variable in data["info"].items():
        first = variable["address"]
        key, last = f"data.json: info.{name}.address", first + int(variable["type"][-1]) - 1
        if not any(first in region and last in region for region in regions):
            spans = ", ".join(f"{region.start} to {region.stop - 1}" for region in regions[:2])
            yield f"{key}: {first} is not in the console's memory; addresses are absolute and decimal, as in {spans}"
        elif first in GBA_SAVE_RAM:
            yield f"{key}: {first} is in save RAM, which start states do not hold; find the game's working copy"


def metadata_faults(metadata: dict[str, Any]) -> Faults:
    yield from (f"metadata.json: {fault}" for fault in schema_faults("", metadata, METADATA))
    if "default_state" not in metadata:
        for key in difflib.get_close_matches("default_state", metadata, cutoff=0.85):
            yield f"metadata.json: {key}: did you mean 'default_state'?"
