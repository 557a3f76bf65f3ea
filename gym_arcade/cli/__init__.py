"""The `gym-arcade` command. Each command is a module here with `main(args)`, imported only when it runs."""

import gc
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from keyword import iskeyword

from gym_arcade.errors import ArcadeError, InvalidInput

COMMANDS = {
    "list": "show the environments and baselines",
    "train": "train a baseline or a script, or resume a run",
    "sweep": "train a baseline over many seeds and settings",
    "eval": "score an agent on unseen episodes",
    "play": "play by keyboard, or race an agent",
    "watch": "watch an agent play, and see what it sees",
    "record": "save a clip of an agent playing",
    "report": "compare runs on one page or picture",
    "bench": "measure speed on this machine",
    "retro": "import, add and check emulated games",
}


def main(args: Sequence[str] | None = None) -> None:
    """Run the command that `args` (by default, the command line) names."""
    if args is None:
        gc.freeze()  # What is loaded by now stays to the end, and searching it for garbage slows a short command.
    with one_line_errors():
        dispatch("gym-arcade", __name__, COMMANDS, sys.argv[1:] if args is None else args)


def dispatch(program: str, package: str, commands: dict[str, str], args: Sequence[str]) -> None:
    """Hand all but the first argument to the module of `package` that the first names."""
    command, *rest = args or ["--help"]
    if command in ("-h", "--help"):
        print(f"usage: {program} COMMAND [--help]\n")
        for name, summary in commands.items():
            print(f"  {name:9}{summary}")
    elif command in commands:
        import_module(f"{package}.{command}{'_' * iskeyword(command)}").main(rest)
    else:
        raise InvalidInput(f"{program} has no command {command!r}; choose from {', '.join(commands)}")


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the process with one line for a mistake that the user can cure."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe cannot encode every folder's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (ArcadeError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
