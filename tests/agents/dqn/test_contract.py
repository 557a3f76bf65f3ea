"""What works in stock SB3's DQN, or in a subclass of it, works in ours."""

import copy
from pathlib import Path

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import DictReplayBuffer, NStepReplayBuffer, ReplayBuffer
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn import policies as stock

from gym_arcade.agents.dqn import DQN, MlpPolicy
from gym_arcade.agents.dqn.networks import QNetwork
from gym_arcade.agents.extractors import PooledCNN, Standardized
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.errors import ArcadeError, InvalidInput
from tests.agents.dqn.toys import Noise, image, noise, stored

SMALL = {"learning_starts": 8, "buffer_size": 200, "batch_size": 8, "seed": 0, "device": "cpu"}
GREEDY = SMALL | {"learning_starts": 0, "exploration_initial_eps": 0, "exploration_final_eps": 0}
PARTS = spaces.Dict(place=spaces.Discrete(4), speed=spaces.Box(-1, 1, (3,)))


def weights(network):
    return network.parameters_to_vector()


def reloaded(model, folder, env):
    model.save(folder / "model")
    return type(model).load(folder / "model", env)


def test_every_method_is_called_as_stock_calls_it():
    names = "train predict collect_rollouts dump_logs set_random_seed _setup_model _setup_learn _setup_lr_schedule"
    names += " _create_aliases _on_step _sample_action _store_transition _update_info_buffer _update_learning_rate"
    names += " _update_current_progress_remaining _init_callback"

    def calls(base):
        seen = []

        def noting(name):
            def method(self, *args, **kwargs):
                seen.append((name, self.num_timesteps, len(args), sorted(kwargs)))
                return getattr(base, name)(self, *args, **kwargs)

            return method

        type("Mine", (base,), {name: noting(name) for name in names.split()})("MlpPolicy", noise(), **SMALL).learn(40)
        return sorted(seen)

    assert calls(DQN) == calls(sb3.DQN)


def test_callbacks_see_stocks_locals():
    def names(kind):
        seen = set()
        kind("MlpPolicy", noise(), **SMALL).learn(1, lambda local, _: not seen.update(local))
        return seen

    assert names(DQN) >= names(sb3.DQN) - {"__class__", "idx", "done"}  # Those two leak out of its loop over the envs.


class OwnTrain:
    def train(self, gradient_steps, batch_size=100):
        loss = self.q_net(th.ones(1, 5)).square().sum()
        self.policy.optimizer.zero_grad()
        loss.backward()
        self.policy.optimizer.step()


class OwnTarget(OwnTrain):
    def _on_step(self):
        self.q_net_target.q_net[0].bias.data += 1


class AfterEachCopy(OwnTrain):
    def _on_step(self):
        super()._on_step()
        if self._n_calls % (self.target_update_interval // self.n_envs) == 0:
            self.q_net_target.q_net[0].bias.data += 1


class OwnLoop(OwnTrain):
    def learn(self, steps):
        steps, callback = self._setup_learn(steps)
        while self.num_timesteps < steps:
            self.collect_rollouts(self.env, callback, self.train_freq, self.replay_buffer)
            self.train(1)
        return self


@pytest.mark.parametrize("n_envs", [1, 2])
@pytest.mark.parametrize("mixin", [OwnTrain, OwnTarget, AfterEachCopy, OwnLoop])
def test_a_subclass_ends_with_the_weights_that_it_does_on_stock(mixin, n_envs, tmp_path):
    def trained(base, train_freq):
        kind = type("Mine", (mixin, base), {})
        model = kind("MlpPolicy", noise(n_envs), train_freq=train_freq, target_update_interval=22, tau=0.5, **SMALL)
        return weights(reloaded(model.learn(32), tmp_path, noise(n_envs)).learn(16).learn(16).policy)

    np.testing.assert_allclose(trained(DQN, 4), trained(sb3.DQN, 4 // n_envs), atol=1e-6)


def test_with_updates_inside_a_vector_step_short_learns_still_copy_and_an_own_on_step_does_not():
    settings = SMALL | {"target_update_interval": 50}
    for kind, copies in [(DQN, True), (type("Mine", (DQN,), {"_on_step": lambda self: None}), False)]:
        model = kind("MlpPolicy", noise(8), **settings)
        before = weights(model.q_net_target)
        assert (weights(model.learn(32).q_net_target) == before).all()
        assert (weights(model.learn(32).q_net_target) != before).any() == copies


def test_an_own_loss_is_trained_on_and_sets_the_priorities(tmp_path):
    class Sevens(DQN):
        def compute_loss(self, batch):
            assert self.q_net.training
            return (self.q_net(batch.observations) - 7).square().mean(), th.full([len(batch.actions)], 3.0)

    def look(local, _):
        model = local["self"]
        return model.num_timesteps != 20 or model.replay_buffer.sample(4) is not None

    model = Sevens("MlpPolicy", noise(), prioritized=True, learning_rate=0.02, gradient_steps=4, **SMALL)
    model = reloaded(model.learn(40, look), tmp_path, noise()).learn(100)
    assert model.action_values(np.zeros(5)).mean() == pytest.approx(7, abs=2)
    assert np.median(model.replay_buffer.priorities[:100]) == pytest.approx(3**0.6)


def test_an_own_train_that_ignores_priorities_is_refused():
    with pytest.raises(ArcadeError, match="never refreshes priorities"):
        type("Mine", (DQN,), {"train": sb3.DQN.train})("MlpPolicy", noise(), prioritized=True, **SMALL).learn(40)


class Masking:
    def forward(self, obs):
        return super().forward(obs) - th.tensor([100.0, 0, 100])


class MaskedStock(stock.DQNPolicy):
    def make_q_net(self):
        return type("Net", (Masking, stock.QNetwork), {})(**self._update_features_extractor(self.net_args))


class MaskedOurs(MlpPolicy):
    def make_q_net(self):
        arguments = self._update_features_extractor(self.net_args) | self.architecture
        return type("Net", (Masking, QNetwork), {})(**arguments)


@pytest.mark.parametrize(
    ("policy", "switches"),
    [(MaskedStock, {"double": True, "prioritized": True}), (MaskedOurs, {"dueling": True, "n_heads": 3})],
)
def test_a_mask_in_forward_holds_while_training(policy, switches, tmp_path):
    model = DQN(policy, noise(2), **GREEDY, **switches).learn(20)
    assert set(stored(model).actions) == set(stored(reloaded(model, tmp_path, noise()).learn(20)).actions) == {1}


def test_an_own_predict_acts_and_each_env_still_follows_its_head():
    class Shifted(DQN):
        def predict(self, observation, **kwargs):
            return (super().predict(observation, **kwargs)[0] + 1) % 3, None

    def actions(kind):
        model = kind("MlpPolicy", noise(4), n_heads=3, replay_ratio=0, **GREEDY)
        model.q_net.q_net[-1].heads[-1].bias.data[range(3), 0, range(3)] = 100  # Head i takes action i.
        return stored(model.learn(80)).actions

    assert (actions(Shifted) == (actions(DQN) + 1) % 3).all() and len(set(actions(DQN))) == 3


def test_an_action_space_that_samples_in_its_own_way_explores_so():
    env = Noise()
    env.action_space = type("Twos", (spaces.Discrete,), {"sample": lambda self: 2})(3)
    assert set(stored(DQN("MlpPolicy", env, exploration_final_eps=1, **SMALL).learn(20)).actions) == {2}


def test_the_exploration_schedule_can_be_read_wrapped_and_replaced(tmp_path):
    model, theirs = (kind("MlpPolicy", noise(), exploration_fraction=0.5, **SMALL) for kind in (DQN, sb3.DQN))
    default = model.exploration_schedule
    assert [default(left) for left in (1, 0.8, 0)] == pytest.approx(
        [theirs.exploration_schedule(x) for x in (1, 0.8, 0)]
    )
    model.exploration_schedule = lambda left: default(left) / 2
    assert model.learn(20).exploration_rate == 0.025
    assert reloaded(model, tmp_path, noise()).learn(20).exploration_rate == 0.05  # As in SB3, loading makes it anew.


def test_training_after_each_episode():
    ours, theirs = (
        kind("MlpPolicy", noise(), train_freq=(2, "episode"), gradient_steps=-1, **SMALL).learn(40)
        for kind in (DQN, sb3.DQN)
    )
    assert (ours._n_updates, ours._episode_num) == (theirs._n_updates, theirs._episode_num) != (0, 0)


def test_a_callback_can_write_in_the_log_folder_and_an_empty_one_goes():
    folders = []

    def note(local, _):
        folders.append(Path(local["self"].logger.dir))
        return folders[-1].is_dir()

    assert DQN("MlpPolicy", noise(), **SMALL).learn(4, note).num_timesteps == 4
    assert not folders[0].exists()


@pytest.mark.parametrize(
    ("make_env", "kwargs", "replay"),
    [
        (lambda: noise(2, PARTS), {"double": True, "dueling": True}, DictReplayBuffer),
        (
            lambda: VecNormalize(noise(2, PARTS), norm_obs_keys=["speed"]),
            {"n_heads": 2, "mask_probability": 1},
            DictReplayBuffer,
        ),
        (
            lambda: make_vec_env(lambda: BitFlippingEnv(3), 2),
            {"replay_buffer_class": sb3.HerReplayBuffer},
            sb3.HerReplayBuffer,
        ),
        (noise, {"replay_buffer_class": ReplayBuffer, "double": True}, ReplayBuffer),
        (noise, {"replay_buffer_kwargs": {"handle_timeout_termination": False}, "n_steps": 2}, NStepReplayBuffer),
        (
            noise,
            {"replay_buffer_class": PrioritizedReplayBuffer, "prioritized": True, "n_steps": 2},
            PrioritizedReplayBuffer,
        ),
        (noise, {"optimize_memory_usage": True}, FrameReplayBuffer),
    ],
)
@pytest.mark.filterwarnings("ignore:`n_steps=2` is ignored", "ignore:The last trajectory")
def test_any_replay_trains_saves_and_goes_on(make_env, kwargs, replay, tmp_path):
    env = make_env()
    policy = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    model = DQN(policy, env, **SMALL, **kwargs).learn(24)
    model.save_replay_buffer(tmp_path / "replay")
    loaded, obs = reloaded(model, tmp_path, make_env()), env.observation_space.sample()
    loaded.load_replay_buffer(tmp_path / "replay")
    assert type(model.replay_buffer) is type(loaded.replay_buffer) is replay
    assert (loaded.action_values(obs) == model.action_values(obs)).all()
    assert (loaded.learn(16).action_values(obs) != model.action_values(obs)).all()
    assert loaded.replay_buffer.size() * loaded.n_envs == 40


def test_on_sb3s_replay_an_update_is_stocks():
    ours, theirs = (kind("MultiInputPolicy", noise(2, PARTS), **SMALL).learn(8) for kind in (DQN, sb3.DQN))
    ours.replay_buffer = copy.deepcopy(theirs.replay_buffer)
    for model in (ours, theirs):
        model.set_random_seed(0)
        np.random.seed(0)  # noqa: NPY002 (SB3's replay draws from it)
        model.train(5, 8)
    np.testing.assert_allclose(weights(ours.policy), weights(theirs.policy), atol=1e-7)


def test_a_replay_opens_with_no_environment_and_a_wrong_one_changes_nothing(tmp_path):
    model = DQN("MlpPolicy", noise(), prioritized=True, **SMALL).learn(20)
    model.save_replay_buffer(tmp_path / "ours")
    offline = reloaded(model, tmp_path, None)
    offline.load_replay_buffer(tmp_path / "ours")
    sb3.DQN("MlpPolicy", noise(), **SMALL).save_replay_buffer(tmp_path / "theirs")
    with pytest.raises(InvalidInput, match="cannot give prioritized"):
        model.load_replay_buffer(tmp_path / "theirs")
    assert (stored(model).returns == stored(offline).returns).all()


def test_samples_have_stocks_types_and_shapes():
    ours, theirs = (
        kind("MlpPolicy", noise(1, spaces.Discrete(4)), n_steps=2, **SMALL).learn(8).replay_buffer.sample(4)
        for kind in (DQN, sb3.DQN)
    )
    for name in ("observations", "actions", "next_observations", "dones", "rewards"):
        assert (getattr(ours, name).dtype, getattr(ours, name).shape) == (getattr(theirs, name).dtype, (4, 1))


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"policy": MaskedStock, "dueling": True}, "MaskedStock does not build its network with dueling=True"),
        ({"policy": MaskedStock, "n_heads": 2}, "n_heads=2"),
        ({"policy": "MultiInputPolicy", "env": noise(1, PARTS), "prioritized": True}, "cannot give prioritized"),
        ({"replay_buffer_class": FrameReplayBuffer, "prioritized": True}, "cannot give prioritized"),
        ({"replay_buffer_class": ReplayBuffer, "n_steps": 2}, "cannot give n_steps"),
        ({"replay_buffer_class": ReplayBuffer, "n_heads": 2}, "cannot give mask_probability"),
        ({"replay_buffer_class": ReplayBuffer, "frame_stack": 5}, "cannot give frame_stack"),
        ({"replay_buffer_class": PrioritizedReplayBuffer}, "pass prioritized=True"),
    ],
)
@pytest.mark.filterwarnings("ignore:`n_steps=2` is ignored")
def test_a_mix_that_cannot_work_is_refused(kwargs, message):
    with pytest.raises(InvalidInput, match=message):
        DQN(**{"policy": "MlpPolicy", "env": Noise()} | SMALL | kwargs)


def test_what_one_replay_has_and_the_other_lacks_is_refused():
    with pytest.raises(AttributeError, match="replay_buffer_class=ReplayBuffer"):
        DQN("MlpPolicy", noise(), **SMALL).replay_buffer.rewards.mean()
    with pytest.raises(InvalidInput, match="use save_replay_buffer"):
        DQN("MlpPolicy", noise(), replay_buffer_class=ReplayBuffer, **SMALL).training_state()


BACKGROUND = {"features_extractor_kwargs": {"subtract_background": True}, "layer_norm": True}
POOLED = {"features_extractor_class": PooledCNN, "features_extractor_kwargs": {"pool": (2, 2)}}


@pytest.mark.parametrize(
    ("space", "network", "switches"),
    [
        (None, {"features_extractor_class": Standardized}, {"dueling": True}),
        (image(2, 8, 8), BACKGROUND, {"dueling": True, "n_heads": 3}),
        (image(2, 8, 8), POOLED, {}),
    ],
)
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning:torch", "ignore::DeprecationWarning")
def test_tracing_and_export_give_the_models_answers_on_other_inputs(space, network, switches):
    model = DQN("SmallCnnPolicy" if space else "MlpPolicy", noise(1, space), policy_kwargs=network, **SMALL, **switches)
    model.learn(20).policy.set_training_mode(False)
    example, obs = (th.tensor(np.array([model.observation_space.sample() for _ in range(n)])) for n in (2, 7))
    batch = ({0: th.export.Dim("batch", max=1024)},)
    for module in (model.q_net, model.policy):
        exported = th.export.export(module, (example,), dynamic_shapes=batch).module()
        for graph in (th.jit.trace(module, example), exported):
            th.testing.assert_close(graph(obs), module(obs))
    assert model.policy(obs).tolist() == model.predict(obs.numpy(), deterministic=True)[0].tolist()


def test_a_replay_filled_by_hand_is_learned_from():
    model = DQN("MlpPolicy", Noise(), learning_rate=0.01, **SMALL)
    model.set_logger(Logger(None, []))
    model.replay_buffer.add(np.ones(5), np.ones(5), np.array(1), 2.0, True, [{}])
    model.train(150, 4)
    assert model.action_values(np.ones(5))[1] == pytest.approx(2, abs=0.05)
