import gymnasium
import numpy as np
import pytest

from gym_arcade.engine.window import SAMPLE_RATE, Window, load_pygame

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


def test_a_window_outlives_another_game_that_quits_pygame():
    window = Window("ours", 1000)
    window.show(RED)
    with gymnasium.make("CartPole-v1", render_mode="rgb_array") as theirs:
        theirs.reset(seed=0)
        theirs.render()
    window.show(RED[..., ::-1])
    assert window._renderer.to_surface(load_pygame().Surface((2000, 2000))).get_at((5, 5))[:3] == (0, 0, 255)
    window.close()


@pytest.mark.parametrize(("rate", "channels"), [(22050, 1), (44100, 2), (48000, 2)])
def test_a_sound_keeps_its_length_in_a_mixer_that_the_user_started(rate, channels):
    mixer = load_pygame().mixer
    mixer.quit()
    mixer.init(rate, channels=channels)
    Window("ours", 1000).play(np.zeros(10 * SAMPLE_RATE, np.int16))
    assert mixer.Channel(0).get_sound().get_length() == pytest.approx(10, abs=0.01)
    mixer.quit()
