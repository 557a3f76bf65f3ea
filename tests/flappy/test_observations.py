import hashlib

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.engine.records import fields_of
from gym_arcade.flappy import pixels
from gym_arcade.flappy.courses import COURSES
from gym_arcade.flappy.sounds import sound_of


def make(name, **keywords):
    return gymnasium.make(f"gym_arcade/FlappyBird{name}-v0", **keywords).unwrapped


def pilot(env):
    """Flap when about to sink below the next gap."""
    game = env.states[0]
    gap_top = next(pipe["gap_top"] for pipe in game["pipes"] if pipe["x"] >= 6)
    return int(game["bird"]["y"] + game["bird"]["velocity"] > gap_top + 68)


def flight(env, steps, seed=0):
    yield env.reset(seed=seed)[0], 0.0
    for _ in range(steps):
        observation, reward, terminated, truncated, _ = env.step(pilot(env))
        yield observation, reward
        if terminated or truncated:
            yield env.reset()[0], 0.0


@pytest.mark.parametrize("course", COURSES)
def test_six_features_describe_the_pipe_that_the_bird_has_not_left(course):
    env = make("Features", course=course)
    for observation, _ in flight(env, 1500):
        game = env.states[0]
        y, (x, gap_top) = game["bird"]["y"], next(pipe for pipe in game["pipes"].tolist() if int(pipe[0]) + 52 > 57)
        expected = [game["speed"] / 6, (380.48 - y) / 404.48, -game["bird"]["velocity"] / 10]
        expected += [(x - 91) / 200, (y - gap_top) / 200, (y + 24 - gap_top - 100) / 200]
        assert observation.tolist() == pytest.approx(expected, abs=1e-6)


@given(seed=st.integers(0, 2**32), flaps=st.floats(0, 1), course=st.sampled_from(list(COURSES)))
def test_six_features_stay_in_their_space(seed, flaps, course):
    envs = gymnasium.make_vec("gym_arcade/FlappyBirdFeatures-v0", 64, course=course)
    envs.reset(seed=seed)
    for actions in np.random.default_rng(seed).random((150, 64)) < flaps:
        assert envs.step(actions)[0] in envs.observation_space


def test_rewards_are_the_classic_ones_without_the_lidar_term():
    classic, features = make("", use_lidar=False), make("Features")
    classic.reset(seed=0)
    features.reset(seed=0)
    rewards = set()
    for step in range(200):
        features.states["pipes"] = classic.states["pipes"]
        action = 1 if step > 100 else pilot(classic)
        outcome = classic.step(action)[1:]
        assert features.step(action)[1:] == outcome
        rewards.add(outcome[0])
        if outcome[1]:
            break
    assert rewards >= {0.1, 1.0, -1.0}


@pytest.mark.parametrize("name", ["Features", "Pixels"])
def test_truncates_at_a_thousand_points_by_default(name):
    env = make(name)
    env.reset(seed=0)
    env.states["status"]["score"] = 999
    outcomes = [env.step(pilot(env))[2:] for _ in range(61)]
    assert outcomes[-2:] == [(False, False, {"score": 999}), (False, True, {"score": 1000})]


def test_skipping_repeats_the_action_and_sums_the_rewards():
    skipping, plain = make("Features", frame_skip=3), make("Features")
    skipping.reset(seed=1)
    plain.reset(seed=1)
    for action in [0, 1, 0, 0, 0, 1, 0]:
        observation, reward, *_ = skipping.step(action)
        ticks = [plain.step(action) for _ in range(3)]
        assert reward == pytest.approx(sum(tick[1] for tick in ticks))
        assert np.array_equal(observation, ticks[-1][0])


@pytest.mark.parametrize(("height", "width"), [(84, 84), (64, 36), (50, 121)])
def test_pixels_are_the_average_of_a_finely_drawn_scene(height, width):
    env, fine = make("Pixels", screen_size=(height, width), grayscale=False, frame_stack=1), 16
    ys, xs = np.ogrid[0.5 : height * fine, 0.5 : width * fine]
    ys, xs = ys * 512 / (height * fine), xs * 288 / (width * fine)
    for step, (observation, _) in enumerate(flight(env, 120)):
        if step % 30:
            continue
        game, scene = env.states[0], np.full((height * fine, width * fine, 3), pixels.SKY)
        for x, gap_top in game["pipes"].tolist():
            scene[(x <= xs) & (xs < x + 52) & ((ys < gap_top) | (ys >= gap_top + 100))] = pixels.PIPE
        scene[ys[:, 0] >= 404.48] = pixels.GROUND
        scene[(xs >= 57) & (xs < 91) & (game["bird"]["y"] <= ys) & (ys < game["bird"]["y"] + 24)] = pixels.BIRD
        expected = scene.reshape(height, fine, width, fine, 3).mean((1, 3)).transpose(2, 0, 1)
        assert np.abs(observation - expected).mean() < 0.3
        assert np.quantile(np.abs(observation - expected), 0.999) < 12


def test_a_move_of_one_pixel_shows():
    env, frames = make("Pixels", frame_stack=1), set()
    for y in range(200, 230):
        env.reset(seed=0)
        env.states["bird"]["y"] = y
        frames.add(env.step(1)[0].tobytes())
    assert len(frames) == 30


@pytest.mark.parametrize(
    ("name", "keywords", "digest"),
    [
        ("Features", {}, "c812601f04b56c3e"),
        ("Features", {"course": "wide"}, "9f4712f1b7e9d9a2"),
        ("Features", {"course": "rush"}, "16c190addaa70f4b"),
        ("Pixels", {}, "964d394a0e2a7bfd"),
        ("Pixels", {"grayscale": False, "screen_size": (60, 40), "frame_skip": 2}, "9c88ee52a9df1bd0"),
    ],
)
def test_released_observations_never_change(name, keywords, digest):
    observations = b"".join(observation.tobytes() for observation, _ in flight(make(name, **keywords), 600))
    assert hashlib.sha256(observations).hexdigest()[:16] == digest


def test_each_look_draws_differently_and_observes_alike():
    looks = [{}, {"bird_color": "red"}, {"pipe_color": "red"}, {"background": "night"}, {"background": None}]
    pictures, observations = set(), set()
    for look in [*looks, {"debug": True}]:
        env = make("", render_mode="rgb_array", **look)
        observations.add(list(flight(env, 40))[-1][0].tobytes())
        pictures.add(env.render().tobytes())
    assert (len(pictures), len(observations)) == (6, 1)


@pytest.mark.parametrize("size", [(64, 64), (400, 600), (1000, 90)])
def test_the_picture_fills_any_screen(size):
    env = make("", render_mode="rgb_array", screen_size=size)
    env.reset(seed=0)
    assert env.render().shape == (size[1], size[0], 3)


def test_flaps_points_and_crashes_each_have_a_sound():
    env, lengths = make("", render_mode="human", audio_on=True), set()
    env.render_mode = None
    env.reset(seed=0)
    while not env.step(pilot(env) if env.states[0]["status"]["score"] < 1 else 0)[2]:
        lengths.add(np.size(sound_of(fields_of(env.states))))
    lengths.add(np.size(sound_of(fields_of(env.states))))
    assert len(lengths) == 4  # with silence
    env.render_mode = "human"
    env.reset()
    env.close()
