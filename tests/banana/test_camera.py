import json

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gym_arcade.agents.making import make_single, make_vector
from gym_arcade.banana.camera import observe
from gym_arcade.banana.figure import PLUMP, SLIM
from tests.banana.stage import BLUE, RESTING, YELLOW, empty_arena, look, make, put

SAMPLES = 8
V0, V1 = "BananaPixels-v0", "BananaPixels-v1"
both_versions = pytest.mark.parametrize("name", [V0, V1])


def stage(*pose, name=V1, **keywords):
    return empty_arena(*pose, name=name, **keywords)


def sight_lines(agent, height, width):
    """The eye, and several directions through each pixel."""
    yaw, spread = np.radians(agent.yaw), np.tan(np.radians(20))
    down, aside = (spread * ((np.arange(side * SAMPLES) + 0.5) / (side * SAMPLES) * 2 - 1) for side in (height, width))
    right, forward = np.array([np.cos(yaw), 0, -np.sin(yaw)]), np.array([np.sin(yaw), 0, np.cos(yaw)])
    lines = forward + aside[:, None] * right + down[:, None, None] * [0, -1, 0]
    return np.array([agent.x, agent.y + 1, agent.z]), lines / np.linalg.norm(lines, axis=-1, keepdims=True)


def averaged(samples):
    return samples.reshape(len(samples) // SAMPLES, SAMPLES, -1, SAMPLES, *samples.shape[2:]).mean(axis=(1, 3))


def unity_floor(lines):
    """Unity's Standard shader, with the scene's light and the floor's material."""
    up, halfway = np.abs(lines[..., 1:2]), np.sqrt((1 - lines @ [[0.5], [0.707], [-0.5]]) / 2)
    grazing, sun = 2 * halfway**2 - 0.5, np.array([0.503, 0.436, 0.351])
    diffuse = 0.707 * (1 + 0.0022 * grazing) * (1 + grazing * (1 - up) ** 5)
    gloss = 0.707 * np.sqrt(0.5 / (0.707 + up)) * (0.221 + 0.779 * (1 - halfway) ** 5)
    return 255 * np.minimum(1, 0.779 * (0.537 + sun * diffuse) + sun * gloss)


@both_versions
@given(st.floats(-48.7, 48.7), st.floats(-48.7, 48.7), st.integers(0, 359), st.sampled_from([(84, 84), (9, 31)]))
def test_the_arena_agrees_with_a_ray_tracer(name, x, z, yaw, size):
    env, game = stage(x, z, yaw, name=name, screen_size=size)
    eye, lines = sight_lines(game.agent, *size)
    to_x, to_z = ((49.5 * np.sign(lines[..., axis]) - eye[axis]) / lines[..., axis] for axis in (0, 2))
    heights = (eye[1] + np.minimum(to_x, to_z) * lines[..., 1])[..., None]
    if name == V0:
        walls, floor = np.where((to_x < to_z)[..., None], [170, 170, 173], [189, 189, 192]), 255
    else:
        unlit = np.where(to_x < to_z, lines[..., 0] > 0, lines[..., 2] < 0)
        walls, floor = np.where(unlit[..., None], [79, 79, 80], [123, 117, 111]), unity_floor(lines)
    traced = np.where(heights > 5, 255 * np.array([0.838, 0.727, 0.586]), np.where(heights < 0.5, floor, walls))
    errors = np.abs(look(env).transpose(1, 2, 0) - averaged(traced))
    assert errors.mean() < (1 if name == V0 else 1.7)
    assert errors.max() < (25 if name == V0 else 35)  # the tracer's samples miss more where edges are starker


@pytest.mark.parametrize(
    ("yaw", "colours"),
    [
        (315, [(255, 244, 218), (242, 224, 201), (204, 191, 175)]),
        (45, [(224, 209, 189), (215, 201, 182), (198, 186, 170)]),
        (225, [(224, 209, 189), (215, 201, 182), (198, 186, 170)]),
        (135, [(188, 177, 163), (191, 180, 166), (193, 181, 167)]),
    ],
)
def test_the_floor_is_brightest_near_the_horizon_with_the_sun_behind(yaw, colours):
    env, _ = stage(yaw=yaw)
    np.testing.assert_allclose(look(env)[:, [46, 55, 83], 42].T, colours, atol=3)


@pytest.mark.parametrize(("name", "balls", "green"), [(V0, SLIM, 36), (V1, PLUMP, 23)], ids=[V0, V1])
@pytest.mark.parametrize(("x", "z", "yaw"), [(0, 5, 90), (1.5, 7, 40), (-2, 12, 0), (-3, 8, 250), (4, 20, 110)])
def test_a_bananas_outline_agrees_with_a_ray_tracer(name, balls, green, x, z, yaw):
    env, game = stage(0, -40, name=name)
    empty = look(env)[1].astype(int)
    put(game, BLUE, x, z - 40, yaw)
    eye, lines = sight_lines(game.agent, 84, 84)
    traced = np.zeros(lines.shape[:2], bool)
    for along, rise, radius in balls:
        centre = [x + along * np.sin(np.radians(yaw)), 1.044 + rise, z - 40 + along * np.cos(np.radians(yaw))] - eye
        traced |= lines @ centre > np.sqrt(centre @ centre - radius**2)
    cover, expected = (empty - look(env)[1]) / (empty - green), averaged(traced)
    assert np.minimum(cover, expected).sum() / np.maximum(cover, expected).sum() > 0.8


def test_a_resting_banana_has_the_real_meshs_sizes():
    along, rise, radius = PLUMP.T
    sizes = 2 * radius.max(), np.ptp([along - radius, along + radius]), (rise - radius).min(), (rise + radius).max()
    assert sizes == pytest.approx((0.5, 2.25, 0.47 - RESTING, 1.21 - RESTING), abs=0.06)


@both_versions
@given(st.floats(3, 125), st.floats(-0.02, 0.02), st.integers(0, 359))
def test_a_banana_shows_its_colour_from_any_distance(name, distance, slope, yaw):
    env, game = stage(-45, -45, 45, name=name)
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


@both_versions
@pytest.mark.parametrize("seed", range(4))
def test_grey_is_the_luma_of_colour(name, seed):
    colour, grey = (make(name, grayscale=flag).reset(seed=seed)[0] for flag in (False, True))
    np.testing.assert_allclose(grey[0], np.tensordot([0.299, 0.587, 0.114], colour, 1), atol=2 if name == V0 else 3)


def test_tools_make_the_old_version_without_calling_it_out_of_date(recwarn):
    make_single(V0), make_vector(V0, 2, AutoresetMode.SAME_STEP)
    assert not recwarn.list


@pytest.fixture(scope="module")
def real_frames(reference_data):
    """Each frame of the real player by name, with the pose that was fitted to it."""
    folder = reference_data / "banana" / "frames"
    sources = json.loads((folder / "sources.json").read_text())
    pictures = [np.array(Image.open(folder / source["file"]).convert("RGB"), int) for source in sources]
    return {source["file"]: (real, source["fitted_camera"]) for source, real in zip(sources, pictures, strict=True)}


def stage_at(camera, name=V1):
    return stage(camera["x"], camera["z"], round(camera["yaw"]) % 360, camera["y"] - 1, name=name)


def errors_against(real_frames, name):
    """(frame, row, column): the error in each pixel's worst channel. Our arena is empty, so real bananas count too."""
    ours = [look(stage_at(camera, name)[0]).transpose(1, 2, 0) for _, camera in real_frames.values()]
    return np.abs(np.array([real for real, _ in real_frames.values()]) - ours).max(axis=-1)


def test_the_arena_matches_each_real_frame(real_frames):
    errors = errors_against(real_frames, V1)
    assert len(errors) == 20
    assert np.median(errors, axis=(1, 2)).max() <= 3
    # The sky is nearly half of a frame, so that median alone would let a wrong floor or wall through.
    assert np.median(errors[:, 42:]) <= 3
    assert np.mean(errors < 16, axis=(1, 2)).min() > 0.8
    assert np.median(errors_against(real_frames, V0)[:, 42:]) > 50


@pytest.mark.parametrize(
    ("file", "slot", "aside", "ahead", "yaw"),  # fitted by a search for the least error
    [
        ("aanrran_02.png", YELLOW, -2.14, 8.18, 331),
        ("aanrran_20.png", YELLOW, -1.59, 11.85, 108),
        ("aanrran_29.png", YELLOW, 0.44, 9.1, 266),
        ("aanrran_08.png", BLUE, -4.75, 13.64, 112),
        ("aanrran_17.png", BLUE, 1.7, 9.93, 264),
        ("aanrran_25.png", BLUE, 4.71, 14.32, 69),
    ],
)
def test_a_banana_matches_a_real_one(real_frames, file, slot, aside, ahead, yaw):
    real, camera = real_frames[file]
    env, game = stage_at(camera)
    empty, offset = look(env).transpose(1, 2, 0), (aside + 1j * ahead) * np.exp(-1j * np.radians(game.agent.yaw))
    put(game, slot, camera["x"] + offset.real, camera["z"] + offset.imag, yaw)
    ours = look(env).transpose(1, 2, 0).astype(int)
    rows, columns = np.nonzero((ours != empty).any(axis=-1))
    box = np.s_[rows.min() - 1 : rows.max() + 3, max(columns.min() - 2, 0) : columns.max() + 3]
    channel = 2 if slot == YELLOW else 1  # the one in which it differs most from the floor
    drawn, seen = ((empty - picture)[box][..., channel] > 65 for picture in (ours, real))
    assert (drawn & seen).sum() / (drawn | seen).sum() > 0.75
    np.testing.assert_allclose(*(np.median(picture[box][drawn & seen], axis=0) for picture in (ours, real)), atol=25)
