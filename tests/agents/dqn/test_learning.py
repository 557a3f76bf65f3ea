"""Whole training runs, on environments that are not ours."""

import gymnasium
from stable_baselines3.common.callbacks import EvalCallback, StopTrainingOnRewardThreshold
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from gym_arcade.agents.dqn import DQN
from tests.agents.dqn.toys import DeepSea


def solves_deep_sea(seed, **kwargs):
    """Whether the greedy policy takes the treasure of a sea 12 deep within 600 episodes."""
    settings = {"learning_rate": 1e-3, "batch_size": 128, "target_update_interval": 12, "buffer_size": 7200}
    model = DQN("MlpPolicy", DeepSea(12, seed), double=True, seed=seed, **settings, **kwargs)
    for _ in range(30):
        model.learn(20 * 12, reset_num_timesteps=False)
        if evaluate_policy(model, Monitor(DeepSea(12, seed)), 1)[0] > 0.9:
            return True
    return False


def bootstrapped_solves(seed):
    greedy = {"exploration_initial_eps": 0, "exploration_final_eps": 0}
    return solves_deep_sea(seed, n_heads=10, policy_kwargs={"net_arch": [32]}, **greedy)


def epsilon_greedy_solves(seed):
    return solves_deep_sea(seed, exploration_steps=3600, policy_kwargs={"net_arch": [32]})


def test_bootstrapped_solves_deep_sea_where_epsilon_greedy_does_not():
    # Over ten seeds they solve 10 and 2: a plain network's first values are sometimes hopeful enough to lead it there.
    assert sum(map(bootstrapped_solves, range(4))) >= 3
    assert sum(map(epsilon_greedy_solves, range(4))) <= 1


def test_it_learns_cartpole():
    model = DQN(
        "MlpPolicy",
        make_vec_env("CartPole-v1", 8),
        double=True,
        dueling=True,
        prioritized=True,
        n_steps=5,
        learning_rate=2e-3,
        batch_size=128,
        buffer_size=50_000,
        replay_ratio=1 / 8,
        target_update_interval=250,
        exploration_steps=5000,
        seed=0,
    )
    stop = StopTrainingOnRewardThreshold(500)
    model.learn(80_000, EvalCallback(make_vec_env("CartPole-v1", 5, seed=100), stop, eval_freq=250, verbose=0))
    score, _ = evaluate_policy(model, make_vec_env("CartPole-v1", 10, seed=200), 10)
    assert score >= gymnasium.spec("CartPole-v1").reward_threshold
