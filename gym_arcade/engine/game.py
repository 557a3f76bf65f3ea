"""What a built-in game gives the engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.engine import checks
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.parameters import Parameter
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


@kernel
def keep_reward(state: Any, rules: Any, frame: np.ndarray) -> None:
    pass


class Kernels(NamedTuple):
    """A game's logic. Each takes a state and the rules first."""

    start: Callable[[Any, Any], None]
    advance: Callable[[Any, Any, int], None]
    """Plays one tick with an action."""
    observe: Callable[[Any, Any, np.ndarray], None]
    """Fills a flat frame, and changes nothing else."""
    adjust_reward: Callable[[Any, Any, np.ndarray], None] = keep_reward
    """Ends each step, for a reward that depends on the frame just observed."""


class Game(ABC):
    """A game with its keywords checked. It holds no state, so any number of copies in play can share it.

    `rules` has one record for all of them, until their parameters differ. Then it has one for each.
    """

    state_type: ClassVar[type[State]]
    action_names: ClassVar[tuple[str, ...]]
    ticks_per_second: ClassVar[int]
    traits = Traits(copies=1024)
    """Its environments declare these, with its `action_names`. An instance may refine them."""
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    takes_options: ClassVar[bool] = True
    """Whether a reset's options set `parameters`, and are otherwise refused."""

    def __init__(
        self,
        kernels: Kernels | str,
        rules: np.ndarray,
        frame_space: Box,
        frame_stack: int = 1,
        frame_skip: int = 1,
        **parameters: Any,
    ) -> None:
        if isinstance(kernels, str):  # the name of `observe`'s module, with the other two in `rules_module`
            module = import_module(self.rules_module)  # type: ignore[attr-defined]
            kernels = Kernels(module.start, module.advance, import_module(kernels).observe)
        self.kernels, self.rules = kernels, rules
        defaults = {parameter.name: parameter.default for parameter in self.parameters}
        checks.keywords(parameters, defaults)
        self.change(defaults | parameters)
        self.frame_stack = checks.frame_stack(frame_stack)
        self.frame_skip = checks.frame_skip(frame_skip)
        checks.observation_bytes(frame_space.low.nbytes * self.frame_stack)
        low, high = (np.concatenate([bound] * self.frame_stack) for bound in (frame_space.low, frame_space.high))
        self.observation_space = Box(low, high, dtype=frame_space.dtype.type)

    def change(self, values: Mapping[str, Any], rows: Any = ..., count: int = 0) -> None:
        """Set parameters, for these rows of a batch of `count` or for all. A refusal changes nothing.

        In a batch, a value may be a sequence with one for each game.
        """
        stored, alike = {}, rows is ...
        for parameter in self.parameters:
            if (name := parameter.name) in values:
                if count and (isinstance(values[name], list | tuple) or getattr(values[name], "ndim", 0)):
                    each = parameter.each_stored(checks.one_each(name, values[name], count))
                    stored[name], alike = np.array(each, parameter.field(self.rules).dtype)[rows], False
                else:
                    stored[name] = parameter.stored(values[name])
        rules = self.rules if alike or len(self.rules) == count else self.rules.repeat(count)
        fields = {parameter.name: parameter.field(rules) for parameter in self.parameters}
        self.check({name: field[rows] for name, field in fields.items()} | stored)
        for name, value in stored.items():
            fields[name][rows] = value
        self.rules = rules

    def check(self, values: dict[str, Any]) -> None:  # noqa: B027
        """Refuse parameters that are each within range, but will not do together. Each is a number or an array."""

    @abstractmethod
    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        """A picture of one game, as a new (height, width, 3) array."""

    def draw_for_window(self, states: np.ndarray, index: int) -> np.ndarray:
        """The picture for `render_mode="human"`."""
        return self.draw(states, index)

    def sound(self, state: Any) -> np.ndarray | None:
        """What the window plays for the step just taken, as `Window.play` takes it."""
        return None
