"""What a game declares about itself, for the tools that train on it, score it and show it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import FrameStackObservation

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Traits:
    """An environment's `traits` attribute. The defaults suit any environment, so one may declare none.

    Declare them on the class, where tools can read them without starting the game. An instance may refine them with
    what its keywords decide.
    """

    game: str | None = None
    """Its name. Ids of one game share their caps, targets and exploration."""
    score_key: str | None = None
    """The key of `info` that holds the episode's score so far. Without one, the score is the return."""
    score_unit: str = "return"
    score_limit: str | None = None
    """The attribute that sets the score at which an episode is truncated. With one, caps count points, not steps."""
    cap: int = 10_000
    """Where scored episodes are cut off, unless the run says otherwise or the id has a time limit."""
    win_key: str | None = None
    """The key of an episode's last `info` that tells whether it was won."""
    costs_process: bool = False
    """Whether each copy is a process, which keeps a core busy."""
    copies: int = 16
    """The most to run side by side, unless the user asks for more."""

    action_names: tuple[str, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()
    """For each action, the keys that are held for it, as pygame names them. No keys mark the idle action."""
    buttons: tuple[tuple[str, str], ...] = ()
    """Pairs of a key and its button's name, to show in place of actions that are too many combinations to list."""
    exploration: tuple[float, ...] | None = None
    """Each action's chance when acting at random, where equal chances would get nowhere."""

    labels: tuple[str, ...] = ()
    """A name for each number of one frame of the observation."""
    rays: Callable[[np.ndarray], tuple[np.ndarray, list[Colour]]] | None = None
    """From one frame, where its rays end (right + i × up, within the unit circle) and their colours."""
    gauges: tuple[tuple[str, str], ...] = ()
    """Pairs of a label and a key of `info`, to show beside the score."""
    upright: bool = False
    """Whether its picture is taller than it is wide."""
    own_window: bool = False
    """Whether it is best seen in a window of its own, which `render_mode="human"` opens."""


def declared_by(owner: Any) -> Traits | None:
    """The traits of a class or an object. Another library's attribute of that name does not count."""
    traits = getattr(owner, "traits", None)
    return traits if isinstance(traits, Traits) else None


def traits_of(env: Any) -> Traits:
    """Of a single or vector environment under any wrappers, less what a change of spaces has made untrue."""
    layer, prefix = env, "single_" * isinstance(env, VectorEnv)
    while not declared_by(layer) and layer is not layer.unwrapped and hasattr(layer, "env"):
        layer = layer.env
    if games := None if declared_by(layer) else getattr(layer, "envs", None):  # Gymnasium's sync vector
        traits = traits_of(games[0])
    else:
        traits = declared_by(layer) or Traits()
    if getattr(env, f"{prefix}action_space") != getattr(layer, f"{prefix}action_space", None):
        traits = replace(traits, action_names=(), keys=(), buttons=(), exploration=None)
    if traits.labels or traits.rays:
        outer, inner = (getattr(one, f"{prefix}observation_space") for one in (env, layer))
        if np.prod(outer.shape or 0) * stack_depth(layer) != np.prod(inner.shape or 0) * stack_depth(env):
            traits = replace(traits, labels=(), rays=None)
        elif traits.rays and np.max(getattr(outer, "high", 0)) != np.max(getattr(inner, "high", 0)):  # rescaled
            traits = replace(traits, rays=None)
    return traits


def stack_depth(env: Any) -> int:
    """How many frames an observation holds, by the game's `frame_stack` and by our and Gymnasium's wrappers."""
    own = env.stack_size if isinstance(env, FrameStackObservation) else vars(env).get("frame_stack")
    wraps = env is not env.unwrapped and hasattr(env, "env")
    return (own if type(own) is int and own > 1 else 1) * (stack_depth(env.env) if wraps else 1)


def rate_metadata(steps_per_second: float) -> dict[str, Any]:
    """`gymnasium.utils.play` takes only a whole `render_fps`, so the exact rate has a key of its own."""
    return {"render_fps": max(1, round(steps_per_second)), "steps_per_second": steps_per_second}


def frame_rate(env: Any) -> float:
    """Steps a second in real time. The exact rate counts unless a wrapper has since changed `render_fps`."""
    whole, exact = env.metadata.get("render_fps") or 30, env.metadata.get("steps_per_second")
    return exact if exact and rate_metadata(exact)["render_fps"] == whole else whole


def updated_score(score: float, key: str | None, reward: Any, info: dict[str, Any]) -> float:
    """An episode's score after one more step: the latest value under `key`, or with no key the return."""
    return score + float(reward) if key is None else float(info.get(key, score))
