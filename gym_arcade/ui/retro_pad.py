"""Playing a workbench's game by keyboard, for the commands that add keys of their own."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from gym_arcade.engine.window import Window, has_display, load_pygame
from gym_arcade.errors import ArcadeError
from gym_arcade.retro.consoles import usual_keys
from gym_arcade.retro.workbench import Workbench


def play(bench: Workbench, more_help: str) -> Iterator[Any]:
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
