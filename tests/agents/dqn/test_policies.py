import json

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.agents.dqn import DQN, DuelingCnnPolicy, DuelingMlpPolicy, MlpPolicy, SmallCNN, SmallCnnPolicy
from gym_arcade.agents.dqn.small_cnn import BACKGROUND_BATCHES
from gym_arcade.errors import InvalidInput
from tests.agents.dqn.toys import Noise, image

VECTOR = spaces.Box(-1, 1, (5,))


def make(kind=MlpPolicy, space=VECTOR, **kwargs):
    th.manual_seed(0)
    return kind(space, spaces.Discrete(3), lambda _: 1e-3, **kwargs)


@pytest.mark.parametrize("head_arch", [[], [8]])
def test_dueling_is_value_plus_centred_advantage(head_arch):
    layers, obs = make(DuelingMlpPolicy, head_arch=head_arch).q_net.q_net, th.randn(7, 5)
    streams = th.cat([stream(layers[:-1](obs)) for stream in layers[-1].streams], 1)
    value, advantage = streams[:, :1], streams[:, 1:]
    th.testing.assert_close(layers(obs), value + advantage - advantage.mean(1, keepdim=True))


@pytest.mark.parametrize(("kind", "space"), [(DuelingMlpPolicy, VECTOR), (DuelingCnnPolicy, image(1, 36, 36))])
def test_dueling_policies_train_and_save_in_stock_dqn(kind, space, tmp_path):
    model = sb3.DQN(kind, Noise(space), learning_starts=8, buffer_size=50, batch_size=4, seed=0)
    obs = th.tensor(space.sample()[None])
    before = model.q_net(obs)
    after = model.learn(20).q_net(obs)
    assert (before != after).all()
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    for policy in (sb3.DQN.load(tmp_path / "model").policy, kind.load(tmp_path / "policy")):
        assert (policy.q_net(obs) == after).all()


def test_the_trunk_gets_the_mean_of_the_heads_gradients():
    layers = make(n_heads=4, head_arch=[8]).q_net.q_net
    features = th.randn(7, 64, requires_grad=True)
    (scaled,) = th.autograd.grad(layers[-1](features).sum(), features)
    (summed,) = th.autograd.grad(layers[-1].heads(features.expand(4, -1, -1)).sum(), features)
    th.testing.assert_close(scaled, summed / 4)


def test_by_default_heads_share_only_the_features_extractor():
    assert [len(parameter) for parameter in make(n_heads=4).q_net.parameters()] == [4] * 6
    assert make(SmallCnnPolicy, image(1, 9, 9), n_heads=4).q_net.q_net[0].heads[0].weight.shape == (4, 128, 64)


def test_each_head_has_a_hidden_layer_of_its_own():
    network = make(n_heads=4, net_arch=[32], head_arch=[16], layer_norm=True).q_net
    heads = network.q_net[-1].heads
    assert [heads[0].weight.shape, heads[-1].weight.shape] == [(4, 32, 16), (4, 16, 3)]
    network(th.randn(7, 5))[:, 2].sum().backward()
    for parameter in heads.parameters():
        assert parameter.grad.flatten(1).any(1).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("values", "action"),
    [([[0, 1, 0], [0, 1, 0], [99, 0, 0], [0, 0, 1]], 1), ([[0, 1, 0], [0, 1, 0], [8, 0, 9], [8, 0, 9]], 2)],
)
def test_heads_vote_and_the_mean_breaks_ties(values, action):
    model = DQN("MlpPolicy", Noise(), n_heads=4, buffer_size=8)
    last = model.q_net.q_net[-1].heads[-1]
    last.weight.data.zero_()
    last.bias.data[:, 0] = th.tensor(values)
    assert model.predict(VECTOR.sample())[0] == model.policy.predict(VECTOR.sample())[0] == action
    assert model.action_values(np.zeros((2, 5))).tolist() == [np.mean(values, 0).tolist()] * 2


@pytest.mark.parametrize("shape", [(4, 84, 84), (3, 84, 84), (2, 160, 240)])
@pytest.mark.parametrize("normalize_images", [True, False])
def test_bytes_give_what_sb3s_preprocessing_does(shape, normalize_images):
    network = {"normalize_images": normalize_images, "layer_norm": True}
    model = DQN("SmallCnnPolicy", Noise(image(*shape)), buffer_size=8, policy_kwargs=network, seed=0)
    obs = th.randint(256, (2, *shape), dtype=th.uint8)
    th.testing.assert_close(th.tensor(model.action_values(obs.numpy())), model.q_net(obs))


@given(
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 4)), min_size=1, max_size=3),
)
def test_the_small_cnn_sees_every_pixel(size, layers):
    strides, kernels = [stride for stride, _ in layers], [stride + overlap for stride, overlap in layers]
    extractor = SmallCNN(image(1, *size), [2] * len(layers), kernels, strides, features_dim=2)
    for parameter in extractor.parameters():
        parameter.data.fill_(1)
    pixels = th.ones(1, 1, *size, requires_grad=True)
    extractor(pixels).sum().backward()
    assert (pixels.grad > 0).all()


def test_the_background_is_the_mean_of_the_first_training_batches():
    th.manual_seed(0)
    background = SmallCNN(image(2, 6, 5), subtract_background=True).background
    batches = th.rand(2, 6, 5) + 0.2 * th.randn(BACKGROUND_BATCHES, 32, 2, 6, 5)
    background.eval()(batches[0] + 9)
    for batch in [*batches, batches[0] + 9]:
        background.train()(batch)
    expected = (batches[0] - batches.mean((0, 1))) / 0.2
    th.testing.assert_close(background(batches[0]), expected, rtol=0.02, atol=1e-4)


def test_the_background_reaches_the_target_network_and_the_saved_model(tmp_path):
    network = {"features_extractor_kwargs": {"subtract_background": True}}
    env = Noise(image(1, 12, 12))
    settings = {"learning_starts": 8, "buffer_size": 50, "batch_size": 4, "target_update_interval": 10, "seed": 0}
    model = DQN("SmallCnnPolicy", env, policy_kwargs=network, **settings).learn(30)
    assert model.q_net_target.features_extractor.background.running_mean.mean() == pytest.approx(0.5, abs=0.1)
    model.save(tmp_path / "model")
    obs, _ = env.reset(seed=0)
    assert (DQN.load(tmp_path / "model").action_values(obs) == model.action_values(obs)).all()


def test_with_no_convolutions_the_linear_layer_sees_the_pixels():
    network = SmallCNN(image(2, 6, 5), channels=[], kernels=[], strides=[], features_dim=7)
    layer, images = network.linear[0], th.rand(3, 2, 6, 5)
    expected = th.einsum("ncyx,oyxc->no", images, layer.weight.view(7, 6, 5, 2)) + layer.bias
    th.testing.assert_close(network(images), expected.relu())


def test_settings_can_come_from_json():
    text = """{"activation_fn": "GELU", "optimizer_class": "RMSprop", "optimizer_kwargs": {"alpha": 0.95},
        "net_arch": [9], "features_extractor_kwargs": {"channels": [8], "kernels": [8], "strides": [8]}}"""
    policy = make(SmallCnnPolicy, image(2, 16, 24), **json.loads(text))
    assert isinstance(policy.optimizer, th.optim.RMSprop)
    assert isinstance(policy.q_net.q_net[1], th.nn.GELU)
    assert policy.q_net.features_extractor.linear[0].in_features == 8 * 2 * 3


@pytest.mark.parametrize(
    ("space", "kwargs", "message"),
    [
        (VECTOR, {}, "use MlpPolicy"),
        (image(1, 9, 9), {"optimizer_class": "adam"}, "not a class in torch.optim"),
        (image(1, 9, 9), {"features_extractor_kwargs": {"channels": [8]}}, "every layer"),
        (image(1, 9, 9), {"features_extractor_kwargs": {"strides": [5, 1]}}, "skip pixels"),
    ],
)
def test_wrong_settings_are_refused(space, kwargs, message):
    with pytest.raises(InvalidInput, match=message):
        make(SmallCnnPolicy, space, **kwargs)
