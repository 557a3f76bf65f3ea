import csv
from contextlib import closing
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import ClipReward
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common import env_util
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from gym_arcade.agents import SB3VecEnv, make_vec_env
from gym_arcade.agents.seeds import NARROW, WIDE
from gym_arcade.errors import InvalidInput
from gym_arcade.wrappers import FrameStack

FLAPPY = "gym_arcade/FlappyBirdFeatures-v0"


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("env_id", "kind", "limit"), [(FLAPPY, "native", 40), ("CartPole-v1", "sync", 14), ("CartPole-v1", "async", 14)]
)
def test_equals_sb3s_own_vec_env(env_id, kind, limit, mode):
    if kind == "native":
        vector = gymnasium.make_vec(env_id, 3, autoreset_mode=mode, max_episode_steps=limit)
    else:
        vector = gymnasium.make_vec(env_id, 3, kind, {"autoreset_mode": mode, "copy": False}, max_episode_steps=limit)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make(env_id, max_episode_steps=limit))] * 3)
    with closing(SB3VecEnv(vector)) as ours:
        ours.seed(5)
        theirs.seed(5)
        assert np.array_equal(ours.reset(), theirs.reset())
        assert not ours.has_attr("no_such_thing")
        batches = np.random.default_rng(0).random((100, 3)) < [0, 0.3, 0.5]
        steps = [(ours.step(actions), theirs.step(actions)) for actions in batches.astype(int)]
    time_outs = set()
    for our_step, their_step in steps:
        for our_info, their_info in zip(our_step[3], their_step[3], strict=True):
            if "episode" in their_info:
                our_episode, their_episode = our_info.pop("episode"), their_info.pop("episode")
                assert (our_episode["r"], our_episode["l"]) == pytest.approx((their_episode["r"], their_episode["l"]))
                time_outs.add(their_info["TimeLimit.truncated"])
        np.testing.assert_equal(our_step, their_step)
    assert time_outs == {True, False}


def test_a_vector_that_cannot_restart_one_game_is_replaced_or_else_refused():
    """Gymnasium's own CartPole vector restarts a step late, and ignores `reset_mask`."""

    def episodes(vector):
        envs = SB3VecEnv(vector)
        envs.seed(0)
        envs.reset()
        infos = [info for _ in range(30) for info in envs.step(np.array([0, 1, 1, 0]))[3]]
        return [(info["episode"]["r"], info["episode"]["l"]) for info in infos if "episode" in info]

    assert episodes(gymnasium.make_vec("CartPole-v1", 4, max_episode_steps=5)) == [(5, 5)] * 24
    with pytest.raises(InvalidInput, match="sync"):
        episodes(gymnasium.wrappers.vector.ClipReward(gymnasium.make_vec("CartPole-v1", 4), 0, 1))


def test_sb3_trains_and_evaluates_through_it(recwarn):
    envs = VecNormalize(make_vec_env("FlappyBirdFeatures-v0", 4, seed=0, score_limit=2))
    model = PPO("MlpPolicy", envs, n_steps=64, n_epochs=1).learn(256)
    returns, lengths = evaluate_policy(model, envs, 4, return_episode_rewards=True)
    assert model.ep_info_buffer and min(lengths) >= 31 and len(returns) == 4
    assert not [warning for warning in recwarn if "Monitor" in str(warning.message)]


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_attributes_and_methods_take_indices(kind):
    with closing(SB3VecEnv(gymnasium.make_vec("CartPole-v1", 3, kind))) as envs:
        envs.set_attr("gravity", 3.0)
        envs.set_attr("gravity", 5.0, indices=[1])
        assert envs.get_attr("gravity") == envs.env_method("get_wrapper_attr", "gravity") == [3.0, 5.0, 3.0]
        assert envs.get_attr("gravity", 1) == [5.0]
        if kind == "sync":
            assert envs.env_method("get_wrapper_attr", "gravity", indices=[1, 0]) == [5.0, 3.0]


def test_a_native_vectors_games_are_changed_one_by_one():
    envs = make_vec_env("FlappyBirdFeatures-v0", 3)
    envs.set_attr("gravity", 0.5, indices=[1])
    envs.env_method("set_wrapper_attr", "gravity", 1.5, indices=2)
    assert envs.get_attr("gravity") == [1, 0.5, 1.5] and envs.get_attr("action_space", 0) == [envs.action_space]
    envs.reset()
    assert envs.step(np.zeros(3, int))[0][:, 2] == pytest.approx([0.8, 0.85, 0.75])  # a tenth of the velocity
    envs.set_options([{"flap_velocity": velocity} for velocity in (-2, -4, -6)])
    assert envs.reset()[:, 2] == pytest.approx([0.2, 0.4, 0.6])


def test_a_native_vector_renders_by_default_as_sb3s_does():
    native = make_vec_env("FlappyBirdPixels-v0", 2)
    native.reset()
    assert native.get_attr("frame_stack", [1]) == [4]
    assert native.render().shape == (1024, 288, 3)


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [
        ("FlappyBird-v0", {"env_kwargs": {"use_lidar": False}}),
        ("FlappyBirdFeatures-v0", {"wrapper_class": FrameStack, "wrapper_kwargs": {"n": 3}}),
        ("FlappyBirdFeatures-v0", {"wrapper_class": ClipReward, "wrapper_kwargs": {"min_reward": 0}}),
        ("FlappyBirdFeatures-v0", {"monitor_kwargs": {"info_keywords": ("score",)}, "start_index": 2}),
        (lambda course: gymnasium.make(FLAPPY, course=course), {"env_kwargs": {"course": "rush"}}),
        ("CartPole-v1", {}),
    ],
)
def test_make_vec_env_takes_sb3s_arguments(env_id, arguments, tmp_path):
    """Birds that never flap hit the ground before any pipe, so the seed does not matter."""

    def played(make, folder):
        with closing(make(env_id, 2, monitor_dir=str(tmp_path / folder), **arguments)) as envs:
            envs.reset()
            rewards = sum(envs.step(np.zeros(2, int))[1] for _ in range(70)).tolist()
        files = (tmp_path / folder).glob("*monitor.csv")
        rows = [row for file in files for row in csv.DictReader(file.read_text().splitlines()[1:])]
        episodes = sorted([round(float(value), 4) for name, value in row.items() if name != "t"] for row in rows)
        return envs.observation_space, list(rows[0]), rewards, episodes

    ours, theirs = played(make_vec_env, "ours"), played(env_util.make_vec_env, "theirs")
    assert ours[3] and ours[: 3 if env_id == "CartPole-v1" else 4] == theirs[: 3 if env_id == "CartPole-v1" else 4]


def test_make_vec_env_serves_her_and_workers():
    envs = make_vec_env(BitFlippingEnv, 2, env_kwargs={"n_bits": 4, "max_steps": 4})
    assert DQN("MultiInputPolicy", envs, replay_buffer_class=HerReplayBuffer, buffer_size=1000).learn(120)._n_updates
    with closing(make_vec_env("FlappyBirdFeatures-v0", 1, 3, vec_env_cls=SubprocVecEnv)) as envs:
        assert np.array_equal(envs.reset()[0], gymnasium.make(FLAPPY).reset(seed=NARROW.training(3, 1)[0])[0])


def test_two_seeds_share_no_game_even_when_sb3_does_the_seeding():
    def games(seed):
        envs = make_vec_env("Banana-v0", 256)
        PPO("MlpPolicy", envs, seed=seed)
        return {observation.tobytes() for observation in envs.reset()}

    assert len(games(1) | games(2)) == 512
    assert games(1) == games(1)


@pytest.mark.parametrize(("plan", "most", "legs", "limit"), [(WIDE, 2**20, 2048, 2**63), (NARROW, 2**14, 32, 2**31)])
def test_training_selection_and_reporting_seeds_are_disjoint(plan, most, legs, limit):
    spans = [plan.reporting(0, most), plan.reporting(plan.first - most, most)]
    for seed in (0, 1, 2, 1000, 1020, 1024, 2**31 - 2):
        spans += [plan.selection(seed, most), *(plan.training(seed, most, leg) for leg in (0, 1, legs - 1))]
    assert max(span.stop for span in spans) <= limit
    spans.sort(key=lambda span: span.start)
    assert all(before.stop <= after.start for before, after in pairwise(spans))


@pytest.mark.parametrize("env_id", ["Flappy-v0", "no_such_module:Pong-v0"])
def test_an_unknown_id_is_named(env_id):
    with pytest.raises(InvalidInput, match=env_id):
        make_vec_env(env_id, 2)
