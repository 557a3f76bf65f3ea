"""The quick path gives what the plain path does, and steps aside for whatever it would bypass."""

import copy

import numpy as np
import pytest
import torch as th
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn import policies as stock
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from gym_arcade.agents.dqn import DQN
from gym_arcade.agents.extractors import PooledCNN, Standardized
from gym_arcade.agents.replay import FrameReplayBuffer
from tests.agents.dqn.toys import image, noise, stored

SETTINGS = {"learning_starts": 12, "buffer_size": 200, "batch_size": 16, "seed": 0, "device": "cpu"}
SETTINGS |= {"learning_rate": 1e-3, "target_update_interval": 10, "tau": 0.5, "exploration_final_eps": 0.3}
SWITCHES = {"double": True, "dueling": True, "prioritized": True, "n_steps": 3}
ADAM = {"optimizer_kwargs": {"eps": 1e-4}}  # A smaller one turns the rounding in a vanishing gradient into a step.
POOLED = {"features_extractor_class": PooledCNN, "features_extractor_kwargs": {"pool": (2, 3)}}


def is_quick(model):
    quick = model._quick_path()
    return quick.acts, quick.can_update()


def pair(policy="MlpPolicy", make_env=lambda: noise(3), network=ADAM, **kwargs):
    """Two equal models, of which a hook that does nothing keeps the second on the plain path."""
    quick, plain = (DQN(policy, make_env(), policy_kwargs=dict(network), **SETTINGS | kwargs) for _ in range(2))
    plain.q_net.register_forward_hook(lambda *_: None)
    assert (is_quick(quick), is_quick(plain)) == ((True, True), (False, False))
    return quick, plain


def assert_equal(quick, plain):
    close = {"atol": 2e-5, "rtol": 1e-3}
    np.testing.assert_array_equal(stored(quick).actions, stored(plain).actions)
    th.testing.assert_close(quick.policy.state_dict(), plain.policy.state_dict(), **close)
    ours, theirs = (model.policy.optimizer.state_dict() for model in (quick, plain))
    assert ours["param_groups"] == theirs["param_groups"]
    th.testing.assert_close(ours["state"], theirs["state"], **close)
    th.testing.assert_close(*([each.grad for each in model.q_net.parameters()] for model in (quick, plain)), **close)
    assert quick.logger.name_to_value == pytest.approx(plain.logger.name_to_value, 1e-3)
    if quick.prioritized:
        np.testing.assert_allclose(quick.replay_buffer.priorities, plain.replay_buffer.priorities, atol=1e-3)


@pytest.mark.parametrize(
    "kwargs",
    [
        {},
        {"policy": stock.MultiInputPolicy, "network": ADAM | {"features_extractor_class": Standardized}, **SWITCHES},
        {"policy": type("Mine", (stock.DQNPolicy,), {}), "double": True, "max_grad_norm": 0.1},
        {"loss": "mse", "network": ADAM | {"layer_norm": True}, **SWITCHES},
        {"n_heads": 3, **SWITCHES},
        {"n_heads": 3, "loss": "mse"},
        {"make_env": lambda: VecNormalize(noise(2)), **SWITCHES},
        {"make_env": lambda: noise(1, spaces.MultiDiscrete([3, 4]))},
        {"network": {"optimizer_class": "RMSprop", "optimizer_kwargs": {"momentum": 0.5, "eps": 1e-3}}},
        {"network": {"optimizer_class": "SGD", "optimizer_kwargs": {"momentum": 0.9}, "activation_fn": "GELU"}},
        {"network": {"optimizer_class": "AdamW", "optimizer_kwargs": {"amsgrad": True, "eps": 1e-4}}},
        {"policy": "SmallCnnPolicy", "make_env": lambda: noise(2, image(2, 9, 9)), **SWITCHES},
        {"policy": "SmallCnnPolicy", "make_env": lambda: noise(2, image(2, 8, 12)), "network": ADAM | POOLED},
    ],
)
def test_training_and_playing_equal_the_plain_paths(kwargs):
    quick, plain = (model.learn(72, log_interval=None) for model in pair(**kwargs))
    assert quick._n_updates == 15
    assert_equal(quick, plain)
    obs = np.array([quick.observation_space.sample() for _ in range(9)])
    np.testing.assert_allclose(quick.action_values(obs), plain.action_values(obs), atol=1e-4)
    for batch in (obs, obs[0]):
        np.testing.assert_array_equal(quick.predict(batch)[0], plain.predict(batch)[0], strict=True)


def reset_one_layers_moments(model):
    model.policy.optimizer.state.pop(model.q_net.q_net[0].weight)


def replace_the_last_layer(model):
    th.manual_seed(0)
    model.q_net.q_net[-1] = nn.Linear(64, 3)
    model.policy.optimizer = th.optim.SGD(model.q_net.parameters(), 0.1)


def remove_a_bias(model):
    model.q_net.q_net[0].bias = model.q_net_target.q_net[0].bias = None
    model.policy.optimizer = th.optim.SGD(model.q_net.parameters(), 0.1)


def share_a_layer(model):
    model.q_net_target.q_net[0] = model.q_net.q_net[0]


def group_the_parameters(model):
    first, *rest = model.q_net.parameters()
    model.policy.optimizer = th.optim.SGD([{"params": [first], "weight_decay": 9}, {"params": rest}], 0.1)


def doubled(method):
    return lambda *args, **kwargs: 2 * method(*args, **kwargs)


def flip_rewards(model):
    sample = model.replay_buffer.sample
    model.replay_buffer.sample = lambda *args, **kwargs: (b := sample(*args, **kwargs))._replace(rewards=-b.rewards)


def first_layer(model):
    return model.q_net.q_net[0]


CHANGES = {
    "forward hook": lambda m: first_layer(m).register_forward_hook(lambda _, x, y: 2 * y),
    "target's hook": lambda m: m.q_net_target.register_forward_pre_hook(lambda _, x: -x[0]),
    "backward hook": lambda m: m.q_net.q_net[2].register_full_backward_hook(lambda _, x, y: (-x[0],)),
    "gradient hook": lambda m: first_layer(m).weight.register_hook(th.neg),
    "late gradient hook": lambda m: first_layer(m).bias.register_post_accumulate_grad_hook(
        lambda p: setattr(p, "grad", -p.grad)
    ),
    "optimizer hook": lambda m: m.policy.optimizer.register_step_pre_hook(lambda o, *_: o.zero_grad(False)),
    "forward": lambda m: setattr(first_layer(m), "forward", doubled(first_layer(m).forward)),
    "extract_features": lambda m: setattr(m.q_net, "extract_features", doubled(m.q_net.extract_features)),
    "_predict": lambda m: setattr(m.policy, "_predict", lambda obs, deterministic: th.ones(len(obs), dtype=int)),
    "sample": flip_rewards,
    "frozen": lambda m: first_layer(m).requires_grad_(False),
    "new activation": lambda m: m.q_net.q_net.__setitem__(1, nn.Tanh()),
    "scripted": lambda m: m.q_net.q_net.__setitem__(1, th.jit.script(nn.Tanh())),
    "new layer": replace_the_last_layer,
    "new weight": lambda m: setattr(m.q_net_target.q_net[0], "weight", nn.Parameter(th.ones(64, 5))),
    "no bias": remove_a_bias,
    "shared layer": share_a_layer,
    "load_from_vector": lambda m: m.q_net.load_from_vector(m.q_net.parameters_to_vector() / 2),
    "other optimizer": lambda m: setattr(m.policy, "optimizer", th.optim.Adagrad(m.q_net.parameters(), eps=1e-4)),
    "groups": group_the_parameters,
    "betas": lambda m: m.policy.optimizer.param_groups[0].update(betas=(0.1, 0.5)),
    "cleared moments": lambda m: m.policy.optimizer.state.clear(),
    "one layer's moments": reset_one_layers_moments,
    "one layer's count": lambda m: m.policy.optimizer.state[first_layer(m).bias]["step"].zero_(),
    "reloaded moments": lambda m: m.policy.optimizer.load_state_dict(copy.deepcopy(m.policy.optimizer.state_dict())),
    "own step": lambda m: (
        m.policy.optimizer.zero_grad(),
        m.q_net(th.ones(1, 5)).sum().backward(),
        m.policy.optimizer.step(),
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")
def test_a_change_in_the_middle_of_training_has_its_plain_effect(change):
    def at_step_30(local, _):
        if local["self"].num_timesteps == 30:
            change(local["self"])
        return True

    assert_equal(*(model.learn(60, at_step_30, log_interval=None) for model in pair()))


@pytest.mark.parametrize(
    "register", [nn.modules.module.register_module_forward_hook, register_optimizer_step_post_hook]
)
def test_global_hooks_fire_and_the_quick_path_comes_back_to_the_same_storage(register):
    model, calls = pair()[0].learn(24), []
    held = model.policy.state_dict()
    with register(lambda *_: calls.append(1)):
        model.train(1, 8)
    assert calls and is_quick(model) == (True, True)
    th.testing.assert_close(model.learn(24).policy.state_dict(), held, atol=0, rtol=0)


def test_a_patched_class_is_noticed(monkeypatch):
    model = pair()[0]
    monkeypatch.setattr(nn.ReLU, "forward", lambda self, x: x * 0)
    assert (model.action_values(np.ones(5, np.float32)) == model.q_net.q_net[-1].bias.detach().numpy()).all()


def test_acting_and_updating_step_aside_apart():
    model = pair()[0]
    model.predict = model.policy.predict
    assert is_quick(model) == (False, True)
    del model.predict
    model.compute_loss = lambda batch: DQN.compute_loss(model, batch)
    assert is_quick(model) == (True, False)


def test_playing_in_inference_mode_leaves_a_model_that_can_train():
    model = pair(network={"activation_fn": "Tanh"})[0]
    model.q_net.load_from_vector(model.q_net.parameters_to_vector())
    with th.inference_mode():
        model.predict(np.zeros(5, np.float32))
    assert model.learn(24)._n_updates == 3


@pytest.mark.parametrize(("n_heads", "action"), [(1, 3), (1, -1), (2, 0)])
def test_a_replay_that_does_not_fit_the_network_never_reaches_past_an_array(n_heads, action):
    model = pair(make_env=noise, n_heads=n_heads)[0].learn(0)
    model.replay_buffer = FrameReplayBuffer(8, model.observation_space, model.action_space)
    model.replay_buffer.add(np.ones(5), np.ones(5), action, 1.0, False, [{}])
    with pytest.raises(IndexError, match="same heads and actions"):
        model.train(1, 4)
