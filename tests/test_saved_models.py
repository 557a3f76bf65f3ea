"""A model that Stable-Baselines3 saved on flappy-bird-gymnasium plays and trains on here."""

import gymnasium
import numpy as np
import pytest

from tests.flappy.test_peer import ENV, peer  # noqa: F401

sb3 = pytest.importorskip("stable_baselines3")


def play(model, statistics, env):
    """One seeded episode's actions, rewards and infos. The model explores, since barely trained it has one action."""
    sb3.common.utils.set_random_seed(0)
    model.action_space.seed(0)
    model.exploration_rate = 0.2
    (observation, _), terminated, steps = env.reset(seed=3), False, []
    while not terminated:
        # The peer's rays overshoot its own space, where ours stop at 1.
        observation = observation.clip(env.observation_space.low, env.observation_space.high)
        action = model.predict(statistics.normalize_obs(observation))[0]
        observation, reward, terminated, _, info = env.step(action)
        steps.append((int(action), reward, info))
    assert {action for action, _, _ in steps} == {0, 1}
    return steps


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("use_lidar", [True, False])
@pytest.mark.parametrize(("name", "options"), [("PPO", {"n_steps": 64, "n_epochs": 1}), ("DQN", {"buffer_size": 1000})])
def test_a_model_and_its_statistics_carry_over(peer, name, options, use_lidar, tmp_path):  # noqa: F811
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    from gym_arcade.agents import make_vec_env

    theirs = VecNormalize(DummyVecEnv([lambda: peer(use_lidar=use_lidar)]))
    saved = getattr(sb3, name)("MlpPolicy", theirs, seed=0, **options).learn(128)
    saved.save(tmp_path / "model")
    theirs.save(tmp_path / "statistics")

    ours = VecNormalize.load(tmp_path / "statistics", make_vec_env(ENV, 4, seed=1, use_lidar=use_lidar))
    model = getattr(sb3, name).load(tmp_path / "model", env=ours)
    weights = saved.policy.parameters_to_vector()
    assert play(model, ours, gymnasium.make(ENV, use_lidar=use_lidar)) == play(saved, theirs, peer(use_lidar=use_lidar))
    model.learn(256, reset_num_timesteps=False)
    assert model.num_timesteps == 128 + 256
    assert 0 < np.abs(model.policy.parameters_to_vector() - weights).max() < 0.1
