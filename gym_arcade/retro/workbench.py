"""A game open for integration work: play it, save start states, and search for its variables."""

import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from gym_arcade.errors import InvalidInput
from gym_arcade.files import write_json
from gym_arcade.retro.consoles import GBA, button_names, console_of
from gym_arcade.retro.integration import NameOrPath, find_integration
from gym_arcade.retro.integration.reading import MIB, read_file
from gym_arcade.retro.integration.roms import rom_faults
from gym_arcade.retro.integration.states import read_state
from gym_arcade.retro.integration.validation import data_faults, refuse
from gym_arcade.retro.process.emulator import Emulator, closed_on_error
from gym_arcade.retro.process.workers import start
from gym_arcade.retro.tools.inputs import Clue, Press, read_inputs
from gym_arcade.retro.tools.saving import Stored, store_state
from gym_arcade.retro.tools.search import Candidate, RamSearch

BIG_ENDIAN_CONSOLES = ("Genesis", "SCD", "32x", "Saturn", "N64", "FBNeo")
NARROW_WORDS = dict.fromkeys(("Atari2600", "Nes", "GameBoy", "GbColor", "Sms", "GameGear", "PCEngine"), 1) | {"Snes": 2}
# Some emulators put 16 bytes of clock after the save.
GBA_SAVE_SIZES = {size + clock for size in (512, 2**13, 2**15, 2**16, 2**17) for clock in (0, 16)}


class Workbench(AbstractContextManager["Workbench"]):
    """Starts from `state`, or else from the default state. `power_on` boots instead, with the save file `sav`."""

    def __init__(
        self, game: NameOrPath, state: NameOrPath | None = None, *, power_on: bool = False, sav: Path | None = None
    ):
        self.integration = find_integration(game)
        rom = self.integration.rom()
        refuse(rom_faults(self.integration))
        self.console = console_of(rom)
        self.buttons = button_names(self.console)
        state = state or (None if power_on or sav else self.integration.default_state())
        path = self.integration.state(state) if state else None
        self._open: Emulator | None = start(Emulator, rom, untrusted=self.integration.untrusted(path, sav))
        with closed_on_error(self):
            if sav:
                self._load_save(sav)
            if path:
                self.emulator.load_state(read_state(path), path.name)
                self.press()

    @property
    def emulator(self) -> Emulator:
        if self._open is None:
            raise InvalidInput("this workbench is closed; open a new one")
        return self._open

    def _load_save(self, sav: Path) -> None:
        if self.console != GBA:
            raise InvalidInput(f"save files load on Game Boy Advance only, not {self.console}; play there instead")
        content = read_file(sav, MIB)
        if len(content) not in GBA_SAVE_SIZES:
            raise InvalidInput(f"{sav.name} has {len(content):,} bytes, which no raw save has; export it as a raw .sav")
        self.emulator.write_save_ram(content[: len(content) // 512 * 512])

    def press(self, buttons: Collection[str] = (), frames: int = 1) -> None:
        """Hold these buttons for some frames."""
        if isinstance(buttons, str) or not set(buttons) <= set(self.buttons):
            raise InvalidInput(f"buttons must be a list drawn from {' '.join(self.buttons)}, not {buttons!r}")
        self.emulator.press(buttons, frames)

    def run_script(self, path: Path, on_clue: Callable[[Clue], None] | None = None) -> None:
        """Play an input script. It may hold clues only if `on_clue` is there to take them."""
        for step in read_inputs(path, self.buttons, clues=on_clue is not None):
            if isinstance(step, Press):
                self.press(*step)
            elif on_clue:
                on_clue(step)

    def save_state(self, name: str | None = None, *, force: bool = False) -> Stored:
        """Keep this moment as a start state. A boss fight is named after its boss, and anything else "Start"."""
        return store_state(self.integration, self.emulator.state(), "this moment", name, "Start", force=force)

    def search(self) -> RamSearch:
        """Begin a search from this moment."""
        byte_order = ">" if self.console in BIG_ENDIAN_CONSOLES else "<"
        return RamSearch(lambda: self.emulator.ram(), byte_order, NARROW_WORDS.get(self.console, 4))

    def check_variable_name(self, name: str, *, force: bool = False) -> None:
        if not re.fullmatch(r"\w{1,100}", name):
            raise InvalidInput(f"a variable's name takes letters, digits and underscores, not {name!r}")
        data = self.integration.json("data.json")
        if not isinstance(data.get("info"), dict):
            refuse(data_faults(data))
        if name in data["info"] and not force:
            raise InvalidInput(f"data.json already has {name!r}; choose another name, or pass --force to replace it")

    def save_variable(self, name: str, found: Candidate, *, force: bool = False) -> Path:
        """Add a variable to data.json. An installed integration's file is left alone, and the user gets a copy."""
        self.check_variable_name(name, force=force)
        data, path = self.integration.json("data.json"), self.integration.folders[0] / "data.json"
        data["info"][name] = {"address": found.address, "type": found.type}
        write_json(path, data)
        return path

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
        self._open = None

    def __exit__(self, *error: object) -> None:
        self.close()
