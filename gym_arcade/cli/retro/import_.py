from collections.abc import Sequence
from pathlib import Path

from gym_arcade.cli.console import parse


def run(file: Path, /, game: str | None = None, name: str | None = None, force: bool = False) -> None:
    """Copy your ROM or start state into your data folder, once it is known to be the right one.

    Args:
        file: A ROM, a zipped ROM, or a .state file.
        game: The integration's name or folder, if the file does not tell.
        name: What to call a start state.
        force: Replace a file that is already there.
    """
    from gym_arcade.retro.tools.importing import import_file

    print(import_file(file, game, name, force=force))


def main(args: Sequence[str]) -> None:
    parse(run, "retro import", args)
