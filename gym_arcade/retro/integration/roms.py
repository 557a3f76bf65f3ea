"""Reading a ROM as people keep it, and saying what it is."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import CONSOLE_OF_SUFFIX, GBA
from gym_arcade.retro.integration import Integration
from gym_arcade.retro.integration.reading import MIB, check_size, read_file

LARGEST_ROM = 128 * MIB
LARGEST_DISC = 1024 * MIB
MOST_MEMBERS = 10_000
NES_HEADER = 16
GBA_NAME = slice(0xA0, 0xB0)
GBA_REGIONS = {"E": "USA", "P": "European", "J": "Japanese"}
USUAL_SUFFIX = {".agb": ".gba", ".gen": ".md", ".smc": ".sfc"}


@dataclass(frozen=True)
class Rom:
    name: str
    suffix: str
    content: bytes

    @property
    def console(self) -> str:
        return CONSOLE_OF_SUFFIX[self.suffix]

    @property
    def sha1(self) -> str:
        """As rom.sha lists it."""
        return hashlib.sha1(self.content[NES_HEADER if self.suffix == ".nes" else 0 :]).hexdigest()

    @property
    def game_code(self) -> str:
        """Three letters for the game and one for the region. Only Game Boy Advance ROMs have one."""
        return self.content[GBA_NAME][12:].decode("ascii", "replace") if self.console == GBA else ""


def size_limit(suffix: str) -> int:
    return LARGEST_DISC if suffix in (".chd", ".scd", ".nds") else LARGEST_ROM


def gba_title(name: bytes) -> str:
    """The title and game code in 16 bytes of a ROM's or a state's header."""
    title, code = ("".join(chr(byte) for byte in part if 32 <= byte < 127) for part in (name[:12], name[12:]))
    return f"{title} ({code})"


def rom_suffix(name: str, start: bytes) -> str | None:
    """The extension under which stable-retro runs this file, if it is a ROM."""
    suffix = PurePosixPath(name).suffix.lower()
    suffix = USUAL_SUFFIX.get(suffix, suffix)
    # Genesis ROMs share their extensions with Markdown and with other consoles' dumps.
    if suffix in (".md", ".bin") and b"SEGA" in start[0x100:0x110]:
        return ".md"
    return suffix if suffix in CONSOLE_OF_SUFFIX and (suffix != ".md" or b"\0" in start) else None


def read_rom(path: Path) -> Rom:
    """The ROM in a file, or the one ROM in a zip."""
    content = read_file(path, size_limit(path.suffix.lower()))
    suffix = rom_suffix(path.name, content[:512])
    if suffix is None:
        raise InvalidInput(f"{path.name} is not a ROM that stable-retro runs ({' '.join(sorted(CONSOLE_OF_SUFFIX))})")
    # A zip with no one ROM inside may itself be an arcade set.
    rom = (suffix == ".zip" and _unzip(path)) or Rom(path.name, suffix, content)
    if not rom.content or (rom.console == GBA and rom.content[0xB2:0xB3] != b"\x96"):
        raise InvalidInput(f"{rom.name} has no {rom.console} header, so it is a bad dump or no ROM; dump it again")
    return rom


def _unzip(path: Path) -> Rom | None:
    try:
        with zipfile.ZipFile(path) as archive:
            found = list(_roms_in(archive))
            if len(found) > 1:
                raise InvalidInput(f"{path.name} holds {len(found)} ROMs; unpack it and name the one you want")
            for member, suffix in found:
                check_size(member.filename, member.file_size, size_limit(suffix))
                with archive.open(member) as stream:
                    return Rom(PurePosixPath(member.filename).name, suffix, stream.read(member.file_size))
    except InvalidInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"{path.name} cannot be unpacked ({error}); unpack it yourself, or zip it again") from None
    return None


def _roms_in(archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, str]]:
    if len(archive.infolist()) > MOST_MEMBERS:
        raise zipfile.BadZipFile(f"it holds more than the limit of {MOST_MEMBERS:,} files")
    for member in archive.infolist():
        # zipfile unpacks the other methods with no bound, so a few bytes of them could fill memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("its method is not Deflate")
        with archive.open(member) as stream:
            suffix = rom_suffix(member.filename, stream.read(512))
        if suffix and suffix != ".bin" and not PurePosixPath(member.filename).name.startswith("._"):
            yield member, suffix


def rom_faults(integration: Integration, rom: Rom | None = None) -> Iterator[str]:
    """Why rom.sha does not list this ROM, or by default the integration's own, if it does not."""
    # Disc images are too large to hash at every start.
    if rom is None and (path := integration.rom()).stat().st_size <= LARGEST_ROM:
        rom = Rom(path.name, path.suffix, path.read_bytes())
    if rom and (hashes := integration.hashes()) and rom.sha1 not in hashes:
        yield _mismatch(rom, integration)


def _mismatch(rom: Rom, integration: Integration) -> str:
    code, wanted = rom.game_code, integration.metadata().get("game_code", "")
    if not (code and wanted):
        return f"{rom.name} (SHA-1 {rom.sha1}) is not in rom.sha; use the listed ROM, or add this one's SHA-1"
    if code[:3] != wanted[:3]:
        return f"{rom.name} is another game, {gba_title(rom.content[GBA_NAME])}; {integration.name} needs {wanted}"
    if code != wanted:
        return f"{rom.name} is {_release(code)}; the RAM map covers {_release(wanted)} only"
    return (
        f"{rom.name} is a bad or patched dump of {integration.name} ({len(rom.content):,} bytes, SHA-1 {rom.sha1}); "
        "dump the cartridge again"
    )


def _release(code: str) -> str:
    region = GBA_REGIONS.get(code[3:])
    return f"the {region} release ({code})" if region else f"another region's release ({code})"
