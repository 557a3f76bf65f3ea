from collections.abc import Sequence
from pathlib import Path

from gym_arcade.cli.console import parse


def run(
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
    from gym_arcade.retro.tools.inputs import Press, read_inputs
    from gym_arcade.retro.tools.saving import check_name_is_free, check_state_name
    from gym_arcade.retro.workbench import Workbench
    from gym_arcade.ui.retro_capture import capture_by_keyboard

    with Workbench(game, state, power_on=True, sav=sav) as bench:
        name = name and check_state_name(name)
        if script is None:
            if name and not force:
                check_name_is_free(bench.integration, name)
            capture_by_keyboard(bench, name, force=force)
            return
        for step in read_inputs(script, bench.buttons, clues=False):
            if isinstance(step, Press):
                bench.press(*step)
        print(bench.save_state(name, force=force))


def main(args: Sequence[str]) -> None:
    parse(run, "retro capture", args)
