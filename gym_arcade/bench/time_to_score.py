"""Seconds of training until a DQN averages 100 pipes on the six features: ours beside stock SB3's on one env.

Both are measured alike, on one torch thread. Each time the steps have grown by a tenth, the agent plays 32 greedy
games on unseen seeds, cut off at 250 pipes. The clock stops for those games, and leaves out imports and compiling.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

from gym_arcade.agents.seeds import WIDE
from gym_arcade.bench.figures import Figure
from gym_arcade.errors import needs_extra

ENV = "gym_arcade/FlappyBirdFeatures-v0"
GOAL, GAMES, CAP = 100, 32, 250
FIRST_TRIAL, TRIAL_GROWTH = 20_000, 1.1
STEPS, EXPLORATION_STEPS, WARM_UP_STEPS = 5_000_000, 30_000, 6000

# Stock SB3 gets every one of our settings that it has, but updates four times as often, which suits its dearer steps.
SHARED_SETTINGS: dict[str, Any] = {
    "learning_rate": 2e-3,
    "gamma": 0.98,
    "n_steps": 3,
    "batch_size": 256,
    "buffer_size": 100_000,
    "learning_starts": 5000,
    "target_update_interval": 2000,
    "exploration_fraction": EXPLORATION_STEPS / STEPS,
    "exploration_final_eps": 0.0,
    "device": "cpu",
}
STOCK_SETTINGS: dict[str, Any] = {"train_freq": 16}
OUR_GAMES = 128
OUR_SETTINGS: dict[str, Any] = {
    "train_freq": 64,
    "double": True,
    "dueling": True,
    "prioritized": True,
    "exploration_probabilities": (0.92, 0.08),
}


def figures(seconds: float) -> Iterator[Figure]:
    stock, ours = stock_seconds(), our_seconds()
    yield Figure("time to 100 pipes, stock SB3 DQN", stock, "s")
    yield Figure("time to 100 pipes, our DQN", ours, "s", "stock SB3", stock and ours and stock / ours)


def our_seconds(seed: int = 1, limit: float = 60.0) -> float | None:
    """Our Double, Dueling, prioritized DQN on 128 games. None if `limit` seconds are not enough."""
    with needs_extra("train"):
        from gym_arcade.agents import DQN, make_vec_env

    def build() -> Any:
        return DQN("MlpPolicy", make_vec_env(ENV, OUR_GAMES), seed=seed, **SHARED_SETTINGS, **OUR_SETTINGS)

    return _seconds_to_goal(build, limit)


def stock_seconds(seed: int = 1, limit: float = 300.0) -> float | None:
    """Stock SB3's DQN on one of our single envs. None if `limit` seconds are not enough."""
    with needs_extra("train"):
        from stable_baselines3 import DQN

    def build() -> Any:
        model = DQN("MlpPolicy", gymnasium.make(ENV), seed=seed, **SHARED_SETTINGS, **STOCK_SETTINGS)
        model.env.seed(WIDE.training(seed, 1)[0])  # type: ignore[union-attr]
        return model

    return _seconds_to_goal(build, limit)


def _seconds_to_goal(build: Callable[[], Any], limit: float) -> float | None:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        build().learn(WARM_UP_STEPS)
        return _train(build, limit)
    finally:
        torch.set_num_threads(threads)


def _train(build: Callable[[], Any], limit: float) -> float | None:
    started, next_trial, reached = time.perf_counter(), float(FIRST_TRIAL), None
    model = build()

    def go_on(*_: Any) -> bool:
        nonlocal started, next_trial, reached
        seconds = time.perf_counter() - started
        if seconds > limit:
            return False
        if model.num_timesteps >= next_trial:
            reached = seconds if _mean_score(model) >= GOAL else None
            started, next_trial = time.perf_counter() - seconds, next_trial * TRIAL_GROWTH
        return reached is None

    model.learn(STEPS, go_on, log_interval=None)
    return reached


def _mean_score(model: Any) -> float:
    scores, playing = np.zeros(GAMES), np.ones(GAMES, bool)
    with closing(gymnasium.make_vec(ENV, GAMES, score_limit=CAP)) as games:
        observations, _ = games.reset(seed=0)
        while playing.any():
            observations, _, terminated, truncated, infos = games.step(
                model.predict(observations, deterministic=True)[0]
            )
            scores[playing] = infos["score"][playing]
            playing &= ~(terminated | truncated)
    return float(scores.mean())
