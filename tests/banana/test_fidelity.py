"""The simulator against what Unity's own player produced."""

import json

import gymnasium
import numpy as np
import pytest

from tests.banana.stage import empty_arena, readings

OPENING = [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]
OPENING_SPEEDS = [7.8105, 10.5167, 11.6586, 12.1404, 12.3437, -1.6789, 7.1882, 10.2541, 9.8872, 10.5429, 10.8196]


@pytest.mark.parametrize("yaw", [0, 90, 217])
def test_the_opening_speeds_are_the_real_players(yaw):
    env, _ = empty_arena(yaw=yaw, y=2.0)
    observations = np.array([env.step(action)[0] for action in OPENING])
    np.testing.assert_allclose(observations[:, 36], OPENING_SPEEDS, rtol=0, atol=1e-4)
    np.testing.assert_allclose(observations[:, 35], 0, atol=1e-4)


@pytest.fixture(scope="module")
def replay(reference_data):
    """Our observations and the real ones. The log's bananas are unknown, and its last row shows the next world."""
    log = np.load(reference_data / "banana" / "real_episode.npz")
    env, _ = empty_arena(x=31.9, z=41.5412, yaw=318, y=2.0)
    return np.array([env.step(action)[0] for action in log["actions"][:-1]]), log["next_obs"][:-1]


def test_a_real_episodes_velocities_replay(replay):
    ours, real = replay
    assert len(real) == 299
    assert np.sum(np.abs(ours - real)[:, 35:].max(axis=1) < 0.05) >= 298


def test_a_real_episodes_walls_replay(replay):
    ours, real = map(readings, replay)
    walls, misses = real[..., 1] == 1, real[..., 3] == 1
    assert ours[walls, 1].all()
    assert ours[misses, 3].mean() > 0.99
    assert np.median(np.abs(ours - real)[walls, 4]) * 50 < 0.03


def greedy_score(weights, envs):
    observations, _ = envs.reset(seed=0)
    for _ in range(300):
        values = observations @ weights["w0"].T + weights["b0"]
        for layer in range(1, len(weights) // 2):
            values = np.maximum(values, 0) @ weights[f"w{layer}"].T + weights[f"b{layer}"]
        observations, *_, infos = envs.step(values.argmax(axis=1))
    return infos["score"].mean()


def test_agents_trained_in_the_real_player_score_as_their_authors_report(reference_data):
    folder = reference_data / "banana" / "agents"
    agents, envs = json.loads((folder / "index.json").read_text()), gymnasium.make_vec("gym_arcade/Banana-v0", 200)
    errors = [greedy_score(dict(np.load(folder / agent["file"])), envs) - agent["reported"] for agent in agents]
    assert len(errors) == 8
    assert abs(np.mean(errors)) < 1.0
    assert np.abs(errors).max() < 2.0
