"""Cards that show what an agent sees, and what it makes of that."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_arcade.agents.learner import Learner
from gym_arcade.traits import stack_depth, traits_of
from gym_arcade.ui.messages import Bar, Bars, Card, Figure, Figures, Frames, Rays
from gym_arcade.ui.theme import BLUE, MUTED, YELLOW

MOST_ACTIONS, MOST_NUMBERS, MOST_FRAMES = 8, 12, 8


def action_names(env: Any) -> tuple[str, ...]:
    """For an environment with discrete actions."""
    return traits_of(env).action_names or tuple(f"action {index}" for index in range(env.action_space.n))


def observation_card(env: Any, observation: Any, title: str = "What the agent sees") -> Card:
    space, traits, depth = env.observation_space, traits_of(env), stack_depth(env)
    if not isinstance(space, Box):
        return Figures(title, [Figure("observation", str(observation)[:40])])
    observation = np.asarray(observation)
    if observation.ndim >= 3 and observation.dtype == np.uint8:
        frames = _frames(observation, depth)[-MOST_FRAMES:]
        return Frames(title + (", oldest first" if len(frames) > 1 else ""), frames)
    size = observation.size // depth if observation.size % depth == 0 else observation.size
    newest, low, high = (array.ravel()[-size:] for array in (observation, space.low, space.high))
    if traits.rays:
        ends, colours = traits.rays(newest)
        return Rays(f"{title}: {len(ends)} rays", ends, colours)
    names = (traits.labels or [f"input {index}" for index in range(MOST_NUMBERS)])[: min(size, MOST_NUMBERS)]
    title += f": {len(names)} of {size} inputs" if len(names) < size else ""
    return Bars(title, [_signed_bar(*entry) for entry in zip(names, newest, low, high, strict=False)])


class ActionValuesCard:
    """Shows an agent's preferences. Values lie close together, so their bars show how far each is behind the best."""

    def __init__(self, learner: Learner, env: gymnasium.Env) -> None:
        self._learner, self._env, self._spread = learner, env, 1e-9

    def card(self, observation: Any, action: Any) -> Bars:
        space = self._env.action_space
        if not isinstance(space, Discrete):
            low, high = (space.low, space.high) if isinstance(space, Box) else (0, getattr(space, "nvec", 2) - 1)
            entries = zip(
                *(part.ravel()[:MOST_ACTIONS] for part in np.broadcast_arrays(action, low, high)), strict=True
            )
            return Bars("Its action", [_signed_bar(f"output {index}", *entry) for index, entry in enumerate(entries)])
        values, names = self._learner.action_values(np.asarray(observation)[None])[0], action_names(self._env)
        shown = np.sort(np.argsort(-values, kind="stable")[:MOST_ACTIONS])
        if self._learner.gives_probabilities:
            title, lengths, texts = "Action probabilities", values, [f"{value:.0%}" for value in values]
        else:
            self._spread = max(0.98 * self._spread, float(np.ptp(values[shown])), 1e-9)
            lengths = 1 - 0.9 * (values.max() - values) / self._spread
            title, texts = "Action values", [_number(value) for value in values]
        lengths = np.nan_to_num(lengths)
        return Bars(
            title, [Bar(names[i][:16], texts[i], 0, lengths[i], YELLOW if i == action else MUTED) for i in shown]
        )


def _frames(observation: np.ndarray, depth: int) -> list[np.ndarray]:
    if observation.ndim > 3:  # Gymnasium stacks on a new axis
        return [frame for part in observation for frame in _frames(part, depth // len(observation))]
    planes = observation.transpose(2, 0, 1) if observation.shape[2] < min(observation.shape[:2]) else observation
    if len(planes) == 3 * depth:
        return [frame.transpose(1, 2, 0) for frame in np.split(planes, depth)]
    return [np.dstack([plane] * 3) for plane in planes]


def _signed_bar(label: str, value: float, low: float, high: float) -> Bar:
    """From zero to the value. Where there is no real bound, it is squashed."""
    reach = max(abs(float(low)), abs(float(high)))
    share = float(np.nan_to_num(np.clip(value / (reach if 0 < reach < 1e6 else 1 + abs(value)), -1, 1)))
    start = 0.5 if low < 0 else 0.0
    return Bar(label, _number(value), start, start + share * (1 - start), BLUE)


def _number(value: float) -> str:
    return f"{round(float(value), 2) + 0.0:.{2 if abs(value) < 100 else 0}f}"  # adding zero turns -0.0 into 0.0
