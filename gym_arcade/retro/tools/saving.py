"""Keeping start states, in the user's data folder or the user's own integration."""

import gzip
import re
from pathlib import Path
from typing import NamedTuple

from gym_arcade.errors import InvalidInput
from gym_arcade.files import write_bytes, write_json
from gym_arcade.retro.integration import Integration
from gym_arcade.retro.integration.bosses import find_boss
from gym_arcade.retro.integration.validation import data_faults, refuse


class Stored(NamedTuple):
    path: Path
    remark: str = ""
    verb: str = "Saved"

    def __str__(self) -> str:
        return f"{self.verb} {self.path}" + (self.remark and f" ({self.remark})")


class NameTaken(InvalidInput):
    """Saving would replace a different file."""


def check_state_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .,()'+-]{0,99}", name):
        raise InvalidInput(f"a state's name takes letters, digits, spaces and -_.,()'+ but not {name!r}; pass --name")
    return name.removesuffix(".state")


def check_name_is_free(integration: Integration, name: str) -> None:
    for file in (f"{name}.state", f"{name}.json"):
        if taken := integration.find(file):
            raise NameTaken(f"{taken} already exists; choose another --name, or pass --force to replace it")


def store_state(
    integration: Integration, state: bytes, source: str, name: str | None, fallback: str, *, force: bool
) -> Stored:
    """Save a state as `name`, or else under its boss's name, or else as `fallback`."""
    metadata, folder = integration.metadata(), integration.folders[0]
    boss = find_boss(state, source, metadata["bosses"]) if metadata.get("bosses") else None
    name = check_state_name(name or (metadata["bosses"][boss.name]["state"] if boss else fallback))
    if boss and name.lower() in ("data", "scenario", "metadata"):
        raise InvalidInput(f"{name}.json is one of the integration's own files; choose another --name")
    packed, present = gzip.compress(state, mtime=0), integration.find(f"{name}.state")
    if not (force or (present and present.read_bytes() == packed)):
        check_name_is_free(integration, name)
    remark = ""
    if boss:
        # Stock stable-retro cannot look for the slot, but takes this file as `info=`.
        refuse(data_faults(data := integration.json("data.json")))
        write_json(folder / f"{name}.json", boss.placed_in(data))
        remark = f"{boss.name} in slot {boss.slot}, with {boss.hp} HP"
    write_bytes(folder / f"{name}.state", packed)
    if not integration.default_state():
        write_json(folder / "metadata.json", metadata | {"default_state": name})
        remark = remark or "now the default state"
    return Stored(folder / f"{name}.state", remark)
