"""What a built-in game gives the engine."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.engine import checks
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import Record
from gym_arcade.engine.streams import Stream
from gym_arcade.traits import Traits


class Status(Record):
    """The part of a game's state that the engine reads. It is cleared when an episode starts."""

    reward: float  # of the current step; the rules add to it
    score: int
    steps: int  # counted by the engine, before the rules advance
    terminated: bool
    truncated: bool


@kernel
def clear(status: Status) -> None:
    status.reward, status.score, status.steps = 0.0, 0, 0
    status.terminated = status.truncated = False


class State(Record):
    """One game in play. Each game adds its own fields."""

    status: Status
    stream: Stream


class Game(ABC):
    """A game with its keywords checked. It holds no state, so any number of games in play can share it.

    `rules_module` names a module with the kernels `start(state, rules)` and `advance(state, rules, action)`.
    `view_module` names one with `observe(state, rules, frame)`, which fills a flat array.
    """

    state_type: ClassVar[type[State]]
    action_names: ClassVar[tuple[str, ...]]
    ticks_per_second: ClassVar[int]
    rules_module: ClassVar[str]
    traits = Traits(copies=1024)
    """Its environments declare these, with its `action_names`. An instance may refine them."""

    def __init__(
        self, view_module: str, rules: np.ndarray, frame_space: Box, frame_stack: int = 1, frame_skip: int = 1
    ) -> None:
        self.view_module = view_module
        self.rules = rules
        self.frame_stack = checks.frame_stack(frame_stack)
        self.frame_skip = checks.frame_skip(frame_skip)
        checks.observation_bytes(frame_space.low.nbytes * self.frame_stack)
        low, high = (np.concatenate([bound] * self.frame_stack) for bound in (frame_space.low, frame_space.high))
        self.observation_space = Box(low, high, dtype=frame_space.dtype.type)

    @abstractmethod
    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        """A picture of one game, as a new (height, width, 3) array."""

    def draw_for_window(self, states: np.ndarray, index: int) -> np.ndarray:
        """The picture for `render_mode="human"`."""
        return self.draw(states, index)

    def sound(self, state: Any) -> np.ndarray | None:
        """What the window plays for the step just taken, as `Window.play` takes it."""
        return None
