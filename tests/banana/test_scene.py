import numpy as np
import pytest

from gym_arcade.banana import chart
from tests.banana.stage import BLUE, FORWARD, YELLOW, empty_arena, look, make, put


def on_map(picture, x, z):
    """The pixels around a point of the arena, which spans 380 of the map's 400."""
    column, row = round(600 + x * 380 / 99), round(200 - z * 380 / 99)
    return picture[row - 1 : row + 2, column - 1 : column + 2].reshape(-1, 3).astype(int)


def nearest(pixels, colour):
    return np.abs(pixels - colour).max(axis=1).min()


def test_the_map_shows_the_agent_the_bananas_and_what_each_ray_sees():
    env, game = empty_arena(-10, 20, 90, render_mode="rgb_array")
    put(game, YELLOW, 30, 20)
    put(game, BLUE, -30, -35)
    picture = env.render()
    assert picture.shape == (400, 800, 3)
    assert nearest(on_map(picture, -10, 20), chart.WHITE) == 0
    assert nearest(on_map(picture, 30, 20), chart.YELLOW) == 0
    assert nearest(on_map(picture, -30, -35), chart.BLUE) == 0
    assert nearest(on_map(picture, 10, 20), chart.YELLOW) < 90
    assert nearest(on_map(picture, 5, 35), chart.EDGE) < 20
    assert nearest(on_map(picture, 35, 20), chart.YELLOW) > 200


@pytest.mark.parametrize("seed", range(3))
def test_the_view_is_the_pixel_observation_with_decoration(seed):
    env = make("BananaPixels-v1", screen_size=(400, 400), render_mode="rgb_array")
    env.reset(seed=seed)
    observation = env.step(FORWARD)[0].transpose(1, 2, 0)
    view = env.render()[:, :400]
    np.testing.assert_array_equal(view[50:200], observation[50:200])
    assert np.abs(view[200:].astype(int) - observation[200:]).mean() < 15


def test_both_ids_draw_the_same_picture_and_leave_the_game_alone():
    pictures = []
    for name in ("Banana-v0", "BananaPixels-v1"):
        env = make(name, render_mode="rgb_array")
        env.reset(seed=1)
        observation, before = env.step(FORWARD)[0], env.unwrapped.states.copy()
        pictures.append(env.render())
        assert env.unwrapped.states == before
        np.testing.assert_array_equal(look(env.unwrapped), observation)
    np.testing.assert_array_equal(*pictures)
