"""Finding an integration's files. A named one is spread over the user's data folder and an installed one."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gym_arcade.integrations
from gym_arcade.errors import InvalidInput
from gym_arcade.files import absolute, data_folder
from gym_arcade.retro.consoles import CONSOLE_OF_SUFFIX, STOCK_DATA
from gym_arcade.retro.integration.reading import NameOrPath, is_file, read_json, read_text
from gym_arcade.retro.integration.validation import metadata_faults

SHIPPED = Path(gym_arcade.integrations.__file__).parent


def user_folder() -> Path:
    """Where imported ROMs and start states go."""
    return data_folder() / "integrations"


@dataclass(frozen=True)
class Integration:
    name: str
    folders: tuple[Path, ...]
    """Searched in order. New files go in the first."""

    @property
    def argument(self) -> str:
        """How a command line names it."""
        return self.name if len(self.folders) > 1 else f'"{self.folders[0]}"'

    def find(self, file: str) -> Path | None:
        return next((folder / file for folder in self.folders if is_file(folder / file)), None)

    def is_stock(self, file: str) -> bool:
        """stable-retro's own files are not the user's to fix, and mean whatever they mean to stable-retro."""
        path = self.find(file)
        return path is not None and path.is_relative_to(STOCK_DATA)

    def untrusted(self, *files: Path | None) -> tuple[str, ...]:
        """Those of the ROM and these files that might crash a core, since no installed package vouches for them."""
        vouchers = {self.rom(): self.find("rom.sha") or self.rom()} | {path: path for path in files if path}
        return tuple(path.name for path, by in vouchers.items() if not {SHIPPED, STOCK_DATA} & set(by.parents))

    def glob(self, pattern: str) -> list[Path]:
        found = {path.name: path for folder in reversed(self.folders) for path in folder.glob(pattern)}
        return [found[name] for name in sorted(found) if not name.startswith(".")]

    def json(self, file: str) -> dict[str, Any]:
        if path := self.find(file):
            return read_json(path, strict=not self.is_stock(file))
        raise InvalidInput(f"{self.name} has no {file}; `gym-arcade retro new` makes a folder with every file")

    def metadata(self) -> dict[str, Any]:
        metadata = self.json("metadata.json") if self.find("metadata.json") else {}
        for fault in metadata_faults(metadata):
            raise InvalidInput(fault)
        return metadata

    def default_state(self) -> str | None:
        metadata = self.metadata()
        by_players = metadata.get("default_player_state")
        name = str(by_players[0]) if by_players and isinstance(by_players, list) else metadata.get("default_state")
        return name or None

    def hashes(self) -> list[str]:
        path = self.find("rom.sha")
        return read_text(path).lower().split() if path else []

    def find_rom(self) -> Path | None:
        names = [f"rom{suffix}" for suffix in CONSOLE_OF_SUFFIX]
        # An arcade set only boots under its own name.
        if (original := self.metadata().get("original_rom_name", "")).endswith(".zip"):
            names.insert(0, original)
        return next(filter(None, map(self.find, names)), None)

    def rom(self) -> Path:
        if rom := self.find_rom():
            return rom
        if len(self.folders) == 1:
            raise InvalidInput(f"{self.folders[0]} has no ROM; put yours there as rom.gba, rom.md, rom.nes or the like")
        cure = "import your own copy with `gym-arcade retro import FILE`"
        if not self.glob("*.state"):
            cure += f", then save a start state with `gym-arcade retro capture {self.name}`"
        raise InvalidInput(f"{self.name} has no ROM; {cure}")

    def state(self, state: NameOrPath) -> Path:
        """A start state, given its name or its path."""
        if not (state and isinstance(state, str | os.PathLike)):
            raise InvalidInput(f"state must be a start state's name or path, not {state!r}")
        name = os.fspath(state)
        if path := self.find(f"{name.removesuffix('.state')}.state"):
            return path
        if is_file(path := absolute(name)):
            return path
        others = ", ".join(path.stem for path in self.glob("*.state"))
        raise InvalidInput(
            f"{self.name} has no start state {name!r}{others and f' (it has {others})'}; save one with "
            f"`gym-arcade retro capture {self.argument}`, or bring one with `gym-arcade retro import FILE`"
        )


def installed() -> dict[str, Integration]:
    """Every integration that has a name: the user's, ours and stable-retro's."""
    roots = (user_folder(), SHIPPED, *(STOCK_DATA / kind for kind in ("stable", "contrib", "experimental")))
    folders: dict[str, list[Path]] = {}
    for root in filter(Path.is_dir, roots):
        for folder in root.iterdir():
            if "-" in folder.name:
                folders.setdefault(folder.name, [roots[0] / folder.name]).append(folder)
    return {name: Integration(name, tuple(folders[name])) for name in sorted(folders)}


def find_integration(game: NameOrPath) -> Integration:
    """An integration by its folder, or by a name whose console and version may be left off."""
    if not isinstance(game, str | os.PathLike) or not game:
        raise InvalidInput(f"game must be an integration's name or folder, not {game!r}")
    folder = absolute(game).resolve()
    if is_file(folder / "data.json"):
        return Integration(folder.name, (folder,))
    known, wanted = installed(), os.fspath(game)
    if wanted in known:
        return known[wanted]
    matches = [name for name in known if f"{name}-".lower().startswith(f"{wanted}-".lower())]
    if len(matches) == 1:
        return known[matches[0]]
    if folder.is_dir():
        raise InvalidInput(f"{folder} has no data.json; `gym-arcade retro new` makes a folder with every file")
    similar = " or ".join(matches or difflib.get_close_matches(wanted, known, n=1))
    cure = f"did you mean {similar}?" if similar else "make one with `gym-arcade retro new ROM`"
    raise InvalidInput(f"there is no integration or folder {wanted!r}; {cure}")
