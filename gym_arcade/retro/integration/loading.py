"""An integration's files, read and found sound, in a form that can be sent to another process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gym_arcade.retro.consoles import GBA, button_names, console_of
from gym_arcade.retro.integration import Integration
from gym_arcade.retro.integration.bosses import Boss, find_boss
from gym_arcade.retro.integration.reading import LARGEST_TEXT, NameOrPath, read_file
from gym_arcade.retro.integration.roms import rom_faults
from gym_arcade.retro.integration.scenario import scenario_faults
from gym_arcade.retro.integration.states import check_gba_state, read_state
from gym_arcade.retro.integration.validation import Faults, data_faults, refuse


@dataclass(frozen=True)
class LoadedGame:
    name: str
    rom: Path
    state_name: str
    state: bytes | None
    """None starts from power-on."""
    boss: Boss | None
    data: dict[str, Any]
    scenario: dict[str, Any]
    scripts: tuple[tuple[str, bytes], ...]
    """The names and sources of the Lua files that the scenario lists, in order."""
    is_stock: bool
    untrusted: tuple[str, ...]
    """The user's own files among those that the core runs."""


def load_game(integration: Integration, state: NameOrPath | None = None) -> LoadedGame:
    """The integration from `state`, or else from its default state."""
    rom = integration.rom()
    refuse(fault for fault in file_faults(integration) if not is_excused(fault, integration))
    metadata, data, scenario = integration.metadata(), integration.json("data.json"), integration.json("scenario.json")
    lua = list(filter(None, map(integration.find, scenario.get("scripts", []))))
    state = integration.default_state() if state is None else state
    path = None if state is None else integration.state(state)
    content, boss = read_state(path) if path else None, None
    if path and content and metadata.get("bosses") and console_of(rom) == GBA:
        check_gba_state(content, path.name)
        boss = find_boss(content, path.name, metadata["bosses"])
    return LoadedGame(
        name=integration.name,
        rom=rom,
        state_name=path.stem if path else "PowerOn",
        state=content,
        boss=boss,
        data=boss.placed_in(data) if boss else data,
        scenario=scenario,
        scripts=tuple((script.name, read_file(script, LARGEST_TEXT)) for script in lua),
        is_stock=integration.is_stock("data.json"),
        untrusted=integration.untrusted(path, *lua),
    )


def is_excused(fault: str, integration: Integration) -> bool:
    """Some of stable-retro's own integrations have faults, or charge for a rise on purpose, and must still run."""
    file = fault.partition(":")[0]
    return file in ("data.json", "scenario.json") and integration.is_stock(file)


def file_faults(integration: Integration) -> Faults:
    """Everything wrong that can be told without running the game."""
    data, scenario = integration.json("data.json"), integration.json("scenario.json")
    yield from rom_faults(integration)
    yield from data_faults(data)
    if isinstance(data.get("info"), dict):
        yield from scenario_faults(scenario, data["info"], button_names(console_of(integration.rom())))
    if isinstance(scripts := scenario.get("scripts"), list):
        for name in scripts:
            if not integration.find(str(name)):
                yield f"scenario.json: scripts: there is no file {name!r} in the integration's folder"
