"""One update, against stock SB3 and against the papers' formulas under autograd."""

import copy

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from torch.nn import functional as F

from gym_arcade.agents.dqn import DQN
from gym_arcade.agents.dqn.quick import td_loss
from gym_arcade.errors import ArcadeError
from tests.agents.dqn.toys import Noise, image, noise, stored

FILL_ONLY = {"learning_starts": 1000, "buffer_size": 200, "seed": 0, "device": "cpu"}


def assert_same_weights(ours, theirs, atol=1e-6):
    th.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=atol, rtol=1e-4)


@pytest.mark.parametrize(
    ("policy", "space", "kwargs"),
    [
        ("MlpPolicy", None, {}),
        ("MlpPolicy", None, {"max_grad_norm": 0.01, "policy_kwargs": {"optimizer_class": th.optim.SGD}}),
        ("MlpPolicy", None, {"n_steps": 3, "gamma": 0.9}),
        ("MlpPolicy", None, {"policy_kwargs": {"activation_fn": th.nn.Tanh, "optimizer_class": th.optim.RMSprop}}),
        ("MlpPolicy", None, {"policy_kwargs": {"optimizer_class": th.optim.AdamW, "net_arch": []}}),
        ("MlpPolicy", None, {"policy_kwargs": {"optimizer_class": th.optim.Adagrad}}),
        ("MlpPolicy", spaces.Discrete(6), {}),
        ("MlpPolicy", spaces.MultiDiscrete([3, 4]), {}),
        ("CnnPolicy", image(36, 36, 3), {"policy_kwargs": {"optimizer_kwargs": {"eps": 1e-4}}}),
    ],
)
def test_with_switches_off_updates_equal_stock_sb3s(policy, space, kwargs):
    settings = FILL_ONLY | {"learning_rate": 1e-3} | kwargs
    ours, stock = (kind(policy, Noise(space), **copy.deepcopy(settings)) for kind in (DQN, sb3.DQN))
    assert_same_weights(ours.policy, stock.policy, atol=0)
    stock.learn(60)
    ours.learn(60)
    # Both saw the same observations and rewards, and each buffer gives its own account of them.
    stock.replay_buffer.actions[:60, 0, 0] = stored(ours).actions
    for indices in np.random.default_rng(0).integers(60, size=(3, 32)):
        ours.replay_buffer._choose = lambda size, indices=indices: (indices, np.ones(size))
        stock.replay_buffer.sample = lambda size, env, indices=indices: stock.replay_buffer._get_samples(indices)
        ours.train(1, 32)
        stock.train(1, 32)
        assert ours.logger.name_to_value["train/loss"] == pytest.approx(stock.logger.name_to_value["train/loss"], 1e-5)
        assert_same_weights(ours.policy, stock.policy, atol=1e-5)
    assert not th.equal(ours.q_net.q_net[-1].bias, ours.q_net_target.q_net[-1].bias)


@pytest.mark.parametrize(("double", "target"), [(False, 1 + 0.5 * 7), (True, 1 + 0.5 * 2)])
def test_a_target_worked_by_hand(double, target):
    values, target_net, online_net = (np.array([[row]] * 2, np.float32) for row in ([9, 0.5], [2, 7], [5, 3]))
    returns, discounts = np.array([1, 1], np.float32), np.array([0.5, 0.5], np.float32)
    transitions = np.array([1, 1]), returns, np.array([False, True]), discounts, np.ones((2, 1), bool)
    choosers = online_net if double else target_net
    loss, gradient, errors = td_loss(values, target_net, choosers, *transitions, np.array([0.5, 1.0]), True)
    assert errors.tolist() == [target - 0.5, 0.5]
    assert loss == (0.5 * (target - 1) + 0.125) / 2
    assert gradient.tolist() == [[[0, -0.25]], [[0, -0.25]]]


@pytest.mark.parametrize("loss", ["huber", "mse"])
@pytest.mark.parametrize(
    "switches",
    [
        {"double": True},
        {"prioritized": True, "policy_kwargs": {"layer_norm": True}},
        {"double": True, "dueling": True, "prioritized": True, "n_steps": 3},
        {"dueling": True, "policy_kwargs": {"layer_norm": True, "net_arch": [8, 20, 8]}},
        {"dueling": True, "policy_kwargs": {"head_arch": [16]}},
        {"n_heads": 4},
        {"n_heads": 4, "double": True, "dueling": True, "prioritized": True, "policy_kwargs": {"layer_norm": True}},
    ],
)
def test_an_update_follows_the_papers(switches, loss):
    switches = switches | {"policy_kwargs": switches.get("policy_kwargs", {}) | {"optimizer_class": "SGD"}}
    model = DQN("MlpPolicy", noise(2), learning_rate=0.1, max_grad_norm=1e9, loss=loss, **FILL_ONLY, **switches)
    model.learn(100).train(3, 32)  # The two networks and the priorities now differ.
    batch = model.replay_buffer.draw(32)
    model.replay_buffer.draw = lambda *_: batch
    online, target = copy.deepcopy(model.q_net), copy.deepcopy(model.q_net_target)
    model.train(1, 32)

    obs, next_obs = batch.observations.chunk(2)
    returns, discounts, weights, masks = map(th.tensor, (batch.returns, batch.discounts, batch.weights, batch.masks))
    rows, total, errors = range(32), 0, []
    for head in range(model.n_heads):
        q, next_q, next_target_q = (
            network(x).reshape(32, -1, 3)[:, head]
            for network, x in [(online, obs), (online, next_obs), (target, next_obs)]
        )
        best = (next_q if model.double else next_target_q).argmax(1)
        y = (returns + th.tensor(~batch.terminated) * discounts * next_target_q[rows, best]).detach()
        costs = (F.smooth_l1_loss if loss == "huber" else F.mse_loss)(q[rows, batch.actions], y, reduction="none")
        total = total + (weights * masks[:, head] * costs).mean()
        errors.append((y - q[rows, batch.actions]).abs().detach() * masks[:, head])
    total.backward()
    th.optim.SGD(online.parameters(), lr=0.1).step()
    assert_same_weights(model.q_net, online)
    if model.prioritized:
        priorities = (sum(errors) / masks.sum(1).clamp(min=1) + 1e-6) ** 0.6
        np.testing.assert_allclose(model.replay_buffer.priorities[batch.indices], priorities, rtol=1e-3)
        assert weights.min() < 0.9


@pytest.mark.filterwarnings("ignore:The number of environments")
def test_a_soft_target_update_equals_sb3s():
    model = DQN("MlpPolicy", noise(4), tau=0.1, target_update_interval=1, **FILL_ONLY)
    model.q_net.load_from_vector(model.q_net.parameters_to_vector() + 1)
    expected = copy.deepcopy(model.q_net_target)
    for _ in range(8):
        sb3.common.utils.polyak_update(model.q_net.parameters(), expected.parameters(), 0.1)
    assert_same_weights(model.learn(8).q_net_target, expected)


def test_frozen_layers_stay_as_they_are():
    model = DQN("MlpPolicy", noise(), learning_starts=0, buffer_size=100, seed=0)
    model.q_net.q_net[0].requires_grad_(False)
    before = copy.deepcopy(model.q_net.q_net)
    model.learn(20)
    assert th.equal(model.q_net.q_net[0].weight, before[0].weight)
    assert not th.equal(model.q_net.q_net[2].weight, before[2].weight)


def test_moments_never_become_denormal():
    model = DQN("MlpPolicy", noise(), **FILL_ONLY).learn(40)
    model.train(5, 8)
    model.q_net.q_net[0].bias.data[:32] = -100  # Dead from now on.
    model.train(1000, 8)
    moments = model.policy.optimizer.state_dict()["state"][0]["exp_avg"].abs()
    assert moments[moments > 0].min() > th.finfo().tiny


def test_a_nan_is_reported_before_it_reaches_the_weights():
    model = DQN("MlpPolicy", noise(), **FILL_ONLY).learn(8)
    model.replay_buffer.transitions["reward"] = np.nan
    with pytest.raises(ArcadeError, match="loss is nan"):
        model.train(1, 8)
    assert np.isfinite(model.policy.parameters_to_vector()).all()
