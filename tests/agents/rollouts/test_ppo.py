"""Our PPO against stock SB3's, with the same seed."""

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

from gym_arcade.agents import PPO, SB3VecEnv, make_vec_env
from gym_arcade.agents.extractors import Standardized
from gym_arcade.wrappers import Rewind
from tests.agents.dqn.toys import Noise, image

SMALL = {"n_steps": 10, "batch_size": 20, "n_epochs": 2, "learning_rate": 3e-3, "ent_coef": 0.02, "seed": 3}
SMALL |= {"device": "cpu"}
BOX = spaces.Box(-1, 1, (2,))


def noise(observations=None, actions=None):
    def make():
        env = Noise(copy.deepcopy(observations))
        env.action_space = actions or env.action_space
        return env

    return lambda: make_vec_env(make, 4)


def train_both(make=None, change=lambda model: None, policy="MlpPolicy", wrap=lambda kind: kind, **arguments):
    """Requires the same weights, rollout, logs and episodes. `change` may return a callback. Gives ours."""
    models = []
    for kind in (sb3.PPO, PPO):
        model = wrap(kind)(policy, (make or noise())(), **SMALL | arguments)
        callback = change(model)
        models.append(model.learn(3 * model.n_steps * model.n_envs, callback, log_interval=None))
    stock, ours = models
    th.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), atol=2e-5, rtol=1e-4)
    for name in ("actions", "rewards", "returns", "log_probs", "episode_starts"):
        np.testing.assert_allclose(*(getattr(each.rollout_buffer, name) for each in models), atol=1e-4, rtol=1e-4)
    assert ours.logger.name_to_value == pytest.approx(stock.logger.name_to_value, abs=1e-4, rel=1e-4)
    assert [(e["r"], e["l"]) for e in ours.ep_info_buffer] == [(e["r"], e["l"]) for e in stock.ep_info_buffer] != []
    return ours


def paths(model):
    return model._quick_path().acts, model._quick_path().updates()


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
@pytest.mark.parametrize("actions", [None, BOX], ids=["discrete", "continuous"])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"clip_range": lambda left: 0.01 + 0.02 * left, "clip_range_vf": 0.01, "normalize_advantage": False},
        {"target_kl": 2e-4, "n_epochs": 5},
        {"batch_size": 13, "max_grad_norm": 100, "policy_kwargs": {"net_arch": {"pi": [], "vf": [33, 17]}}},
        {"policy_kwargs": {"activation_fn": th.nn.ReLU, "features_extractor_class": Standardized}},
        {"policy_kwargs": {"optimizer_class": th.optim.SGD, "optimizer_kwargs": {"momentum": 0.9}}},
    ],
)
def test_the_quick_path_trains_as_stock_does(actions, arguments):
    assert paths(train_both(noise(actions=actions), **arguments)) == (True, True)


@pytest.mark.parametrize("extra", [{}, {"features_extractor_class": Standardized}, {"normalize_images": False}])
def test_flattened_images_take_the_quick_path(extra):
    assert paths(train_both(noise(image(1, 3, 4)), policy_kwargs=extra, learning_rate=1e-4)) == (True, True)


@pytest.mark.parametrize("wrap", [SB3VecEnv, lambda e: SB3VecEnv(Rewind(e, 4)), lambda e: VecNormalize(SB3VecEnv(e))])
def test_built_in_games_need_no_infos_to_train_as_stock_does(wrap):
    keywords = {"autoreset_mode": "SameStep", "max_episode_steps": 50}
    train_both(lambda: wrap(gymnasium.make_vec("FlappyBirdFeatures-v0", 8, **keywords)), n_steps=40, batch_size=160)


@pytest.mark.parametrize(
    ("make", "arguments"),
    [
        (noise(actions=spaces.MultiDiscrete([2, 3])), {}),
        (noise(actions=spaces.MultiBinary(3)), {}),
        (noise(actions=BOX), {"use_sde": True, "sde_sample_freq": 3}),
        (noise(spaces.Discrete(4)), {}),
        (noise(spaces.Dict(a=BOX, b=spaces.Discrete(3))), {"policy": "MultiInputPolicy"}),
        (
            noise(image(1, 36, 36)),
            {"policy": "CnnPolicy", "policy_kwargs": {"features_extractor_kwargs": {"features_dim": 4}}},
        ),
        (noise(), {"policy_kwargs": {"share_features_extractor": False}}),
        (noise(), {"policy_kwargs": {"activation_fn": th.nn.ELU}}),
    ],
)
def test_the_plain_path_trains_as_stock_does(make, arguments):
    assert paths(train_both(make, **arguments)) == (False, False)


class Masked(ActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent):
        return self.action_dist.proba_distribution(self.action_net(latent) - th.tensor([1e8, 0, 0]))


class Doubled(RolloutBuffer):
    def _get_samples(self, rows, env=None):
        samples = super()._get_samples(rows)
        return samples._replace(returns=2 * samples.returns)


def test_a_users_policy_and_buffer_are_used():
    assert train_both(policy=Masked).rollout_buffer.actions.min() == 1
    assert paths(train_both(rollout_buffer_class=Doubled)) == (True, False)


def halve(owner, name):
    method = getattr(owner, name)
    setattr(owner, name, lambda *args: method(*args) / 2)


CHANGES = {
    "a forward hook": lambda model: model.policy.value_net.register_forward_hook(lambda *args: args[2] + 1),
    "a gradient hook": lambda model: model.policy.action_net.weight.register_hook(lambda gradient: -gradient),
    "a frozen layer": lambda model: model.policy.action_net.requires_grad_(False),
    "a patched critic": lambda model: halve(model.policy, "predict_values"),
    "a patched distribution": lambda model: halve(model.policy.action_dist, "entropy"),
    "a new optimizer": lambda model: setattr(model.policy, "optimizer", th.optim.Adagrad(model.policy.parameters())),
    "new weights": lambda model: model.policy.load_from_vector(model.policy.parameters_to_vector() / 2),
    "a new setting": lambda model: setattr(model, "vf_coef", 2),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_takes_effect_before_training_and_in_the_middle_of_a_rollout(change):
    class Later(BaseCallback):
        def _on_step(self):
            if self.n_calls == 14:
                change(self.model)
            return True

    train_both(change=lambda model: (change(model), None)[1])
    train_both(change=lambda model: Later())


def test_a_callback_gets_sb3s_locals_and_can_change_them():
    seen = []

    class Shaping(BaseCallback):
        def _on_step(self):
            self.locals["rewards"] += 1
            seen.append(
                (
                    {name: type(value) for name, value in self.locals.items() if name != "self"},
                    self.locals["infos"][0]["score"],
                )
            )
            return True

    train_both(lambda: make_vec_env("FlappyBirdFeatures-v0", 2), lambda model: Shaping(), n_steps=30)
    assert seen[:90] == seen[90:]


def test_sb3s_own_callbacks_keep_the_quick_path(tmp_path, monkeypatch):
    model = PPO("MlpPolicy", noise()(), **SMALL)
    monkeypatch.setattr(th.distributions.Categorical, "sample", None)
    model.learn(80, [CheckpointCallback(10, tmp_path)])
    assert len([*tmp_path.iterdir()]) == 2


def test_an_overridden_loss_is_the_one_that_trains():
    class CriticOnly(PPO):
        def compute_loss(self, batch):
            return self.policy.predict_values(batch.observations).square().mean(), {"mine": 7}

    model = CriticOnly("MlpPolicy", noise()(), **SMALL)
    before = copy.deepcopy(model.policy.state_dict())
    after = model.learn(40).policy.state_dict()
    assert all(th.equal(before[name], after[name]) == ("value_net" not in name) for name in before)
    assert model.logger.name_to_value["train/mine"] == 7


def test_sb3s_own_train_works_in_a_subclass():
    train_both(wrap=lambda kind: type("Copied", (kind,), {"train": sb3.PPO.train}))


@pytest.mark.parametrize("actions", [None, BOX])
def test_nan_raises_sb3s_error(actions):
    model = PPO("MlpPolicy", noise(actions=actions)(), **SMALL).learn(40)
    model.policy.action_net.bias.data[0] = th.nan
    for attempt in (model.train, lambda: model.learn(40)):
        with pytest.raises(ValueError, match="to satisfy the constraint"):
            attempt()


def test_stock_opens_our_zip_without_us_and_both_go_on_alike(tmp_path):
    PPO("MlpPolicy", make_vec_env("CartPole-v1", 4), **SMALL).learn(80).save(tmp_path / "ours")
    program = """
import sys
sys.modules["gym_arcade"] = None
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
PPO.load("ours", make_vec_env("CartPole-v1", 4)).learn(80).save("stock")
"""
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", program], cwd=tmp_path, check=True)
    ours = PPO.load(tmp_path / "ours", sb3.common.env_util.make_vec_env("CartPole-v1", 4)).learn(80)
    th.testing.assert_close(ours.policy.state_dict(), PPO.load(tmp_path / "stock").policy.state_dict())
