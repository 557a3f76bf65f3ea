"""Gradient updates per second, sampling included, beside stock SB3's DQN at equal network and batch."""

import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from gym_arcade.bench.figures import ROUNDS, Figure
from gym_arcade.errors import needs_extra

UPDATES_PER_CALL = 8


class Noise(gymnasium.Env):
    """Banana's 37 numbers and 4 actions, with no game behind them."""

    observation_space = gymnasium.spaces.Box(0, 1, (37,))
    action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self.np_random.random(37, np.float32), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        random = self.np_random.random
        return random(37, np.float32), random() - 0.5, random() < 0.01, False, {}


def figures(seconds: float) -> Iterator[Figure]:
    """On one thread, which is the fastest for all three."""
    with needs_extra("train"):
        import torch

    torch.set_num_threads(1)
    for batch_size in (64, 256):
        rates = updates_per_second(batch_size, seconds)
        stock = rates.pop("stock SB3")
        yield Figure(f"DQN, batch {batch_size}, stock SB3", stock, "updates/s")
        for name, rate in rates.items():
            yield Figure(f"DQN, batch {batch_size}, {name}", rate, "updates/s", "stock SB3", rate / stock)


def updates_per_second(batch_size: int = 64, seconds: float = 1.0, transitions: int = 10_000) -> dict[str, float]:
    """Each contender's median rate on a 37-64-64-4 network. They take turns, for `seconds` each in all."""
    import stable_baselines3

    from gym_arcade.agents.dqn import DQN

    same: dict[str, Any] = {"buffer_size": transitions, "learning_starts": 2 * transitions, "seed": 0, "device": "cpu"}
    models = {
        "stock SB3": stable_baselines3.DQN("MlpPolicy", Noise(), **same),
        "switches off": DQN("MlpPolicy", Noise(), **same),
        "Double Dueling PER": DQN("MlpPolicy", Noise(), double=True, dueling=True, prioritized=True, **same),
    }
    rates: dict[str, list[float]] = {name: [] for name in models}
    for model in models.values():
        model.learn(transitions)
        model.train(UPDATES_PER_CALL, batch_size)
    for _ in range(ROUNDS):
        for name, model in models.items():
            start, updates, elapsed = time.perf_counter(), 0, 0.0
            while elapsed <= seconds / ROUNDS:
                model.train(UPDATES_PER_CALL, batch_size)
                updates, elapsed = updates + UPDATES_PER_CALL, time.perf_counter() - start
            rates[name].append(updates / elapsed)
    return {name: float(np.median(measured)) for name, measured in rates.items()}
