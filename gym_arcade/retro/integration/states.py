"""Start states: reading them, and refusing those that the emulator would ignore without a word."""

import gzip
import io
import zlib
from pathlib import Path

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration.reading import MIB, check_size, read_file
from gym_arcade.retro.integration.roms import gba_title

LARGEST_STATE = 64 * MIB
GZIP_MAGIC = b"\x1f\x8b"
OTHER_FORMATS = {b"\x89PNG": "a desktop mGBA", b"RASTATE": "a RetroArch", b"#RZIPv": "a RetroArch"}
CAPTURE_INSTEAD = "save in the game, then run `gym-arcade retro capture GAME --sav FILE`"

GBA_STATE_SIZE = 397_312
GBA_STATE_VERSION = 2
GBA_STATE_NAME = slice(16, 32)
GBA_STATE_EWRAM = 0x21000


def read_state(path: Path) -> bytes:
    """A state's raw bytes, whether or not it is gzipped."""
    state = read_file(path, LARGEST_STATE)
    if state.startswith(GZIP_MAGIC):
        try:
            state = gzip.GzipFile(fileobj=io.BytesIO(state)).read(LARGEST_STATE + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InvalidInput(f"{path.name} is damaged ({error}); copy or capture it again") from None
        check_size(f"{path.name}, unpacked,", len(state), LARGEST_STATE)
    for magic, maker in OTHER_FORMATS.items():
        if state.startswith(magic):
            raise InvalidInput(f"{path.name} is {maker} state, which this emulator cannot load; {CAPTURE_INSTEAD}")
    if not state:
        raise InvalidInput(f"{path.name} is empty; copy or capture it again")
    return state


def is_mgba_state(state: bytes) -> bool:
    return state[1:4] == b"\0\0\1"


def check_gba_state(state: bytes, name: str, rom_name: bytes | None = None) -> str:
    """Returns its game's title and code. `rom_name` holds those of the ROM that is to load it."""
    if not is_mgba_state(state):
        raise InvalidInput(f"{name} is not an mGBA state of a Game Boy Advance game; {CAPTURE_INSTEAD}")
    if state[0] != GBA_STATE_VERSION:
        raise InvalidInput(
            f"{name} is from {'a newer' if state[0] > GBA_STATE_VERSION else 'an older'} mGBA (state version "
            f"{state[0]}; stable-retro's is {GBA_STATE_VERSION}); {CAPTURE_INSTEAD}"
        )
    if len(state) < GBA_STATE_SIZE:
        raise InvalidInput(f"{name} is cut short ({len(state):,} of {GBA_STATE_SIZE:,} bytes); copy it again")
    title = gba_title(state[GBA_STATE_NAME])
    if rom_name is not None and state[GBA_STATE_NAME] != rom_name:
        raise InvalidInput(f"{name} is a state of {title}, not of {gba_title(rom_name)}; capture one with this ROM")
    return title
