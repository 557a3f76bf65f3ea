"""Checks of DQN's settings."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from gym_arcade.agents.dqn.policies import MlpPolicy
from gym_arcade.errors import InvalidInput

Rule = tuple[str, Callable[[Any], bool]]

SWITCH: Rule = ("True or False", lambda value: isinstance(value, bool | np.bool_))
COUNT: Rule = ("a whole number, 1 or more", lambda value: isinstance(value, Integral) and int(value) >= 1)
AMOUNT: Rule = ("a number, 0 or more", lambda value: isinstance(value, Real) and 0 <= float(value) < math.inf)
SHARE: Rule = ("from 0 to 1", lambda value: isinstance(value, Real) and 0 <= float(value) <= 1)
POSITIVE_SHARE: Rule = ("above 0 and at most 1", lambda value: SHARE[1](value) and value > 0)


def optional(rule: Rule) -> Rule:
    return rule[0], lambda value: value is None or rule[1](value)


RULES: dict[str, Rule] = {
    "double": SWITCH,
    "dueling": SWITCH,
    "prioritized": SWITCH,
    "n_steps": COUNT,
    "n_heads": COUNT,
    "mask_probability": POSITIVE_SHARE,
    "priority_alpha": AMOUNT,
    "priority_beta": SHARE,
    "priority_beta_steps": optional(COUNT),
    "replay_ratio": optional(AMOUNT),
    "exploration_steps": optional(COUNT),
    "exploration_decay": optional(POSITIVE_SHARE),
    "exploration_fraction": AMOUNT,
    "exploration_initial_eps": SHARE,
    "exploration_final_eps": SHARE,
    "frame_stack": optional(COUNT),
    "loss": ('"huber" or "mse"', lambda value: value in ("huber", "mse")),
    "batch_size": COUNT,
    "buffer_size": COUNT,
    "learning_starts": AMOUNT,
    "gradient_steps": ("a whole number; for a fraction, give replay_ratio", lambda value: isinstance(value, Integral)),
    "target_update_interval": COUNT,
    "gamma": SHARE,
    "tau": SHARE,
    "max_grad_norm": ("above 0", lambda value: isinstance(value, Real) and float(value) > 0),
    "replay_buffer_class": ("left out, as DQN has its own replay", lambda value: value is None),
    "replay_buffer_kwargs": ("left out, as DQN has its own replay", lambda value: not value),
}


def check_settings(model: Any) -> None:
    if not issubclass(model.policy_class, MlpPolicy):
        raise InvalidInput("that file is from stock SB3; open it with stable_baselines3.DQN.load")
    if "n_heads" in model.policy_kwargs:
        raise InvalidInput("pass n_heads to DQN itself, not in policy_kwargs")
    for name, (wanted, holds) in RULES.items():
        if not holds(getattr(model, name)):
            raise InvalidInput(f"{name} must be {wanted}, not {getattr(model, name)!r}")
    frequency, unit = model.train_freq
    if unit.value != "step" or frequency < 1:
        raise InvalidInput(f"train_freq must be a number of steps, 1 or more, not {frequency} by {unit.value}")
    if model.replay_ratio is not None and model.gradient_steps != 1:
        raise InvalidInput("replay_ratio and gradient_steps both set how many updates are made; give one of them")
    if model.exploration_steps is not None and model.exploration_decay is not None:
        raise InvalidInput("exploration_steps and exploration_decay are two schedules for epsilon; give one of them")


def cumulative(probabilities: Any, n_actions: int) -> np.ndarray:
    """The cumulative distribution of random actions."""
    shares = np.full(n_actions, 1 / n_actions) if probabilities is None else np.asarray(probabilities, float)
    if shares.shape != (n_actions,) or not (shares >= 0).all() or not math.isclose(shares.sum(), 1, abs_tol=1e-3):
        raise InvalidInput(f"exploration_probabilities must be {n_actions} shares that add to 1, not {probabilities}")
    totals = shares.cumsum()
    return totals / totals[-1]
