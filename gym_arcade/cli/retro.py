"""`gym-arcade retro`: ROMs, start states and integrations.

Each subcommand imports the emulator only once its arguments are parsed, so that `--help` is quick and needs no extra.
"""

import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gym_arcade.cli import dispatch
from gym_arcade.cli.console import parse, print_json, print_table
from gym_arcade.errors import InvalidInput

if TYPE_CHECKING:
    from gym_arcade.retro.tools.inputs import Clue
    from gym_arcade.retro.tools.search import Candidate, RamSearch


def import_(file: Path, /, game: str | None = None, name: str | None = None, force: bool = False) -> None:
    """Copy your ROM or start state into your data folder, once it is known to be the right one.

    Args:
        file: A ROM, a zipped ROM, or a .state file.
        game: The integration's name or folder, if the file does not tell.
        name: What to call a start state.
        force: Replace a file that is already there.
    """
    from gym_arcade.retro.tools.importing import import_file

    print(import_file(file, game, name, force=force))


def new(rom: Path, /, out: Path | None = None) -> None:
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


def capture(
    game: str,
    /,
    name: str | None = None,
    sav: Path | None = None,
    state: str | None = None,
    script: Path | None = None,
    force: bool = False,
) -> None:
    """Play from power-on and press F5 to save a start state. In a boss fight, the boss is found by itself.

    Args:
        game: The integration's name or folder.
        name: What to call the state. By default its boss's name, or else Start.
        sav: A Game Boy Advance save file to boot with.
        state: A start state to play on from.
        script: Play this file of inputs with no window, and save at its end. Lines are like `wait 60` or `RIGHT+B 30`.
        force: Replace a state of the same name.
    """
    from gym_arcade.retro.tools.saving import check_name_is_free, check_state_name
    from gym_arcade.retro.workbench import Workbench
    from gym_arcade.ui.retro_keyboard import capture_by_keyboard

    with Workbench(game, state, power_on=True, sav=sav) as bench:
        name = name and check_state_name(name)
        if script:
            bench.run_script(script)
        elif name and not force:
            check_name_is_free(bench.integration, name)
        print(bench.save_state(name, force=force) if script else capture_by_keyboard(bench, name, force=force))


def search(
    game: str,
    /,
    name: str | None = None,
    state: str | None = None,
    script: Path | None = None,
    pick: int | None = None,
    force: bool = False,
    json: bool = False,
) -> None:
    """Find a variable in RAM: play, and say what it equals or whether it rose, fell, changed or is unchanged.

    Args:
        game: The integration's name or folder.
        name: Write the variable into data.json under this name.
        state: The start state, if not the default one.
        script: Play this file with no window. Lines are like `wait 60`, `RIGHT+B 30`, `equal 3` or `fell`.
        pick: The row to write, when several are left.
        force: Replace a variable of the same name.
        json: Print the candidates as JSON.
    """
    from gym_arcade.retro.workbench import Workbench
    from gym_arcade.ui.retro_keyboard import search_by_keyboard

    if pick is not None and name is None:
        raise InvalidInput("--pick needs --name, the name to write it under")
    with Workbench(game, state) as bench, redirect_stdout(sys.stderr if json else sys.stdout):
        if name is not None:
            bench.check_variable_name(name, force=force)
        readings = bench.search()
        if script:
            bench.run_script(script, partial(_narrow, readings))
        else:
            search_by_keyboard(bench, readings, partial(_narrow, readings))
        if not (rows := readings.candidates()):
            raise InvalidInput("no address fits every clue; give each one after the screen has caught up")
        cells = ((row, one.address, f"{one.address:#x}", one.type, one.value) for row, one in enumerate(rows, 1))
        print_table(("row", "address", "hex", "type", "value"), cells)
        if name is not None:
            found = _choose(readings, rows, pick, may_ask=script is None and sys.stdin.isatty())
            print(f"Wrote {name} ({found.type} at {found.address}) to {bench.save_variable(name, found, force=force)}")
    if json:
        print_json({"left": len(readings), "candidates": [one._asdict() for one in rows]})


def _narrow(readings: "RamSearch", clue: "Clue") -> None:
    print(f"{clue}: {readings.narrow(*clue):,} left" + ("; one variable fits" if readings.answer() else ""), flush=True)


def _choose(readings: "RamSearch", rows: list["Candidate"], pick: int | None, may_ask: bool) -> "Candidate":
    if pick is None and (answer := readings.answer()):
        return answer
    # Play by hand cannot be repeated, so ask now.
    while may_ask and not 1 <= (pick or 0) <= len(rows):
        print(f"Which row, 1 to {len(rows)}? (Enter writes none) ", end="", flush=True)
        if not (reply := sys.stdin.readline().strip()):
            break
        pick = int(reply) if reply.isdecimal() else None
    if pick is None or not 1 <= pick <= len(rows):
        raise InvalidInput(f"{len(readings):,} readings fit; add clues, or choose a row with --pick 1 to {len(rows)}")
    return rows[pick - 1]


def check(game: str, /, state: str | None = None, frames: int = 3600, json: bool = False) -> None:
    """Validate an integration, then play it at random and report what moved and what was paid.

    Args:
        game: The integration's name or folder.
        state: The start state to play, if not the default one.
        frames: How long to play.
        json: Print the report as JSON.
    """
    from gym_arcade.retro.tools.check import check

    report = check(game, state, frames)
    if json:
        print_json(asdict(report))
    else:
        if play := report.play:
            boss = f", {play.boss}" if play.boss else ""
            print(f"Played {play.frames:,} frames at random from {play.state}{boss}.")
            cells = ((name, *(f"{n:.12g}" for n in astuple(one)[:5])) for name, one in play.variables.items())
            print_table(("variable", "first", "last", "lowest", "highest", "changes"), cells)
            print(f"Paid {play.gained:g} and charged {play.lost:g}. Episodes that ended: {len(play.endings)}.")
        for kind, messages in (("warning", report.warnings), ("fault", report.faults)):
            for message in messages:
                print(f"{kind}: {message}")
        if not report.faults:
            print(f"{report.game} has no faults.")
    if count := len(report.faults):
        raise InvalidInput(f"{report.game} has {count} fault{'s' * (count > 1)}; the report says what to change")


COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "import": (import_, "bring in your ROM or start state"),
    "capture": (capture, "play, and save a start state"),
    "new": (new, "start an integration from a ROM"),
    "search": (search, "find a variable in RAM"),
    "check": (check, "validate an integration and play it briefly"),
}


def main(args: Sequence[str]) -> None:
    if args and args[0] in COMMANDS:
        parse(COMMANDS[args[0]][0], f"retro {args[0]}", args[1:])
    else:  # This lists the commands, or refuses an unknown one.
        dispatch("gym-arcade retro", __name__, {name: summary for name, (_, summary) in COMMANDS.items()}, args)
