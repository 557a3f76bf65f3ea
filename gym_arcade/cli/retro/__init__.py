"""`gym-arcade retro`: ROMs, start states and integrations. Each subcommand is a module here with `main(args)`.

Each imports the emulator only once its arguments are parsed, so that `--help` is quick and needs no extra.
"""

from collections.abc import Sequence

from gym_arcade.cli import dispatch

COMMANDS = {
    "import": "bring in your ROM or start state",
    "capture": "play, and save a start state",
    "new": "start an integration from a ROM",
    "search": "find a variable in RAM",
    "check": "validate an integration and play it briefly",
}


def main(args: Sequence[str]) -> None:
    dispatch("gym-arcade retro", __name__, COMMANDS, args)
