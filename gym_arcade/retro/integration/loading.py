"""A task: an integration's files, read and found sound, in a form that can be sent to another process."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import GBA, button_names, console_of
from gym_arcade.retro.integration import Integration, NameOrPath
from gym_arcade.retro.integration.bosses import Boss, find_boss
from gym_arcade.retro.integration.reading import LARGEST_TEXT, read_file
from gym_arcade.retro.integration.roms import LARGEST_ROM, Rom, mismatch
from gym_arcade.retro.integration.scenario import scenario_faults
from gym_arcade.retro.integration.states import check_gba_state, read_state
from gym_arcade.retro.integration.validation import Faults, data_faults, refuse


@dataclass(frozen=True)
class LoadedGame:
    game: str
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

    def with_script(self, source: str) -> "LoadedGame":
        return replace(self, scripts=(*self.scripts, ("the keywords", source.encode())))


def load_game(integration: Integration, state: NameOrPath | None = None) -> LoadedGame:
    """The integration from `state`, or else from its default state."""
    rom = integration.rom()
    refuse(fault for fault in file_faults(integration) if not is_excused(fault, integration))
    metadata, data, scenario = integration.metadata(), integration.json("data.json"), integration.json("scenario.json")
    lua = list(filter(None, map(integration.find, scenario.get("scripts", []))))
    path = integration.state(state) if (state := state or default_state(integration)) else None
    content, boss = read_state(path) if path else None, None
    if path and content and metadata.get("bosses") and console_of(rom) == GBA:
        check_gba_state(content, path.name)
        boss = find_boss(content, path.name, metadata["bosses"])
    return LoadedGame(
        game=integration.name,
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


def default_state(integration: Integration) -> str | None:
    metadata = integration.metadata()
    by_players = metadata.get("default_player_state")
    return str(by_players[0]) if by_players and isinstance(by_players, list) else metadata.get("default_state")


def is_excused(fault: str, integration: Integration) -> bool:
    """Some of stable-retro's own integrations have faults, or charge for a rise on purpose, and must still run."""
    file = fault.partition(":")[0]
    return file in ("data.json", "scenario.json") and integration.is_stock(file)


def file_faults(integration: Integration) -> Faults:
    """Everything wrong that can be told without running the game."""
    documents = []
    for file in ("data.json", "scenario.json"):
        try:
            documents.append(integration.json(file))
        except InvalidInput as error:
            yield str(error)
    if len(documents) < 2:
        return
    data, scenario = documents
    path = integration.rom()
    yield from rom_faults(integration)
    yield from data_faults(data)
    if isinstance(data.get("info"), dict):
        yield from scenario_faults(scenario, data["info"], button_names(console_of(path)))
    if isinstance(scripts := scenario.get("scripts"), list):
        for name in scripts:
            if not integration.find(str(name)):
                yield f"scenario.json: scripts: there is no file {name!r} in the integration's folder"


def rom_faults(integration: Integration) -> Faults:
    path, hashes = integration.rom(), integration.hashes()
    # Disc images are too large to hash at every start.
    if hashes and path.stat().st_size <= LARGEST_ROM:
        rom = Rom(path.name, path.suffix, path.read_bytes())
        if rom.sha1 not in hashes:
            yield mismatch(rom, integration)
