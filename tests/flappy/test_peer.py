"""`FlappyBird-v0` against flappy-bird-gymnasium 0.4.0: its recordings, and itself where it is installed."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.errors import InvalidInput

ENV = "gym_arcade/FlappyBird-v0"


def assert_same_observation(ours, theirs, keywords):
    clipped = keywords.get("use_lidar", True) and keywords.get("normalize_obs", True)
    if keywords.get("use_lidar", True):
        np.testing.assert_allclose(ours, np.minimum(theirs, 1) if clipped else theirs, rtol=0, atol=1e-12)
    else:
        np.testing.assert_array_equal(ours, theirs)


def replay(path):
    recording = np.load(path)
    for run in json.loads(str(recording["meta"])):
        names = ("action", "obs", "reward", "terminated", "truncated", "score")
        env, seed = gymnasium.make(ENV, **run["kwargs"]), run["seed"]
        for action, obs, *outcome in zip(*(recording[f"{run['run']}_{name}"] for name in names), strict=True):
            if action < 0:
                ours, seed = env.reset(seed=seed)[0], None
            else:
                ours, reward, terminated, truncated, info = env.step(action)
                assert [reward, terminated, truncated, info["score"]] == outcome
            assert_same_observation(ours, obs, run["kwargs"])


@pytest.mark.parametrize("name", ["golden_features.npz", "golden_lidar.npz"])
def test_replays_the_recordings(name):
    replay(Path(__file__).with_name(name))


@pytest.mark.parametrize("name", ["golden_features.npz", "golden_lidar.npz"])
def test_replays_the_full_recordings(name, reference_data):
    replay(reference_data / "flappy" / name)


@pytest.fixture(scope="module")
def peer():
    ours = gymnasium.registry["FlappyBird-v0"]
    module = pytest.importorskip("flappy_bird_gymnasium", reason="`make test` installs the peer")
    gymnasium.registry["FlappyBird-v0"] = ours
    return module.FlappyBirdEnv


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@given(
    keywords=st.fixed_dictionaries(
        {
            "screen_size": st.just((288, 512)) | st.tuples(st.integers(64, 900), st.integers(200, 1600)),
            "pipe_gap": st.integers(60, 400),
            "use_lidar": st.booleans(),
            "normalize_obs": st.booleans(),
            "score_limit": st.none() | st.integers(0, 3),
        }
    ),
    seed=st.integers(0, 2**64),
)
def test_equals_the_peer_under_any_keywords(peer, keywords, seed):
    ours, theirs, random = gymnasium.make(ENV, **keywords), peer(**keywords), np.random.default_rng(seed)
    assert ours.observation_space == theirs.observation_space
    assert_same_observation(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0], keywords)
    aim = int(keywords["screen_size"][1] * 0.158) + 30 + keywords["pipe_gap"] * random.uniform(0.4, 1)
    for _ in range(200 if keywords["use_lidar"] else 1000):
        action = int(ours.unwrapped.states[0]["bird"]["y"] > aim or random.random() < 0.02)
        (our_obs, *our_outcome), (their_obs, *their_outcome) = ours.step(action), theirs.step(action)
        assert our_outcome == their_outcome
        assert_same_observation(our_obs, their_obs, keywords)
        if our_outcome[1]:
            assert_same_observation(ours.reset()[0], theirs.reset()[0], keywords)


def test_spaces_equal_the_peers():
    for use_lidar, normalize_obs, low, high, size in [
        (True, True, 0, 1, 180),
        (True, False, 0, np.inf, 180),
        (False, True, -1, 1, 12),
        (False, False, -np.inf, np.inf, 12),
    ]:
        env = gymnasium.make(ENV, use_lidar=use_lidar, normalize_obs=normalize_obs)
        assert env.observation_space == Box(low, high, (size,), np.float64)


def test_a_dead_bird_stays_dead():
    env = gymnasium.make(ENV)
    env.reset(seed=0)
    assert [env.step(0)[2] for _ in range(31)] == [False] * 30 + [True]
    with pytest.raises(ResetNeeded):
        env.step(1)


@pytest.mark.parametrize("flap", [1, True, 1.0, np.int8(1), np.bool_(True), np.array(1), np.array([1])])
def test_takes_a_flap_in_any_form_that_the_peer_took(flap):
    env = gymnasium.make(ENV, use_lidar=False, normalize_obs=False)
    env.reset(seed=0)
    assert env.step(flap)[0][10] == -9


def test_an_assigned_generator_decides_the_course():
    env = gymnasium.make(ENV).unwrapped
    env.reset(seed=5)
    env.np_random = np.random.default_rng(0)
    env.reset()
    assert env.states[0]["pipes"]["gap_top"].tolist() == [160, 150, 140]


@pytest.mark.parametrize(
    "keyword",
    [
        {"bird_color": "pink"},
        {"background": "dusk"},
        {"screen_size": (288,)},
        {"screen_size": (10**6, 512)},
        {"pipe_gap": -1},
        {"use_lidar": "False"},
        {"score_limit": "10"},
    ],
)
def test_refuses_wrong_values(keyword):
    with pytest.raises(InvalidInput, match=next(iter(keyword))):
        gymnasium.make(ENV, **keyword)
