"""Playing a workbench's game by keyboard, to capture a start state or to give a search its clues."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from gym_arcade.engine.window import Window, has_display, load_pygame
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.retro.consoles import usual_keys
from gym_arcade.retro.tools.inputs import Clue
from gym_arcade.retro.tools.saving import NameTaken, Stored
from gym_arcade.retro.tools.search import CHANGES, RamSearch
from gym_arcade.retro.workbench import Workbench


def capture_by_keyboard(bench: Workbench, name: str | None, *, force: bool) -> Stored:
    """F5 saves and finishes. A moment that is refused is explained, and play goes on."""
    for event in _play(bench, "F5: save the start state"):
        if event.key == load_pygame().K_F5:
            try:
                return bench.save_state(name, force=force)
            except NameTaken:  # Getting here may have taken an hour, so take a free name.
                names = (f"Capture{number}" for number in itertools.count(1))
                free = next(name for name in names if not bench.integration.glob(f"{name}.*"))
                remark = f"the usual name was taken, so ask for it with state={free!r}"
                return bench.save_state(free)._replace(remark=remark)
            except InvalidInput as error:
                print(f"Not saved: {error}", flush=True)
    raise ArcadeError("no state was saved; press F5 in the game to save one")


def search_by_keyboard(bench: Workbench, search: RamSearch, on_clue: Callable[[Clue], None]) -> None:
    pygame, typed = load_pygame(), ""
    changes = {pygame.K_F1 + index: change for index, change in enumerate(CHANGES)}
    keys = ", ".join(f"F{number}: {change}" for number, change in enumerate(CHANGES, 1))
    for event in _play(bench, f"{keys}\nA number, then F5: equal to it, F8: start over"):
        if event.key in changes:
            on_clue(Clue(changes[event.key]))
        elif event.key == pygame.K_F5 and typed.lstrip("-"):
            on_clue(Clue("equal", int(typed)))
            typed = ""
        elif event.key == pygame.K_F8:
            search.restart()
            typed = ""
            print("Started over", flush=True)
        elif event.key == pygame.K_BACKSPACE or (event.unicode and re.fullmatch(r"-?\d{0,10}", typed + event.unicode)):
            typed = typed[:-1] if event.key == pygame.K_BACKSPACE else typed + event.unicode
            print(f"equal {typed:12}", end="\r", flush=True)


def _play(bench: Workbench, more_help: str) -> Iterator[Any]:
    """Run the game in a window until Escape or its close button, yielding each key press."""
    pygame = load_pygame()
    if not has_display():
        raise ArcadeError("there is no display to play on; give the inputs in a file with --script")
    keys = usual_keys(bench.console)
    buttons = {pygame.key.key_code(key): button for button, key in keys.items()}
    layout = ", ".join(f"{key.title()}: {button}" for button, key in keys.items() if key.upper() != button)
    print(f"Arrows: the pad, {layout}\nSpace: pause, Escape: finish, {more_help}", flush=True)
    paused = False
    with closing(Window(bench.integration.name, bench.emulator.frame_rate())) as window:
        while True:
            window.show(bench.emulator.screen())
            # A tap shorter than a frame still counts.
            tapped = set()
            for event in pygame.event.get():
                if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                    return
                if event.type == pygame.KEYDOWN:
                    paused ^= event.key == pygame.K_SPACE
                    tapped.add(event.key)
                    yield event
            if not paused:
                held = pygame.key.get_pressed()
                bench.press([button for key, button in buttons.items() if held[key] or key in tapped])
