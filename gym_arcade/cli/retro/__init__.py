"""`gym-arcade retro`: ROMs, start states and integrations. Each subcommand is a module here with `main(args)`."""

from collections.abc import Sequence
from importlib import import_module

from gym_arcade.errors import InvalidInput

COMMANDS = {
    "import": "bring in your ROM or start state",
    "capture": "play, and save a start state",
    "new": "start an integration from a ROM",
    "search": "find a variable in RAM",
    "check": "validate an integration and play it briefly",
}


def main(args: Sequence[str]) -> None:
    command, *rest = args or ["--help"]
    if command in ("-h", "--help"):
        print("usage: gym-arcade retro COMMAND [--help]\n")
        for name, summary in COMMANDS.items():
            print(f"  {name:9}{summary}")
    elif command in COMMANDS:
        import_module(f"{__name__}.{'import_' if command == 'import' else command}").main(rest)
    else:
        raise InvalidInput(f"there is no retro command {command!r}; choose from {', '.join(COMMANDS)}")
