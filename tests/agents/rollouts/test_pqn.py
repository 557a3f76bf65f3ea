import copy

import numpy as np
import pytest
import torch as th
from gymnasium import spaces
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.dqn import policies as stock

from gym_arcade.agents import PQN, make_vec_env
from gym_arcade.agents.extractors import Standardized
from gym_arcade.errors import ArcadeError, InvalidInput
from tests.agents.dqn.toys import Noise, image

SMALL = {"n_steps": 10, "batch_size": 20, "seed": 3, "exploration_fraction": 1.0, "device": "cpu"}


def small(policy="MlpPolicy", space=None, kind=PQN, **arguments):
    return kind(policy, make_vec_env(lambda: Noise(copy.deepcopy(space)), 4), **SMALL | arguments)


def test_the_targets_are_the_papers_lambda_returns():
    model = small("DuelingMlpPolicy", learning_rate=0, gamma=0.9, gae_lambda=0.6).learn(40)
    for env, targets in zip(model.env.envs, model.rollout_buffer.returns.reshape(4, 10), strict=True):
        log, expected = env.unwrapped.log, []
        for step in reversed(range(10)):
            _, _, reward, following, terminated = log[step]
            best = model.policy.q_net(th.tensor(following[None])).max().item()
            goes_on = step < 9 and log[step + 1][0] is following
            future = 0.4 * best + 0.6 * expected[0] if goes_on else best
            expected.insert(0, reward + 0.9 * future * (not terminated))
        np.testing.assert_allclose(targets, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("policy", "keywords"),
    [
        ("MlpPolicy", {"layer_norm": False}),
        ("DuelingMlpPolicy", {"net_arch": [33, 17], "features_extractor_class": Standardized}),
        (stock.MlpPolicy, {"activation_fn": th.nn.Tanh}),
    ],
)
def test_the_quick_path_equals_the_plain_one(policy, keywords):
    quick, calls = small(policy, policy_kwargs=keywords).learn(120), []
    plain = small(policy, policy_kwargs=keywords)
    plain.policy.q_net.register_forward_hook(lambda *_: calls.append(None))
    plain.learn(120)
    assert quick._quick.acts and quick._quick.updates() and len(calls) > 40
    th.testing.assert_close(quick.policy.state_dict(), plain.policy.state_dict(), atol=2e-5, rtol=1e-4)
    assert quick.logger.name_to_value == pytest.approx(plain.logger.name_to_value, abs=1e-4)


def test_it_learns_cartpole():
    envs = make_vec_env("CartPole-v1", 16)
    model = PQN("DuelingMlpPolicy", envs, learning_rate=lambda left: 3e-3 * left, seed=1).learn(40_000)
    assert evaluate_policy(model, make_vec_env("CartPole-v1", 4, seed=0), 4)[0] > 120


@pytest.mark.parametrize(
    ("policy", "space"),
    [
        ("MultiInputPolicy", spaces.Dict(a=spaces.Box(0, 1, (2,)), b=spaces.Discrete(3))),
        ("MlpPolicy", spaces.Discrete(4)),
        ("SmallCnnPolicy", image(20, 20, 3)),
    ],
)
def test_other_observations_train_save_and_load(policy, space, tmp_path):
    model = small(policy, space)
    before = model.policy.parameters_to_vector()
    model.learn(40).save(tmp_path / "model")
    loaded = PQN.load(tmp_path / "model", model.env)
    assert (before != model.policy.parameters_to_vector()).any()
    th.testing.assert_close(loaded.get_parameters()["policy"], model.get_parameters()["policy"])
    assert loaded.learn(40, reset_num_timesteps=False).exploration_rate == pytest.approx(0.505)


def test_it_explores_with_the_chances_given():
    model = small(exploration_probabilities=(0, 0.25, 0.75))
    model.policy.q_net.q_net[-1].bias.data[0] = 100
    model.exploration_rate, observations = 0.4, np.zeros((8000, 5), np.float32)
    assert np.bincount(model.predict(observations)[0]) / 8000 == pytest.approx([0.6, 0.1, 0.3], abs=0.02)
    assert not model.predict(observations, deterministic=True)[0].any()
    assert model.predict(observations[0])[0].shape == ()


def test_overrides_are_used_in_training():
    class Mine(PQN):
        def predict(self, *args, **kwargs):
            return np.maximum(super().predict(*args, **kwargs)[0], 1), None

        def compute_loss(self, batch):
            return 0 * super().compute_loss(batch)[0], {}

    model = small(kind=Mine)
    model.exploration_schedule, before = lambda left: 0.9, model.policy.parameters_to_vector()
    assert (model.learn(40).policy.parameters_to_vector() == before).all()
    assert (model.rollout_buffer.actions.min(), model.exploration_rate) == (1, 0.9)


def test_a_callback_gets_sb3s_locals_and_can_stop_it():
    def callback(names, _):
        assert {"obs_tensor", "actions", "clipped_actions", "values", "new_obs", "rewards", "dones"} <= {*names}
        assert type(names["infos"]) is list and len(names["infos"]) == 8
        return names["n_steps"] < 2

    assert PQN("MlpPolicy", make_vec_env("Banana-v0", 8)).learn(1000, callback).num_timesteps == 24


@pytest.mark.parametrize(
    "arguments",
    [{"n_epochs": 0}, {"gae_lambda": 2}, {"exploration_probabilities": (1, 0)}, {"policy_kwargs": {"n_heads": 2}}],
)
def test_what_cannot_work_is_refused(arguments):
    with pytest.raises(InvalidInput, match=next(iter(arguments.get("policy_kwargs", arguments)))):
        small(**arguments)


@pytest.mark.parametrize("activation", ["ReLU", "ELU"])
def test_divergence_is_reported(activation):
    model = small(policy_kwargs={"activation_fn": activation})
    model.policy.q_net.q_net[-1].bias.data[:] = th.nan
    with pytest.raises(ArcadeError, match="the loss is nan"):
        model.learn(40)
