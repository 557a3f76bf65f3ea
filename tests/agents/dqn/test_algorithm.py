"""DQN with SB3's environments, wrappers and files."""

import copy
import itertools
import json
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from gymnasium.wrappers import FrameStackObservation
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from gym_arcade.agents import make_vec_env
from gym_arcade.agents.dqn import DQN
from gym_arcade.errors import InvalidInput
from gym_arcade.wrappers import FrameStack
from tests.agents.dqn.toys import Noise, image, noise, stored

QUICK = {"learning_starts": 8, "buffer_size": 400, "batch_size": 8, "seed": 0, "device": "cpu"}
EVERYTHING = {"double": True, "dueling": True, "prioritized": True, "n_steps": 3, "n_heads": 3}
COMBINATIONS = [dict(chosen) for n in range(6) for chosen in itertools.combinations(EVERYTHING.items(), n)]


def assert_same_batch(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("switches", COMBINATIONS, ids="+".join)
@pytest.mark.parametrize(("policy", "space", "n_envs"), [("MlpPolicy", None, 1), ("SmallCnnPolicy", image(2, 9, 9), 3)])
def test_every_combination_trains_saves_and_goes_on(policy, space, n_envs, switches, tmp_path):
    model = DQN(policy, noise(n_envs, space), **QUICK, **switches).learn(24)
    model.save(tmp_path / "model")
    loaded = DQN.load(tmp_path / "model", noise(2, space))
    obs = np.array([model.observation_space.sample() for _ in range(4)])
    values = model.action_values(obs)
    assert (loaded.action_values(obs) == values).all()
    th.testing.assert_close(loaded.policy.optimizer.state_dict()["state"], model.policy.optimizer.state_dict()["state"])
    assert (loaded.learn(12, reset_num_timesteps=False).action_values(obs) != values).all()
    assert loaded._n_updates == 7
    assert np.isfinite(evaluate_policy(loaded, noise(2, space), 2)[0])


def test_hundreds_of_envs_with_callbacks_and_logs(tmp_path):
    model = DQN("MlpPolicy", noise(256), **QUICK | EVERYTHING | {"replay_ratio": 1 / 128})
    model.set_logger(configure(str(tmp_path), ["json"]))
    model.learn(2048, CheckpointCallback(4, tmp_path, save_replay_buffer=True))
    row = json.loads((tmp_path / "progress.json").read_text().splitlines()[-1])
    assert {"rollout/ep_rew_mean", "rollout/exploration_rate", "train/loss"} <= row.keys()
    assert DQN.load(tmp_path / "rl_model_1024_steps").num_timesteps == 1024


def stacked_by_gymnasium(n_envs):
    return noise(n_envs, wrapper_class=FrameStackObservation, wrapper_kwargs={"stack_size": 3})


@pytest.mark.parametrize(
    ("make_env", "depth"),
    [
        (lambda: noise(3), 1),
        (lambda: noise(3, spaces.Discrete(7)), 1),
        (lambda: noise(3, spaces.MultiBinary(4)), 1),
        (lambda: noise(3, spaces.Box(-1, 1, (2, 3), np.float64)), 1),
        (lambda: noise(3, image(3, 6, 6)), 1),
        (lambda: noise(3, image(6, 6, 3)), 1),
        (lambda: stacked_by_gymnasium(3), 3),
        (lambda: noise(3, wrapper_class=lambda env: FrameStack(env, 2)), 2),
        (lambda: noise(3, image(3, 8, 8), wrapper_class=lambda env: FrameStack(env, 2)), 2),
        (lambda: VecFrameStack(noise(3), 4), 4),
        (lambda: VecFrameStack(stacked_by_gymnasium(3), 2), 1),
        (lambda: VecFrameStack(noise(3, image(8, 8, 3)), 2), 2),
        (lambda: VecFrameStack(noise(3, image(1, 8, 8)), 4), 4),
        (lambda: VecNormalize(noise(3), clip_reward=1.5), 1),
        (lambda: VecNormalize(noise(3, image(6, 6, 3)), norm_obs=False), 1),
        (lambda: VecNormalize(VecFrameStack(noise(3), 2)), 2),
    ],
)
def test_replay_holds_what_stock_sb3s_does(make_env, depth):
    model = DQN("MlpPolicy", make_env(), **QUICK).learn(90)
    normalizer, env = model.get_vec_normalize_env(), make_env()
    # Stock SB3 cannot store images under a normaliser, so it gets them without, and the rewards are scaled below.
    raw = normalizer and not normalizer.norm_obs
    stock = sb3.DQN("MlpPolicy", env.venv if raw else env, **QUICK | {"train_freq": 1}).learn(90).replay_buffer
    assert model.replay_buffer.frame_stack == depth
    batch = model.replay_buffer.batch_at(np.arange(90), np.ones(90), normalizer)
    obs = np.concatenate([*stock.observations[:30], *stock.next_observations[:30]])
    rewards = stock.rewards[:30].ravel()
    if normalizer:
        obs, rewards = normalizer.normalize_obs(obs), normalizer.normalize_reward(rewards)
    np.testing.assert_allclose(batch.observations, obs, atol=1e-5)
    np.testing.assert_allclose(batch.returns, rewards, atol=1e-5)
    assert (batch.terminated == (stock.dones * (1 - stock.timeouts))[:30].ravel()).all()
    assert stock.timeouts.any()


def test_a_declared_depth_is_verified():
    env = Noise(image(3, 6, 6))
    env.frame_stack = 3
    with pytest.raises(InvalidInput, match="not stacks of 3 frames"):
        DQN("MlpPolicy", env, **QUICK).learn(8)
    assert DQN("MlpPolicy", env, frame_stack=1, **QUICK).learn(8).replay_buffer.size() == 8


def test_flappys_pixels_are_stored_one_frame_a_step():
    envs = make_vec_env("gym_arcade/FlappyBirdPixels-v0", 4, max_episode_steps=20)
    buffer = DQN("SmallCnnPolicy", envs, replay_ratio=0.01, **QUICK).learn(200).replay_buffer
    episodes = (~buffer.transitions["continued"][:50]).sum()
    assert (buffer.frame_stack, buffer.frames.written) == (4, 200 + episodes)


class Reusing(DummyVecEnv):
    def _obs_from_buf(self):
        return self.buf_obs[None]


@pytest.mark.parametrize("vec_env", [DummyVecEnv, Reusing])
def test_stopping_and_going_on_loses_no_transition(vec_env):
    env = Noise()
    model = DQN("MlpPolicy", vec_env([lambda: env]), **QUICK)
    model.learn(100, lambda *_: model.num_timesteps < 7).learn(13, reset_num_timesteps=False).learn(8)
    batch = stored(model)
    obs, actions, rewards, next_obs, terminated = map(np.array, zip(*env.log, strict=True))
    expected = np.concatenate([obs, next_obs]), actions, rewards.astype(np.float32), terminated
    assert_same_batch(batch[:4], expected)


def test_a_reset_is_a_seam_even_when_nothing_looks_different():
    still = gymnasium.wrappers.TransformObservation(gymnasium.make("CartPole-v1"), lambda _: 0, spaces.Discrete(1))
    model = DQN("MlpPolicy", still, n_steps=3, gamma=0.5, train_freq=1, **QUICK)
    batch = stored(model.learn(2).learn(2))
    assert not batch.terminated.any()
    assert batch.discounts.tolist() == [0.25, 0.5, 0.25, 0.5]


def test_after_an_interruption_the_envs_are_reset():
    def interrupt(*_):
        raise KeyboardInterrupt

    model = DQN("MlpPolicy", VecFrameStack(noise(2), 3), **QUICK).learn(4)
    with pytest.raises(KeyboardInterrupt):
        model.learn(4, interrupt, reset_num_timesteps=False)
    assert model.learn(2, reset_num_timesteps=False).replay_buffer.size() == 3


@pytest.mark.parametrize("switches", [{"exploration_decay": 0.99}, EVERYTHING | {"exploration_fraction": 5}])
def test_a_pickle_free_resume_is_exact(switches):
    settings = QUICK | switches | {"buffer_size": 40, "replay_ratio": 0.3, "target_update_interval": 25}
    first = DQN("MlpPolicy", stacked_by_gymnasium(2), **settings).learn(np.int64(64))
    resumed = DQN("MlpPolicy", stacked_by_gymnasium(2), **settings | {"seed": 1})
    weights = safetensors.torch.save({name: value.clone() for name, value in first.policy.state_dict().items()})
    optimizer = first.policy.optimizer.state_dict()
    moments = {i: safetensors.torch.load(safetensors.torch.save(state)) for i, state in optimizer["state"].items()}
    groups = json.loads(json.dumps(optimizer["param_groups"]))
    resumed.policy.load_state_dict(safetensors.torch.load(weights))
    resumed.policy.optimizer.load_state_dict({"state": moments, "param_groups": groups})
    resumed.load_training_state(safetensors.numpy.load(safetensors.numpy.save(first.training_state())))
    for model in (first, resumed):
        model.set_env(stacked_by_gymnasium(2))
        model.learn(32, reset_num_timesteps=False)
    assert (resumed.policy.parameters_to_vector() == first.policy.parameters_to_vector()).all()
    assert_same_batch(resumed.training_state().values(), first.training_state().values())


@pytest.mark.parametrize("make_env", [lambda: stacked_by_gymnasium(2), lambda: VecNormalize(noise(2))])
def test_a_state_without_its_replay_is_refilled_by_the_agents_own_play(make_env):
    greedy = {"exploration_initial_eps": 0, "exploration_final_eps": 0, "prioritized": True, "n_steps": 2}
    first, resumed = (DQN("MlpPolicy", make_env(), **QUICK | greedy) for _ in range(2))
    state = first.learn(100).training_state()
    resumed.q_net.q_net[-1].bias.data[2] = 100
    resumed.load_training_state({name: array for name, array in state.items() if not name.startswith("replay.")})
    calls = []
    resumed.learn(8, lambda *_: not calls.append(resumed.num_timesteps), reset_num_timesteps=False)
    assert calls == [102, 104, 106, 108] and resumed._n_updates == first._n_updates + 2
    batch = stored(resumed)
    assert batch.actions.tolist() == [2] * 108
    assert (batch.discounts[98:100] == np.float32(0.99)).all()  # No return runs on into the restarted envs.


@pytest.mark.parametrize(
    "kwargs",
    [
        {"n_heads": np.int64(300), "double": np.True_, "gamma": np.float32(0.9), "n_steps": 5000},
        {"learning_starts": 1e0, "max_grad_norm": float("inf"), "tau": 1, "target_update_interval": 1e1},
        {"learning_starts": 2.5, "replay_ratio": Fraction(1, 3), "learning_rate": lambda left: left / 100},
        {"gradient_steps": -1, "exploration_probabilities": np.array([0.5, 0.25, 0.25])},
    ],
)
def test_numbers_are_taken_as_people_pass_them(kwargs):
    assert DQN("MlpPolicy", noise(), **QUICK | kwargs).learn(12)._n_updates > 0


def test_sb3s_replay_files_work(tmp_path):
    model = DQN("MlpPolicy", noise(2), **QUICK | EVERYTHING).learn(40)
    model.save(tmp_path / "model")
    model.save_replay_buffer(tmp_path / "replay")
    loaded = DQN.load(tmp_path / "model")
    assert loaded.replay_buffer is None
    with pytest.raises(InvalidInput, match="call set_env"):
        loaded.learn(1)
    loaded.set_env(noise(2))
    loaded.load_replay_buffer(tmp_path / "replay")
    assert_same_batch(loaded.replay_buffer.draw(16), model.replay_buffer.draw(16))


def test_a_seed_fixes_the_run_and_a_copy_goes_its_own_way():
    first, second = (DQN("MlpPolicy", noise(2), **QUICK).learn(40) for _ in range(2))
    twin = copy.deepcopy(first).learn(40)
    assert (first.policy.parameters_to_vector() == second.policy.parameters_to_vector()).all()
    assert (twin.policy.parameters_to_vector() == second.learn(40).policy.parameters_to_vector()).all()


@pytest.mark.filterwarnings("ignore:`n_steps=2` is ignored")  # SB3 says so whenever it loads such a file.
def test_stock_policy_classes_and_files_are_taken(tmp_path):
    assert DQN(sb3.dqn.MlpPolicy, "CartPole-v1", dueling=True, **QUICK).q_net.dueling
    stock = sb3.DQN("MlpPolicy", noise(), n_steps=2, **QUICK).learn(20)
    stock.save(tmp_path / "stock")
    stock.save_replay_buffer(tmp_path / "replay")
    model = DQN.load(tmp_path / "stock", noise(), double=True)
    model.load_replay_buffer(tmp_path / "replay")
    th.testing.assert_close(model.get_parameters(), stock.get_parameters())
    model.learn(8, reset_num_timesteps=False)
    assert (model._n_updates, model.replay_buffer.size()) == (stock._n_updates + 2, 28)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"n_heads": 0}, "n_heads cannot be 0: .* >= 1"),
        ({"n_steps": 1.5}, "n_steps cannot be 1.5"),
        ({"double": "no"}, "double cannot be 'no'"),
        ({"mask_probability": 0}, "mask_probability cannot be 0: .* > 0"),
        ({"replay_ratio": float("nan")}, "replay_ratio cannot be nan"),
        ({"max_grad_norm": float("nan")}, "max_grad_norm cannot be nan"),
        ({"gradient_steps": 0.5}, "gradient_steps cannot be 0.5"),
        ({"frame_stack": 0}, "frame_stack cannot be 0"),
        ({"replay_ratio": 1, "gradient_steps": 2}, "give one of them"),
        ({"exploration_steps": 9, "exploration_decay": 0.9}, "give one of them"),
        ({"exploration_probabilities": [0.5, 0.5]}, "3 shares that add to 1"),
        ({"exploration_probabilities": [2, -1, 0]}, "3 shares that add to 1"),
        ({"loss": "l1"}, "huber.*mse"),
        ({"train_freq": 0}, "train_freq must be 1 or more"),
        ({"train_freq": (1, "episode"), "env": noise(2)}, "takes one env"),
        ({"train_freq": (1, "episode"), "replay_ratio": 1}, "no replay_ratio"),
        ({"policy_kwargs": {"n_heads": 2}}, "to DQN itself"),
        ({"buffer_size": 10**13}, "GB"),
        ({"policy": "Mlp"}, "must be one of MlpPolicy"),
        ({"env": "Pendulum-v1"}, "actions must be Discrete"),
        ({"env": Noise(spaces.Tuple([spaces.Discrete(2)]))}, "FlattenObservation"),
        ({"env": Noise(spaces.Discrete(3, start=1))}, "start at 0"),
        ({"env": gymnasium.make_vec("CartPole-v1", 2)}, "SB3VecEnv"),
        ({"env": VecFrameStack(VecNormalize(noise()), 2)}, "apply VecNormalize after"),
    ],
)
def test_mistakes_are_refused_at_once(kwargs, message):
    with pytest.raises(InvalidInput, match=message):
        DQN(**{"policy": "MlpPolicy", "env": Noise()} | kwargs)
