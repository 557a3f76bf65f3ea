import numpy as np
import pytest

from gym_arcade.engine.window import Window, load_pygame

pytest.importorskip("pygame")
RED = np.full((40, 60, 3), (255, 0, 0), np.uint8)


def test_closing_one_window_leaves_another_working():
    first, second = Window("first", 1000), Window("second", 1000)
    first.show(RED)
    second.show(RED)
    first.close()
    second.show(RED[..., ::-1])
    assert second._renderer.to_surface(load_pygame().Surface((2000, 2000))).get_at((5, 5))[:3] == (0, 0, 255)
    second.close()


def test_the_close_button_closes_only_its_own_window_for_good():
    pygame, first, second = load_pygame(), Window("first", 1000), Window("second", 1000)
    first.show(RED)
    second.show(RED)
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=second._window))
    for window in (first, second, second):
        window.show(RED)
    assert (first._window is None, second._window is None) == (False, True)
    first.close()
