"""Cards that show what an agent sees, and what it makes of that."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from gym_arcade.agents.learner import Learner
from gym_arcade.banana import rays
from gym_arcade.banana.envs import Banana
from gym_arcade.flappy import lidar, six_features, twelve_features
from gym_arcade.registration import game_of
from gym_arcade.ui.messages import Bar, Bars, Card, Figure, Figures, Frames, Rays
from gym_arcade.ui.theme import BLUE, FAINT, MUTED, TRACK, YELLOW

MOST_ACTIONS, MOST_NUMBERS, MOST_FRAMES = 8, 12, 8
FLAPPY_FEATURES = {
    six_features.__name__: six_features.NAMES,
    twelve_features.__name__: (
        *(f"pipe {pipe} {part}" for pipe in (1, 2, 3) for part in ("x", "top", "bottom")),
        *("y", "velocity", "rotation"),
    ),
}
SEEN_COLOURS = {rays.SEES_YELLOW: YELLOW, rays.SEES_WALL: FAINT, rays.SEES_BLUE: BLUE, rays.SEES_NOTHING: TRACK}


def action_names(env: Any) -> tuple[str, ...]:
    """For an environment with discrete actions."""
    if _game(env) == "banana":
        return Banana.action_names
    named = getattr(env.unwrapped, "game", env.unwrapped)
    return getattr(named, "action_names", None) or tuple(f"action {index}" for index in range(env.action_space.n))


def observation_card(env: Any, observation: Any) -> Card:
    space, observation = env.observation_space, np.asarray(observation)
    if not isinstance(space, Box):
        return Figures("What the agent sees", [Figure("observation", " ".join(map(str, observation.ravel()[:8])))])
    depth = getattr(env.unwrapped, "frame_stack", 1)
    if observation.ndim == 3 and observation.dtype == np.uint8:
        frames = _frames(observation, depth)[-MOST_FRAMES:]
        return Frames("What the agent sees" + (", oldest first" if len(frames) > 1 else ""), frames)
    newest, low, high = (array.reshape(depth, -1)[-1] for array in (observation, space.low, space.high))
    view = env.unwrapped.game.kernels.observe.__module__ if hasattr(env.unwrapped, "states") else ""
    if view == lidar.__name__:
        shares = newest if np.isfinite(high[0]) else newest / lidar.RANGE
        ends = np.maximum(shares, 1e-3) * np.exp(-1j * np.radians(np.arange(lidar.RAYS) - 90))
        return Rays(f"What the agent sees: {lidar.RAYS} lidar rays", ends, [BLUE] * lidar.RAYS)
    if _game(env) == "banana":
        readings = newest[: rays.VELOCITY].reshape(rays.RAYS, rays.RAY_SIZE)
        seen = readings[:, : rays.DISTANCE].argmax(1)
        shares = np.where(seen == rays.SEES_NOTHING, 1, np.maximum(readings[:, rays.DISTANCE], 1e-3))
        ends = shares * np.exp(1j * np.radians(rays.ANGLES))
        return Rays(f"What the agent sees: {rays.RAYS} rays", ends, [SEEN_COLOURS[kind] for kind in seen])
    names = FLAPPY_FEATURES.get(view) or tuple(f"input {index}" for index in range(min(len(newest), MOST_NUMBERS)))
    title = "What the agent sees" + (f": {len(names)} of {len(newest)} inputs" if len(names) < len(newest) else "")
    return Bars(title, [_signed_bar(*entry) for entry in zip(names, newest, low, high, strict=False)])


class ActionValuesCard:
    """Shows an agent's preferences. Values lie close together, so their bars show how far each is behind the best."""

    def __init__(self, learner: Learner, kind: str, env: gymnasium.Env) -> None:
        self._learner, self._env, self._gives_chances = learner, env, kind in ("ppo", "evolution")
        self._spread = 1e-9

    def card(self, observation: Any, action: Any) -> Bars:
        space = self._env.action_space
        if not isinstance(space, Discrete):
            low, high = (space.low, space.high) if isinstance(space, Box) else (0, space.nvec - 1)  # type: ignore[attr-defined]
            entries = zip(
                *(part.ravel()[:MOST_ACTIONS] for part in np.broadcast_arrays(action, low, high)), strict=True
            )
            return Bars("Its action", [_signed_bar(f"output {index}", *entry) for index, entry in enumerate(entries)])
        values, names = self._learner.action_values(np.asarray(observation)[None])[0], action_names(self._env)
        shown = np.sort(np.argsort(-values, kind="stable")[:MOST_ACTIONS])
        if self._gives_chances:
            title, lengths, texts = "Action probabilities", values, [f"{value:.0%}" for value in values]
        else:
            self._spread = max(0.98 * self._spread, float(np.ptp(values[shown])), 1e-9)
            lengths = 1 - 0.9 * (values.max() - values) / self._spread
            title, texts = "Action values", [_number(value) for value in values]
        lengths = np.nan_to_num(lengths)
        return Bars(
            title, [Bar(names[i][:16], texts[i], 0, lengths[i], YELLOW if i == action else MUTED) for i in shown]
        )


def _game(env: Any) -> str:
    return game_of(env.unwrapped.spec.id)


def _frames(observation: np.ndarray, depth: int) -> list[np.ndarray]:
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
