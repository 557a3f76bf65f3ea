"""stable-retro, imported in one place, and what it knows about each console."""

from pathlib import Path

from gym_arcade.errors import needs_extra

with needs_extra("retro"):
    import stable_retro

GBA = "GbAdvance"
GBA_SAVE_RAM = range(0x0E000000, 0x10000000)
CONSOLE_OF_SUFFIX: dict[str, str] = stable_retro.data.EMU_EXTENSIONS
STOCK_DATA = Path(stable_retro.data.path()).resolve()
console_info = stable_retro.get_system_info


def console_of(rom: Path) -> str:
    return CONSOLE_OF_SUFFIX[rom.suffix]


def usual_keys(console: str) -> dict[str, str]:
    """stable-retro's keyboard layout, as the key for each button, by pygame's name for it."""
    info = console_info(console)
    layout = zip(info["buttons"], info["keybinds"], strict=False)
    return {button: key.lower().replace("enter", "return") for button, key in layout if key and button}


def button_names(console: str) -> list[str]:
    """The buttons that may be pressed. The unnamed ones are turbo keys, whose phase no savestate holds."""
    return [name for name in console_info(console)["buttons"] if name]
