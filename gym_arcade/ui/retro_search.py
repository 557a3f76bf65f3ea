"""Narrowing a RAM search by keyboard while the game runs."""

import re

from gym_arcade.engine.window import load_pygame
from gym_arcade.retro.tools.inputs import Clue
from gym_arcade.retro.tools.search import CHANGES, RamSearch
from gym_arcade.retro.workbench import Workbench
from gym_arcade.ui.retro_pad import play


def search_by_keyboard(bench: Workbench) -> RamSearch:
    pygame = load_pygame()
    changes = {pygame.K_F1 + index: change for index, change in enumerate(CHANGES)}
    keys = ", ".join(f"F{number}: {change}" for number, change in enumerate(CHANGES, 1))
    search, typed = bench.search(), ""
    for event in play(bench, f"{keys}\nA number, then F5: equal to it, F8: start over"):
        if event.key in changes:
            _narrow(search, Clue(changes[event.key]))
        elif event.key == pygame.K_F5 and typed.lstrip("-"):
            _narrow(search, Clue("equal", int(typed)))
            typed = ""
        elif event.key == pygame.K_F8:
            search, typed = bench.search(), ""
            print("Started over", flush=True)
        elif event.key == pygame.K_BACKSPACE or (event.unicode and re.fullmatch(r"-?\d{0,10}", typed + event.unicode)):
            typed = typed[:-1] if event.key == pygame.K_BACKSPACE else typed + event.unicode
            print(f"equal {typed:12}", end="\r", flush=True)
    return search


def _narrow(search: RamSearch, clue: Clue) -> None:
    left = search.narrow(*clue)
    print(f"{clue}: {left:,} left" + ("; one variable fits, so press Escape" if search.answer() else ""), flush=True)
