import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from gym_arcade.cli.console import parse, print_json, print_table
from gym_arcade.errors import InvalidInput

if TYPE_CHECKING:
    from gym_arcade.retro.tools.search import Candidate, RamSearch
    from gym_arcade.retro.workbench import Workbench


def run(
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
    from gym_arcade.ui.retro_search import search_by_keyboard

    if pick is not None and name is None:
        raise InvalidInput("--pick needs --name, the name to write it under")
    with Workbench(game, state) as bench:
        if name is not None:
            bench.check_variable_name(name, force=force)
        with redirect_stdout(sys.stderr if json else sys.stdout):
            search = search_by_keyboard(bench) if script is None else _search_by_script(bench, script)
            if not len(search):
                raise InvalidInput("no address fits every clue; give each one after the screen has caught up")
            rows = search.candidates()
            print_table(
                ("row", "address", "hex", "type", "value"),
                ((row, one.address, f"{one.address:#x}", one.type, one.value) for row, one in enumerate(rows, 1)),
            )
            if name is not None:
                found = _choose(search, rows, pick, may_ask=script is None and sys.stdin.isatty())
                path = bench.save_variable(name, found, force=force)
                print(f"Wrote {name} ({found.type} at {found.address}) to {path}")
    if json:
        print_json({"left": len(search), "candidates": [one._asdict() for one in rows]})


def _search_by_script(bench: "Workbench", script: Path) -> "RamSearch":
    from gym_arcade.retro.tools.inputs import Press, read_inputs

    search = bench.search()
    for step in read_inputs(script, bench.buttons, clues=True):
        if isinstance(step, Press):
            bench.press(*step)
        else:
            print(f"{step}: {search.narrow(*step):,} left")
    return search


def _choose(search: "RamSearch", rows: list["Candidate"], pick: int | None, may_ask: bool) -> "Candidate":
    if pick is None and (answer := search.answer()):
        return answer
    # Play by hand cannot be repeated, so ask now.
    while may_ask and not 1 <= (pick or 0) <= len(rows):
        print(f"Which row, 1 to {len(rows)}? (Enter writes none) ", end="", flush=True)
        if not (reply := sys.stdin.readline().strip()):
            break
        pick = int(reply) if reply.isdecimal() else None
    if pick is None or not 1 <= pick <= len(rows):
        raise InvalidInput(f"{len(search):,} readings fit; add clues, or choose a row with --pick 1 to {len(rows)}")
    return rows[pick - 1]


def main(args: Sequence[str]) -> None:
    parse(run, "retro search", args)
