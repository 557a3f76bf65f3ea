"""The mistakes in data.json and metadata.json that stable-retro accepts in silence, each named by file and key."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from gym_arcade.errors import InvalidInput

TYPE = re.compile(r"(?:[<>=]|<>|><|>=|<=)[iudn][1-8]|\|[iudn]1")
GBA_SAVE_RAM = range(0x0E000000, 0x10000000)

Faults = Iterator[str]


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        more = f" (and {len(found) - 1} more, which `gym-arcade retro check` lists)" if found[1:] else ""
        raise InvalidInput(found[0] + more)


def data_faults(data: dict[str, Any]) -> Faults:
    if not isinstance(data.get("info"), dict):
        yield 'data.json: info: the variables belong in an object called "info"'
        return
    for name, variable in data["info"].items():
        key = f"data.json: info.{name}"
        yield from object_faults(key, variable, ("address", "type", "mask"))
        if isinstance(variable, dict):
            if not is_whole(variable.get("address"), 0):
                yield f"{key}.address: must be a whole number, with no quotes or point, not {variable.get('address')!r}"
            if not TYPE.fullmatch(str(variable.get("type"))):
                yield f"{key}.type: must be byte order, kind and size, such as |u1, <i2 or >u4"
            if not is_whole(variable.get("mask", 0), -(2**63)):
                yield f"{key}.mask: must be a whole number, with no quotes or point, not {variable['mask']!r}"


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
    for key in ("default_state", "game_code", "original_rom_name"):
        if not isinstance(metadata.get(key, ""), str):
            yield f"metadata.json: {key}: must be a name, in quotes"
    if not isinstance(metadata.get("unverified_releases", {}), dict):
        yield "metadata.json: unverified_releases: must be an object, with a name for each SHA-1"
    if "default_state" not in metadata:
        for key in difflib.get_close_matches("default_state", metadata, cutoff=0.85):
            yield f"metadata.json: {key}: did you mean 'default_state'?"
    bosses = metadata.get("bosses", {})
    if not isinstance(bosses, dict) or not all(
        isinstance(boss, dict) and isinstance(boss.get("state"), str) and is_whole(boss.get("update"), 1)
        for boss in bosses.values()
    ):
        yield "metadata.json: bosses: each boss needs a state's name and an update function's address"


def object_faults(key: str, value: Any, allowed: Collection[str]) -> Faults:
    if not isinstance(value, dict):
        yield f"{key}: must be an object, in braces"
        return
    for name in value:
        yield from choice_faults(f"{key}.{name}", name, allowed)


def choice_faults(key: str, value: Any, choices: Collection[str]) -> Faults:
    if not isinstance(value, str) or value not in choices:
        yield f"{key}: {value!r} is unknown; {suggestion(str(value), choices)}"


def suggestion(word: str, choices: Collection[str]) -> str:
    if similar := difflib.get_close_matches(word, choices, n=1):
        return f"did you mean {similar[0]!r}?"
    return f"choose from {', '.join(choices)}" if choices else "add it with `gym-arcade retro search`"


def is_whole(value: Any, least: int) -> bool:
    return type(value) is int and least <= value < 2**64
