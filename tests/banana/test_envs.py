import hashlib

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from gym_arcade.errors import InvalidInput
from tests.banana.stage import FORWARD, LEFT, look, make, readings

NAMES = ["Banana-v0", "BananaPixels-v1"]


def test_the_spaces():
    low, high = np.float32([0] * 35 + [-13] * 2), np.float32([1] * 35 + [13] * 2)
    assert make().observation_space == Box(low, high)
    assert make("BananaPixels-v1").observation_space == Box(0, 255, (3, 84, 84), np.uint8)
    assert make().action_space == make("BananaPixels-v1").action_space == Discrete(4)


@pytest.mark.parametrize(
    ("name", "keywords", "shape"),
    [
        ("Banana-v0", {"frame_stack": 4}, (148,)),
        ("BananaPixels-v1", {"frame_stack": 2, "screen_size": (32, 48)}, (6, 32, 48)),
        ("BananaPixels-v1", {"frame_stack": 4, "grayscale": True}, (4, 84, 84)),
    ],
)
def test_keywords_shape_the_observation(name, keywords, shape):
    stacked, plain = make(name, **keywords), make(name, **keywords | {"frame_stack": 1})
    stacked.reset(seed=0), plain.reset(seed=0)
    frames = [plain.step(LEFT)[0] for _ in range(keywords["frame_stack"])]
    *_, observation = (stacked.step(LEFT)[0] for _ in frames)
    assert observation.shape == stacked.observation_space.shape == shape
    np.testing.assert_array_equal(observation, np.concatenate(frames))


@pytest.mark.parametrize("keywords", [{"screen_size": 84}, {"screen_size": (4, 84)}, {"grayscale": "no"}])
def test_a_bad_keyword_is_named(keywords):
    with pytest.raises(InvalidInput, match=next(iter(keywords))):
        make("BananaPixels-v1", **keywords)


@pytest.mark.parametrize("name", NAMES)
def test_step_300_truncates_and_shows_the_same_world(name):
    env = make(name)
    env.reset(seed=2)
    observations, rewards, terminated, truncated, infos = zip(
        *(env.step(LEFT if step % 9 == 0 else FORWARD) for step in range(300)), strict=True
    )
    assert not any(terminated)
    assert truncated == (False,) * 299 + (True,)
    assert any(rewards)
    assert [info["score"] for info in infos] == np.cumsum(rewards).tolist()
    assert env.unwrapped.states["agent"]["y"] == 1
    np.testing.assert_array_equal(observations[-1], look(env.unwrapped))


def test_observations_stay_in_their_space():
    envs, random = gymnasium.make_vec("gym_arcade/Banana-v0", 512), np.random.default_rng(0)
    envs.reset(seed=0)
    restlessness = np.linspace(0, 1, 512)
    for _ in range(602):
        observations, *_ = envs.step(random.integers(4, size=512) * (random.random(512) < restlessness))
        assert observations in envs.observation_space
        assert (readings(observations)[..., :4].sum(axis=-1) == 1).all()


@pytest.mark.parametrize(
    ("name", "keywords", "digest"),
    [
        ("Banana-v0", {}, "35172f96a908b27a"),
        ("BananaPixels-v0", {}, "850395f12f0ae2be"),
        ("BananaPixels-v0", {"grayscale": True, "screen_size": (45, 64)}, "c937b84cd07e135d"),
        ("BananaPixels-v0", {"screen_size": (9, 31)}, "9a576f5308ce8c1f"),
        ("BananaPixels-v1", {}, "d43674e8a0751473"),
        ("BananaPixels-v1", {"grayscale": True, "screen_size": (45, 64)}, "33e3cc92f9223e8f"),
        ("BananaPixels-v1", {"screen_size": (9, 31)}, "6b498c7067e72e3a"),
    ],
)
def test_released_observations_and_rewards_never_change(name, keywords, digest):
    envs, hashed = gymnasium.make_vec(gymnasium.spec(f"gym_arcade/{name}"), 8, **keywords), hashlib.sha256()
    hashed.update(envs.reset(seed=0)[0])
    for step in range(400):
        actions = (step * step // 7 + 3 * np.arange(8)) % 11
        observations, rewards, *_ = envs.step(np.where(actions < 4, actions, FORWARD))
        hashed.update(observations)
        hashed.update(rewards)
    assert hashed.hexdigest()[:16] == digest
