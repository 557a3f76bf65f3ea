"""The `gym-arcade` command. Each command is a module here with `main(args)`, imported only when it runs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from gym_arcade.errors import ArcadeError, InvalidInput

COMMANDS = {
    "list": "show the environments and baselines",
    "train": "train a baseline, or resume a run",
    "eval": "score an agent on unseen games",
    "play": "play by keyboard, or race an agent",
    "watch": "watch an agent play, and see what it sees",
    "record": "save a clip of an agent playing",
    "report": "compare runs on one page or picture",
    "bench": "measure speed on this machine",
    "retro": "import, add and check emulated games",
}


def main(args: Sequence[str] | None = None) -> None:
    """Run the command that `args` (by default, the command line) names."""
    command, *rest = (sys.argv[1:] if args is None else args) or ["--help"]
    with one_line_errors():
        if command in ("-h", "--help"):
            print("usage: gym-arcade COMMAND [--help]\n")
            for name, summary in COMMANDS.items():
                print(f"  {name:8}{summary}")
        elif command in COMMANDS:
            import_module(f"{__name__}.{command}").main(rest)
        else:
            raise InvalidInput(f"there is no command {command!r}; choose from {', '.join(COMMANDS)}")


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the process with one line for a mistake that the user can cure."""
    try:
        yield
    except (ArcadeError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
