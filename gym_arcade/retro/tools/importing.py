"""Bringing in a user's ROM or start state, and scaffolding an integration around a new ROM."""

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from gym_arcade.errors import InvalidInput
from gym_arcade.files import write_bytes, write_json
from gym_arcade.retro.consoles import GBA, STOCK_DATA
from gym_arcade.retro.integration import Integration, NameOrPath, find_integration, installed
from gym_arcade.retro.integration.roms import GBA_NAME, Rom, gba_title, read_rom, rom_faults
from gym_arcade.retro.integration.states import check_gba_state, is_mgba_state, read_state
from gym_arcade.retro.integration.validation import refuse
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.workers import WorkerDied, start
from gym_arcade.retro.tools.saving import NameTaken, Stored, store_state

TEST_FRAMES = 10
STATE_SUFFIX = re.compile(r"\.(state\d*|ss\d|gz)", re.IGNORECASE)


def import_file(path: Path, game: NameOrPath | None = None, name: str | None = None, *, force: bool = False) -> Stored:
    """Copy a ROM or a start state to where its integration will find it."""
    integration = None if game is None else find_integration(game)
    if path.suffix.lower() in (".sav", ".srm"):
        raise InvalidInput(f"{path.name} is a save file; start from it with `gym-arcade retro capture GAME --sav FILE`")
    if STATE_SUFFIX.fullmatch(path.suffix):
        return _import_state(path, integration, name, force)
    rom = read_rom(path)
    return _import_rom(rom, integration or _owner_of_rom(rom), force)


def _import_rom(rom: Rom, integration: Integration, force: bool) -> Stored:
    refuse(rom_faults(integration, rom))
    metadata = integration.metadata()
    release = metadata.get("unverified_releases", {}).get(rom.sha1)
    remark = f"the {release} release, whose RAM is unverified; confirm it with `gym-arcade retro check`"
    file = Path(metadata.get("original_rom_name", "")).name
    path = integration.folders[0] / (file if file.endswith(".zip") else f"rom{rom.suffix}")
    if (present := integration.find_rom()) and present.read_bytes() == rom.content:
        return Stored(present, "it was already there", "Kept")
    if present and not force:
        raise NameTaken(f"{present} already exists and differs; pass --force to replace it")
    write_bytes(path, rom.content)
    return Stored(path, remark if release else "")


def _owner_of_rom(rom: Rom) -> Integration:
    sha1 = rom.sha1
    listed = next((integration for integration in installed().values() if sha1 in integration.hashes()), None)
    # Another release of a known game goes to that game's integration, which says why it will not do.
    if owner := listed or _gba_integration(lambda code: code[:3] == rom.game_code[:3]):
        return owner
    if rom.suffix == ".zip":
        raise InvalidInput(f"{rom.name} holds no ROM, and is no arcade set that has an integration; check the file")
    what = f"another game, {gba_title(rom.content[GBA_NAME])}" if rom.console == GBA else "another game or a bad dump"
    raise InvalidInput(f"{rom.name} is {what}: no rom.sha lists {sha1}; `gym-arcade retro new` starts an integration")


def _owner_of_state(state: bytes, name: str) -> Integration:
    if not is_mgba_state(state):
        raise InvalidInput(f"{name} does not say which game it is from, or is no state; pass --game")
    title = check_gba_state(state, name)
    if owner := _gba_integration(lambda code: title.endswith(f"({code})")):
        return owner
    raise InvalidInput(f"{name} is a state of {title}, which no named integration covers; pass --game")


def _gba_integration(fits: Callable[[str], bool]) -> Integration | None:
    """The first named one whose game code fits."""
    named = (integration for name, integration in installed().items() if GBA in name)
    return next((one for one in named if (code := one.metadata().get("game_code")) and fits(code)), None)


def _import_state(path: Path, integration: Integration | None, name: str | None, force: bool) -> Stored:
    state = read_state(path)
    integration = integration or _owner_of_state(state, path.name)
    code = integration.metadata().get("game_code")
    if code and not integration.find_rom():
        if not (found := check_gba_state(state, path.name)).endswith(f"({code})"):
            raise InvalidInput(f"{path.name} is a state of {found}, not of {code}; capture one with that release")
    else:
        try_running(integration.rom(), state, path.name)
    fallback = path.name.removesuffix(".gz").rpartition(".")[0] or path.stem
    return store_state(integration, state, path.name, name, fallback, force=force)


def try_running(rom: Path, state: bytes | None = None, state_name: str = "") -> list[range]:
    """Play a few frames in a worker, which a damaged file may crash. Returns the console's memory regions."""
    with closing(start(Emulator, rom, untrusted=[state_name or rom.name])) as emulator:
        if state:
            emulator.load_state(state, state_name)
        emulator.press(frames=TEST_FRAMES)
        return emulator.regions()


def scaffold(path: Path, folder: Path | None = None) -> Path:
    """Make an integration with no variables yet around a ROM, in `folder` or else in one named after the ROM."""
    rom = read_rom(path)
    words = re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", Path(rom.name).stem))
    folder = folder or Path(f"{''.join(word[0].upper() + word[1:] for word in words) or 'Game'}-{rom.console}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise NameTaken(f"{folder} already exists; choose a new folder with --out")
    is_arcade_set, made = rom.suffix == ".zip", not folder.exists()
    target = folder / (rom.name if is_arcade_set else f"rom{rom.suffix}")
    folder.mkdir(parents=True, exist_ok=True)
    # The game that comes with stable-retro is licensed to it, and is used where it lies.
    if path.resolve().is_relative_to(STOCK_DATA):
        target.symlink_to(path.resolve())
    else:
        write_bytes(target, rom.content)
    try:
        try_running(target.absolute())
    except (InvalidInput, WorkerDied):
        target.unlink()
        if made:
            folder.rmdir()
        raise InvalidInput(f"stable-retro's {rom.console} emulator cannot run {rom.name}; check the dump") from None
    write_bytes(folder / "rom.sha", f"{rom.sha1}\n".encode())
    write_json(folder / "data.json", {"info": {}})
    write_json(folder / "scenario.json", {"reward": {"variables": {}}, "done": {"variables": {}}})
    write_json(folder / "metadata.json", {"original_rom_name": rom.name} if is_arcade_set else {})
    return folder
