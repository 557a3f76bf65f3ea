"""Agents, and the way into Stable-Baselines3. Names load on first use, so torch is imported only when needed."""

from importlib import import_module
from typing import Any

from gym_arcade.errors import needs_extra

_MODULES = {
    "DQN": "dqn",
    "DuelingCnnPolicy": "dqn",
    "DuelingMlpPolicy": "dqn",
    "Evolution": "flappy.evolution",
    "PPO": "ppo",
    "PQN": "pqn",
    "PrioritizedReplayBuffer": "replay",
    "QTable": "flappy.qtable",
    "SB3VecEnv": "vec_env",
    "make_vec_env": "env_util",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
