"""What a run needs from any kind of agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import Space

from gym_arcade.agents.arrays import Arrays, as_array, from_array
from gym_arcade.agents.making import BARE, make_single
from gym_arcade.agents.seeds import NARROW
from gym_arcade.agents.settings import AgentSettings
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.engine import checks
from gym_arcade.errors import needs_extra

Report = Callable[[int, Sequence[float]], bool]
"""Takes the steps played so far and the scores of the episodes that have just ended, and answers whether to go on."""

Player = Callable[[int], Iterator[int]]
"""Plays the episode of a seed, and yields its score so far every few hundredths of a second and at its end."""


class Spaces(NamedTuple):
    observation: Space
    action: Space


class Task(NamedTuple):
    """What to train on, and for how many steps in all. Each resume is a new `leg`, with new seeds."""

    env_id: str
    env_kwargs: dict[str, Any]
    seed: int
    steps: int
    leg: int = 0
    score_key: str | None = None
    """The key of `info` that holds an episode's score. Without one, that is its return."""
    wrappers: Wrappers = BARE


class Learner(ABC):
    """An agent that can be trained, saved as plain arrays, and played. Only the abstract methods need writing."""

    steps = 0
    """The steps that it has trained for."""
    task: Task
    env: Any = None
    """With `task`, what it trains on. An agent that only plays has neither."""
    model: Any = None
    """The Stable-Baselines3 model, if it is one."""
    gives_probabilities: ClassVar[bool] = False
    """Whether `action_values` are the chances of the actions, and not their expected returns."""

    def __init__(self, settings: Any, spaces: Spaces) -> None:
        self.settings, self.spaces = settings, spaces

    @classmethod
    def for_training(cls, settings: Any, task: Task) -> "Learner":
        """An agent with one environment, seeded for this task."""
        with ExitStack() as on_failure:
            env = on_failure.enter_context(make_single(task.env_id, task.wrappers, **task.env_kwargs))
            seed = NARROW.training(task.seed, 1, task.leg)[0]
            env.reset(seed=seed)
            env.action_space.seed(seed)
            learner = cls(settings, Spaces(env.observation_space, env.action_space))
            learner.task, learner.env = task, env
            on_failure.pop_all()
        return learner

    @classmethod
    def for_playing(cls, settings: Any, spaces: Spaces) -> "Learner":
        """An agent that makes no environment, ready for `load_weights`."""
        return cls(settings, spaces)

    @abstractmethod
    def train(self, report: Report) -> None:
        """Learn until `report` says to stop, or there is no more to do."""

    @abstractmethod
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        """For a batch, how much the agent likes each action: its value or its probability."""

    @abstractmethod
    def weights(self) -> Arrays:
        """All that playing needs."""

    @abstractmethod
    def load_weights(self, weights: Arrays) -> None: ...

    def start_from(self, weights: Arrays) -> None:
        """Begin a new run with a trained agent's weights."""
        self.load_weights(weights)

    def training_state(self, with_replay: bool) -> Arrays:
        """All that training needs besides the weights."""
        return {"steps": as_array(self.steps)}

    def load_training_state(self, state: Arrays) -> None:
        self.steps = checks.whole("steps", from_array(state["steps"]), 0)

    def act(self, observations: np.ndarray) -> np.ndarray:
        """The greedy actions for a batch straight from the environment."""
        return self.action_values(observations).argmax(1)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        """As SB3's: the action for one observation, or the actions for a batch."""
        if np.shape(observation) == self.spaces.observation.shape:
            return self.act(np.asarray([observation]))[0, ...], state
        return self.act(np.asarray(observation)), state

    def compiled_player(self, env_id: str, env_kwargs: dict[str, Any]) -> Player | None:
        """A quicker way to the scores that `act` would get in this environment, if there is one."""
        return None

    def working(self) -> AbstractContextManager[None]:
        """Sets up the process for a spell of training or playing."""
        return nullcontext()

    def close(self) -> None:
        if self.env is not None:
            self.env.close()


def learner_class(settings: AgentSettings) -> type[Learner]:
    with needs_extra("train"):
        return resolve_name(settings.learner) if isinstance(settings.learner, str) else settings.learner
