from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.agents.extractors import PooledCNN, Standardized
from gym_arcade.agents.settings import DQNSettings, PPOSettings, QRDQNSettings
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Selection, Settings, Training, load_agent

POOLS = [(3, 6), (2, 1)]  # each is compiled
REPLAY = {"n_envs": 4, "learning_starts": 64, "buffer_size": 500, "batch_size": 16, "target_update_interval": 128}


def test_standardized_inputs_have_mean_0_and_variance_1_and_a_constant_stays_small():
    extractor = Standardized(Box(-np.inf, np.inf, (3,)))
    noise = torch.randn(20_000, 3, generator=torch.Generator().manual_seed(0))
    inputs = noise * torch.tensor([0.1, 40, 0]) + torch.tensor([5, -300, 2 / 3])
    for batch in inputs.split(200):
        extractor(batch)
    outputs = extractor.eval()(inputs)
    assert outputs.mean(0).abs().max() < 0.01
    np.testing.assert_allclose(outputs.std(0), [1, 1, 0], atol=0.02)
    assert torch.equal(extractor(inputs[:2]), outputs[:2])


@given(st.sampled_from(POOLS), st.integers(1, 5), st.integers(1, 4), st.integers(1, 9), st.integers(0, 99))
def test_pooling_bytes_gives_each_blocks_mean(pool, depth, down, across, seed):
    shape = depth, down * pool[0], across * pool[1]
    images = np.random.default_rng(seed).integers(0, 256, (2, *shape), np.uint8)
    means = images.reshape(2, depth, down, pool[0], across, pool[1]).mean((3, 5)) / 255
    extractor = PooledCNN(Box(0, 255, shape, np.uint8), pool)
    pooled = extractor.from_bytes(torch.from_numpy(images), True)
    np.testing.assert_allclose(pooled, means, atol=1e-6)
    torch.testing.assert_close(extractor(torch.from_numpy(images) / 255), extractor.convolve(pooled))


def test_a_pool_that_would_drop_pixels_is_refused():
    with pytest.raises(InvalidInput, match="divide 84 and 84"):
        PooledCNN(Box(0, 255, (4, 84, 84), np.uint8), (5, 6))


@pytest.mark.parametrize(
    ("env", "agent"),
    [
        ("FlappyBirdFeatures-v0", PPOSettings(n_envs=4, batch_size=64)),
        ("FlappyBirdFeatures-v0", DQNSettings(**REPLAY)),
        ("FlappyBirdFeatures-v0", QRDQNSettings(**REPLAY)),
        ("FlappyBirdPixels-v0", DQNSettings(**REPLAY, pool=POOLS[0])),
    ],
)
def test_a_stored_agent_values_observations_as_it_did_and_playing_changes_nothing(env, agent, tmp_path):
    settings = Settings("test", env, replace(agent, standardize=True), 512, selection=Selection(games=2, cap=2))
    training = Training(settings, 1, tmp_path)
    training.run()
    trained, loaded = training.agent.learner, load_agent(tmp_path).learner
    observations = np.stack([trained.spaces.observation.sample() for _ in range(8)])
    for _ in range(2):
        np.testing.assert_array_equal(loaded.action_values(observations), trained.action_values(observations))
    means = [array for name, array in loaded.weights().items() if name.endswith("running_mean")]
    assert loaded.sees_images or means[0][0] == pytest.approx(4 / 6)  # the standard course's speed
