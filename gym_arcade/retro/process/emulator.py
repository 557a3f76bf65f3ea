"""One console: stable-retro's emulator, with checks where it would fail in silence."""

import ctypes
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.retro.consoles import GBA, GBA_SAVE_RAM, console_info, console_of, stable_retro
from gym_arcade.retro.integration.roms import GBA_NAME
from gym_arcade.retro.integration.states import check_gba_state

GBA_WORK_RAM = (0x02000000, 0x03000000)
GBA_SPRITE_TABLE, SPRITE_TABLE_IN_STATE = 0x07000000, 0xC00
RETRO_MEMORY_SAVE_RAM = 0


class EmulatorInUse(ArcadeError):
    """stable-retro runs one emulator a process, and this process has one."""


@contextmanager
def closed_on_error(owner: Any) -> Iterator[None]:
    """A traceback keeps a half-built object alive, and with it this process's one emulator, or a worker."""
    try:
        yield
    except BaseException:
        owner.close()
        raise


class Emulator:
    def __init__(self, rom: Path) -> None:
        self._rom, self._console = rom, console_of(rom)
        self._info = console_info(self._console)
        try:
            self.core = stable_retro.RetroEmulator(str(rom))
        except RuntimeError as error:
            if "multiple emulator" in str(error):
                raise EmulatorInUse("this process already runs an emulator; close it first") from None
            raise InvalidInput(f"the {self._console} emulator cannot load {rom.name}; check the dump") from None
        self.attach(stable_retro.data.GameData())
        self._save_ram, self._state_size = self._map_save_ram(), len(self.core.get_state())

    def attach(self, data: Any) -> None:
        """Let `data`, a stable-retro GameData, see the console's memory in place of the last one."""
        self.core.configure_data(data)
        self.data = data

    def mask(self, buttons: Collection[str]) -> NDArray[np.uint8]:
        return np.array([name in buttons for name in self._info["buttons"]], np.uint8)

    def press(self, buttons: Collection[str] = (), frames: int = 1) -> None:
        """Hold these buttons, and no others, for some frames."""
        self.core.set_button_mask(self.mask(buttons), 0)
        for _ in range(frames):
            self.core.step()

    def screen(self, crop: tuple[int, int, int, int] = (0, 0, 0, 0)) -> NDArray[np.uint8]:
        """In colour, the right way up. `crop` is left, top, width and height, where a size of 0 takes the rest."""
        left, top, width, height = crop
        try:
            screen = self.core.get_screen()[top:, left:][: height or None, : width or None]
        except RuntimeError:
            raise InvalidInput(f"the emulator draws nothing for {self._rom.name}; check the dump and state") from None
        return np.rot90(screen, turns) if (turns := self.core.get_rotation()) else screen

    def frame_rate(self) -> float:
        return self.core.get_screen_rate()

    def state(self) -> bytes:
        # Cores leave gaps in a state, which would carry this process's freed memory into files that users share.
        # The allocator hands back the block that it was last given, so that block is zeroed first.
        bytes(self._state_size)
        state = self.core.get_state()
        if len(state) == self._state_size:
            return state
        self._state_size = len(state)
        return self.state()

    def load_state(self, state: bytes, name: str) -> None:
        """Load a state of unknown origin. Cores report success for states that they ignore, so look for the effect."""
        if self._console == GBA:
            with self._rom.open("rb") as rom:
                check_gba_state(state, name, rom.read(GBA_NAME.stop)[GBA_NAME])
        self.press()
        if not self._takes(state):
            raise InvalidInput(f"the {self._console} emulator will not load {name}; capture a state with this ROM")
        self.restore(state)

    def _takes(self, state: bytes) -> bool:
        """A byte of RAM is changed between two loads, and only a load that works changes it back."""
        memory = self.data.memory
        address = GBA_WORK_RAM[0] if self._console == GBA else self._info.get("rambase", 0)
        if not (loaded := self.core.set_state(state)) or address not in memory.blocks:
            return loaded
        memory.assign(address, "|u1", (byte := memory.extract(address, "|u1")) ^ 1)
        return self.core.set_state(state) and memory.extract(address, "|u1") == byte

    def restore(self, state: bytes) -> None:
        """Load a state that is known to be good."""
        # Loading makes mGBA forget its sprites until their table next changes, so the first frames would depend on
        # what ran before. So the load is given something to change.
        if self._console == GBA:
            self.data.memory.assign(GBA_SPRITE_TABLE, "|u1", state[SPRITE_TABLE_IN_STATE] ^ 1)
        self.core.set_state(state)

    def regions(self) -> list[range]:
        """The addresses that data.json may use."""
        return [range(start, start + len(block)) for start, block in sorted(self.data.memory.blocks.items())]

    def ram(self) -> dict[int, bytes]:
        """The blocks of working memory by address, with their bytes in the order that data.json sees."""
        blocks = self.data.memory.blocks
        if self._console == GBA:
            return {start: blocks[start] for start in GBA_WORK_RAM}
        if "overlay" in self._info:
            return {start: np.frombuffer(block, np.uint16).byteswap().tobytes() for start, block in blocks.items()}
        return blocks

    def save_ram(self) -> bytes:
        """A Game Boy Advance cartridge's save memory, which no state holds. Empty on other consoles."""
        return bytes(self._save_ram)

    def write_save_ram(self, content: bytes) -> None:
        self._save_ram[: len(content)] = content

    def _map_save_ram(self) -> memoryview:
        """By libretro's own call. stable-retro can only copy all of memory, and write a byte at a time."""
        if self._console != GBA:
            return memoryview(bytearray())
        library = ctypes.CDLL(stable_retro.get_core_path(GBA))
        size = len(self.data.memory.blocks[GBA_SAVE_RAM.start])
        library.retro_get_memory_data.restype = ctypes.POINTER(ctypes.c_uint8 * size)
        memory = library.retro_get_memory_data(RETRO_MEMORY_SAVE_RAM).contents
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))  # so that closing the emulator unloads the core
        return memoryview(memory).cast("B")

    def close(self) -> None:
        # These point into the core's memory, and using them after the core is gone would crash the interpreter.
        self._save_ram.release()
        self.core = self.data = None
