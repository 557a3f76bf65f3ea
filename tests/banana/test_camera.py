import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.banana.camera import observe
from gym_arcade.banana.figure import BALLS
from tests.banana.stage import BLUE, YELLOW, empty_arena, look, make, put

SAMPLES = 8


def stage(*pose, **keywords):
    return empty_arena(*pose, name="BananaPixels-v0", **keywords)


def sight_lines(agent, height, width):
    """The eye, and several directions through each pixel."""
    yaw, spread = np.radians(agent.yaw), np.tan(np.radians(20))
    down, aside = (spread * ((np.arange(side * SAMPLES) + 0.5) / (side * SAMPLES) * 2 - 1) for side in (height, width))
    right, forward = np.array([np.cos(yaw), 0, -np.sin(yaw)]), np.array([np.sin(yaw), 0, np.cos(yaw)])
    lines = forward + aside[:, None] * right + down[:, None, None] * [0, -1, 0]
    return np.array([agent.x, agent.y + 1, agent.z]), lines / np.linalg.norm(lines, axis=-1, keepdims=True)


def averaged(samples):
    return samples.reshape(len(samples) // SAMPLES, SAMPLES, -1, SAMPLES, *samples.shape[2:]).mean(axis=(1, 3))


@given(st.floats(-48.7, 48.7), st.floats(-48.7, 48.7), st.integers(0, 359), st.sampled_from([(84, 84), (9, 31)]))
def test_the_arena_agrees_with_a_ray_tracer(x, z, yaw, size):
    env, game = stage(x, z, yaw, screen_size=size)
    eye, lines = sight_lines(game.agent, *size)
    to_x, to_z = ((49.5 * np.sign(lines[..., axis]) - eye[axis]) / lines[..., axis] for axis in (0, 2))
    heights = (eye[1] + np.minimum(to_x, to_z) * lines[..., 1])[..., None]
    walls = np.where((to_x < to_z)[..., None], [170, 170, 173], [189, 189, 192])
    traced = np.where(heights > 5, 255 * np.array([0.838, 0.727, 0.586]), np.where(heights < 0.5, 255, walls))
    errors = np.abs(look(env).transpose(1, 2, 0) - averaged(traced))
    assert errors.mean() < 1
    assert errors.max() < 25


@pytest.mark.parametrize(("x", "z", "yaw"), [(0, 5, 90), (1.5, 7, 40), (-2, 12, 0), (-3, 8, 250), (4, 20, 110)])
def test_a_bananas_outline_agrees_with_a_ray_tracer(x, z, yaw):
    env, game = stage(0, -40)
    put(game, BLUE, x, z - 40, yaw)
    eye, lines = sight_lines(game.agent, 84, 84)
    traced = np.zeros(lines.shape[:2], bool)
    for along, rise, radius in BALLS:
        centre = [x + along * np.sin(np.radians(yaw)), 1.044 + rise, z - 40 + along * np.cos(np.radians(yaw))] - eye
        traced |= lines @ centre > np.sqrt(centre @ centre - radius**2)
    below_wall = np.s_[45:]
    cover, expected = ((255 - look(env)[1]) / (255 - 36))[below_wall], averaged(traced)[below_wall]
    assert np.minimum(cover, expected).sum() / np.maximum(cover, expected).sum() > 0.8


def test_a_banana_fits_the_real_mesh():
    along, rise, radius = BALLS.T
    half_sizes = radius.max(), (abs(along) + radius).max(), (abs(rise) + radius).max()
    assert half_sizes == pytest.approx((0.25, 1.12, 0.38), abs=0.025)


@given(st.floats(3, 125), st.floats(-0.02, 0.02), st.integers(0, 359))
def test_a_banana_shows_its_colour_from_any_distance(distance, slope, yaw):
    env, game = stage(-45, -45, 45)
    empty, blueness = look(env).astype(int), []
    for slot in (YELLOW, BLUE):
        game.bananas.x[:] = -1e6
        put(game, slot, -45 + distance * (0.707 + slope), -45 + distance * (0.707 - slope), yaw)
        red, _, blue = (look(env) - empty).sum(axis=(1, 2))
        blueness.append(blue - red)
    assert blueness[0] < -20
    assert blueness[1] > 15


@pytest.mark.parametrize(("near", "far"), [(YELLOW, BLUE), (BLUE, YELLOW)])
def test_a_near_banana_hides_a_far_one(near, far):
    env, game = stage()
    put(game, near, 0, 5, 90, y=2.15)
    alone = look(env)
    put(game, far, 0, 20, 90, y=2)
    np.testing.assert_array_equal(look(env)[:, 39:45, 36:48], alone[:, 39:45, 36:48])


def test_what_is_behind_the_camera_is_not_drawn():
    env, game = stage()
    empty = look(env)
    for slot, z in enumerate([-0.1, -1, -2, -30]):
        put(game, slot, 0, z, 90, y=2)
    np.testing.assert_array_equal(look(env), empty)


@given(st.integers(0, 2**32), st.integers(8, 200), st.integers(8, 200))
def test_bananas_around_the_eye_are_drawn_within_the_frame(seed, height, width):
    env, game = stage(screen_size=(height, width))
    random = np.random.default_rng(seed)
    for slot in range(60):
        put(game, slot, *random.uniform(-2, 2, 2), random.uniform(0, 360), random.uniform(1, 4))
    frames = np.full((3, 3 * height * width), 7, np.uint8)
    observe(env.states[0], env.game.rules[0], frames[1])
    assert (frames[[0, 2]] == 7).all()
    np.testing.assert_array_equal(frames[1], look(env).ravel())


@pytest.mark.parametrize("seed", range(4))
def test_grey_is_the_luma_of_colour(seed):
    colour, grey = (make("BananaPixels-v0", grayscale=flag).reset(seed=seed)[0] for flag in (False, True))
    np.testing.assert_allclose(grey[0], np.tensordot([0.299, 0.587, 0.114], colour, 1), atol=2)
