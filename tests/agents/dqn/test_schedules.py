"""When things happen, and how exploration acts."""

from fractions import Fraction

import numpy as np
import pytest
import stable_baselines3 as sb3
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.agents.dqn import DQN
from gym_arcade.agents.dqn.timeline import due
from tests.agents.dqn.toys import noise, stored

NO_UPDATES = {"replay_ratio": 0, "learning_starts": 0, "buffer_size": 5000, "seed": 0}


@given(*[st.integers(1, 12)] * 4, st.integers(0, 30), st.fractions(0, 3, max_denominator=9), st.integers(-12, 30))
def test_any_number_of_envs_gives_the_order_that_one_does(n_envs, steps, train_freq, interval, starts, ratio, lead):
    expected, owed = "", Fraction(0)
    for time in range(1, n_envs * steps + 1):
        expected += "c" * ((time + lead) % interval == 0)
        if time % train_freq == 0 and time > starts:
            updates, owed = divmod(owed + ratio * train_freq, 1)
            expected += "u" * updates
    stretches = [due(i * n_envs, (i + 1) * n_envs, ratio, train_freq, starts, interval, lead) for i in range(steps)]
    assert "".join("c" * copies + "u" * updates for work in stretches for copies, updates in work) == expected


@pytest.mark.parametrize("n_envs", [1, 8, 200])
@pytest.mark.parametrize(("kwargs", "updates"), [({}, 75), ({"replay_ratio": 0.03}, 9), ({"gradient_steps": -1}, 300)])
def test_the_replay_ratio_ignores_the_number_of_envs(n_envs, kwargs, updates):
    assert DQN("MlpPolicy", noise(n_envs), buffer_size=400, **kwargs).learn(400)._n_updates == updates


def test_with_one_env_the_schedules_are_stock_sb3s():
    def history(kind):
        seen = []
        settings = {"train_freq": 6, "gradient_steps": 2, "learning_starts": 20, "target_update_interval": 9}
        model = kind("MlpPolicy", noise(), buffer_size=200, exploration_fraction=0.5, **settings)

        def watch(*_):
            in_step = (model.q_net.parameters_to_vector() == model.q_net_target.parameters_to_vector()).all()
            at_rollout_start = model.num_timesteps % 6 == 1
            seen.append((model._n_updates, round(model.exploration_rate, 9), at_rollout_start and in_step))
            return True

        model.learn(100, watch)
        return seen[1:]

    assert history(DQN) == history(sb3.DQN)


@pytest.mark.parametrize(
    "kwargs", [{"exploration_steps": 200, "priority_beta_steps": 100}, {"exploration_fraction": 2}]
)
def test_training_for_longer_does_not_rescale_the_schedules(kwargs):
    model = DQN("MlpPolicy", noise(4), prioritized=True, exploration_final_eps=0, **NO_UPDATES, **kwargs)
    model.learn(100, lambda *_: model.num_timesteps < 40)
    assert (model.exploration_rate, model.replay_buffer.beta) == pytest.approx((0.8, 0.4 + 0.6 * 0.4))
    model.learn(10**6, lambda *_: model.num_timesteps < 80, reset_num_timesteps=False)
    assert (model.exploration_rate, model.replay_buffer.beta) == pytest.approx((0.6, 0.4 + 0.6 * 0.8))
    model.learn(200, reset_num_timesteps=False)
    assert (model.exploration_rate, model.replay_buffer.beta) == (0, 1)


def test_epsilon_can_decay_by_episode():
    env = noise(4)
    model = DQN("MlpPolicy", env, exploration_decay=0.995, exploration_final_eps=0.01, **NO_UPDATES).learn(400)
    episodes = sum(map(len, env.env_method("get_episode_rewards")))
    assert model.exploration_rate == pytest.approx(0.995**episodes)
    assert model.learn(4000, reset_num_timesteps=False).exploration_rate == 0.01


def test_each_env_tosses_its_own_coin_and_draws_from_the_given_distribution():
    half = {"exploration_initial_eps": 0.5, "exploration_final_eps": 0.5}
    model = DQN("MlpPolicy", noise(100), exploration_probabilities=[0, 0.8, 0.2], **half, **NO_UPDATES)
    model.q_net.q_net[-1].bias.data[0] = 100
    acted = stored(model.learn(2000)).actions.reshape(20, 100)
    predicted = np.array([model.predict(np.zeros((100, 5)))[0] for _ in range(20)])
    for actions in (acted, predicted):
        assert np.bincount(actions.ravel()) / 2000 == pytest.approx([0.5, 0.4, 0.1], abs=0.04)
        assert np.abs((actions == 0).mean(1) - 0.5).max() < 0.2
    assert not model.predict(np.zeros((100, 5)), deterministic=True)[0].any()


def test_the_warm_up_uses_that_distribution_too():
    model = DQN("MlpPolicy", noise(4), exploration_probabilities=[0, 1, 0], buffer_size=100).learn(100)
    assert set(stored(model).actions) == {1}


def test_each_env_follows_one_head_for_an_episode():
    model = DQN("MlpPolicy", noise(4), n_heads=3, exploration_initial_eps=0, exploration_final_eps=0, **NO_UPDATES)
    model.q_net.q_net[-1].heads[-1].bias.data[range(3), 0, range(3)] = 100  # Head i takes action i.
    steps = []
    model.learn(1200, lambda local, _: not steps.append((local["actions"], local["dones"])))
    actions, dones = map(np.array, zip(*steps, strict=True))
    changed = actions[1:] != actions[:-1]
    assert not changed[~dones[:-1]].any()
    assert changed[dones[:-1]].mean() == pytest.approx(2 / 3, abs=0.1)
