import shlex
from collections.abc import Sequence
from pathlib import Path

from gym_arcade.cli.console import parse


def run(rom: Path, /, out: Path | None = None) -> None:
    """Start an integration from any ROM that stable-retro can run.

    Args:
        rom: The ROM, zipped or not.
        out: The new folder. By default it is named after the ROM and its console.
    """
    from gym_arcade.retro.tools.importing import scaffold

    folder = shlex.quote(str(scaffold(rom, out)))
    print(f"Made {folder}. Next:")
    print(f"  gym-arcade retro capture {folder}")
    print(f"  gym-arcade retro search {folder} --name score")
    print("  write the reward and the ending in scenario.json")
    print(f"  gym-arcade retro check {folder}")


def main(args: Sequence[str]) -> None:
    parse(run, "retro new", args)
