"""Our DQN beside stock SB3's, each on one torch thread, which is the fastest for both."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TransformObservation, TransformReward

from gym_arcade.agents.seeds import WIDE
from gym_arcade.bench.figures import Figure, Job, make, median_rates
from gym_arcade.bench.games import RARE_FLAPS
from gym_arcade.errors import needs_extra

with needs_extra("train"):
    import stable_baselines3
    import torch

    from gym_arcade.agents import DQN, make_vec_env

SWITCHES: dict[str, Any] = {"double": True, "dueling": True, "prioritized": True}
TRANSITIONS, UPDATES_PER_CALL = 10_000, 8
REPLAY_ONLY = {"buffer_size": TRANSITIONS, "learning_starts": 2 * TRANSITIONS, "seed": 0, "device": "cpu"}
ENV = "gym_arcade/FlappyBirdFeatures-v0"
SEEDS, GOAL, EPISODES, CAP = range(101, 106), 100, 32, 250
FIRST_EVALUATION, EVALUATION_GROWTH = 20_000, 1.1
STEPS, EXPLORATION_STEPS, WARM_UP_STEPS = 5_000_000, 30_000, 6000

# Stock SB3 gets every one of our settings that it has, but updates four times as often, which suits its dearer steps.
SHARED: dict[str, Any] = {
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


def updates(seconds: float) -> Iterator[Figure]:
    """Gradient updates a second, sampling included, of a 37-64-64-4 network."""
    torch.set_num_threads(1)
    for batch_size in (64, 256):
        jobs = {
            "stock SB3": _updating(stable_baselines3.DQN, batch_size),
            "switches off": _updating(DQN, batch_size),
            "Double Dueling PER": _updating(DQN, batch_size, **SWITCHES),
        }
        rates = median_rates(jobs, seconds)
        yield Figure(f"DQN, batch {batch_size}, stock SB3", stock := rates.pop("stock SB3"), "updates/s")
        for name, rate in rates.items():
            yield Figure(f"DQN, batch {batch_size}, {name}", rate, "updates/s", "stock SB3", rate / stock)


def _updating(algorithm: Any, batch_size: int, **switches: bool) -> Job:
    """The replay holds noise in Banana's shapes, so that no game's sparse inputs make an update cheaper or dearer."""
    random = np.random.default_rng(0).random
    env = TransformObservation(make("Banana-v0"), lambda _: random(37, np.float32), None)
    model = algorithm("MlpPolicy", TransformReward(env, lambda _: random() - 0.5), **REPLAY_ONLY, **switches)
    model.learn(TRANSITIONS)

    def update(calls: int) -> int:
        for _ in range(calls):
            model.train(UPDATES_PER_CALL, batch_size)
        return calls * UPDATES_PER_CALL

    return update


def time_to_score(seconds: float) -> Iterator[Figure]:
    """Seconds of training until each averages 100 pipes on the six features, for each seed and their median.

    Imports and compiling are off the clock. So are the evaluations: 32 greedy episodes on unseen seeds, each time the
    steps have grown by a tenth.
    """
    torch.set_num_threads(1)
    medians = []
    for name, build, limit in (("stock SB3 DQN", _stock_model, 300), ("our DQN", _our_model, 60)):
        build(0).learn(WARM_UP_STEPS)
        times = []
        for seed in SEEDS:
            times.append(_seconds_to_goal(build, seed, limit))
            yield Figure(f"time to {GOAL} pipes, {name}, seed {seed}", times[-1], "s")
        medians.append(_median(times))
    stock, ours = medians
    yield Figure(f"time to {GOAL} pipes, stock SB3 DQN, median", stock, "s")
    yield Figure(f"time to {GOAL} pipes, our DQN, median", ours, "s", "stock SB3", stock and ours and stock / ours)


def _median(times: list[float | None]) -> float | None:
    """A seed that never reached the goal counts as the slowest."""
    median = float(np.median([math.inf if seconds is None else seconds for seconds in times]))
    return median if math.isfinite(median) else None


class _RareFlaps(Discrete):
    """Stock SB3 explores by sampling the action space, so this gives it our `exploration_probabilities`."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return np.int64(self.np_random.random() < RARE_FLAPS[1])


def _our_model(seed: int) -> Any:
    envs = make_vec_env(ENV, 128)
    return DQN("MlpPolicy", envs, train_freq=64, exploration_probabilities=RARE_FLAPS, seed=seed, **SWITCHES, **SHARED)


def _stock_model(seed: int) -> Any:
    env = make(ENV)
    env.action_space = _RareFlaps(2)
    model: Any = stable_baselines3.DQN("MlpPolicy", env, train_freq=16, seed=seed, **SHARED)
    model.env.seed(WIDE.training(seed, 1)[0])
    return model


def _seconds_to_goal(build: Callable[[int], Any], seed: int, limit: float) -> float | None:
    """None if `limit` seconds are not enough."""
    started, next_evaluation, reached = time.perf_counter(), float(FIRST_EVALUATION), None
    model = build(seed)

    def go_on(*_: Any) -> bool:
        nonlocal started, next_evaluation, reached
        seconds = time.perf_counter() - started
        if seconds <= limit and model.num_timesteps >= next_evaluation:
            reached = seconds if _mean_score(model) >= GOAL else None
            started, next_evaluation = time.perf_counter() - seconds, next_evaluation * EVALUATION_GROWTH
        return seconds <= limit and reached is None

    model.learn(STEPS, go_on, log_interval=None)
    return reached


def _mean_score(model: Any) -> float:
    scores, playing = np.zeros(EPISODES), np.ones(EPISODES, bool)
    with closing(make(ENV, EPISODES, score_limit=CAP)) as envs:
        observations, _ = envs.reset(seed=0)
        while playing.any():
            actions, _ = model.predict(observations, deterministic=True)
            observations, _, terminated, truncated, infos = envs.step(actions)
            scores[playing] = infos["score"][playing]
            playing &= ~(terminated | truncated)
    return float(scores.mean())
