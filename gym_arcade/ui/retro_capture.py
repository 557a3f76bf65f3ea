"""Playing by keyboard to the moment that episodes should start from."""

import itertools

from gym_arcade.engine.window import load_pygame
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.retro.tools.saving import NameTaken, Stored
from gym_arcade.retro.workbench import Workbench
from gym_arcade.ui.retro_pad import play


def capture_by_keyboard(bench: Workbench, name: str | None, *, force: bool) -> None:
    """F5 saves and finishes. A moment that is refused is explained, and play goes on."""
    for event in play(bench, "F5: save the start state"):
        if event.key == load_pygame().K_F5:
            try:
                print(_save(bench, name, force))
                return
            except InvalidInput as error:
                print(f"Not saved: {error}", flush=True)
    raise ArcadeError("no state was saved; press F5 in the game to save one")


def _save(bench: Workbench, name: str | None, force: bool) -> Stored:
    """Getting here may have taken an hour, so a name that is taken gives way to a free one."""
    try:
        return bench.save_state(name, force=force)
    except NameTaken:
        names = (f"Capture{number}" for number in itertools.count(1))
        stored = bench.save_state(next(name for name in names if not bench.integration.glob(f"{name}.*")))
        return stored._replace(remark=f"the usual name was taken, so ask for it with state={stored.path.stem!r}")
