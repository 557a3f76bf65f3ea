"""What a run needs from any kind of agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import Space

from gym_arcade.agents.arrays import Arrays
from gym_arcade.agents.settings import AgentSettings
from gym_arcade.errors import needs_extra

Report = Callable[[int, Sequence[float]], bool]
"""Takes the steps played so far and the scores of the episodes that have just ended, and answers whether to go on."""

Player = Callable[[int], Iterator[int]]
"""Plays the game of a seed, and yields its score so far every few hundredths of a second and at its end."""


class Spaces(NamedTuple):
    observation: Space
    action: Space


class Task(NamedTuple):
    """What to train on, and for how many steps in all. Each resume is a new `leg`, with new games."""

    env_id: str
    env_kwargs: dict[str, Any]
    seed: int
    steps: int
    leg: int = 0
    score_key: str | None = None
    """The key of `info` that holds an episode's score. Without one, that is its return."""


class Learner(ABC):
    """An agent that can be trained, saved as plain arrays, and played."""

    spaces: Spaces
    steps: int
    """The steps that it has trained for."""
    model: Any = None
    """The Stable-Baselines3 model, if it is one."""
    gives_probabilities: ClassVar[bool] = False
    """Whether `action_values` are the chances of the actions, and not their expected returns."""

    @classmethod
    @abstractmethod
    def for_training(cls, settings: Any, task: Task) -> "Learner": ...

    @classmethod
    @abstractmethod
    def for_playing(cls, settings: Any, spaces: Spaces) -> "Learner":
        """An agent that makes no environment, ready for `load_weights`."""

    @abstractmethod
    def train(self, report: Report) -> None:
        """Learn until `report` says to stop, or there is no more to do."""

    @abstractmethod
    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        """As SB3's: the action for one observation, or the actions for a batch."""

    @abstractmethod
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        """For a batch, how much the agent likes each action: its value or its probability."""

    @abstractmethod
    def weights(self) -> Arrays:
        """All that playing needs."""

    @abstractmethod
    def load_weights(self, weights: Arrays) -> None: ...

    @abstractmethod
    def training_state(self, with_replay: bool) -> Arrays:
        """All that training needs besides the weights."""

    @abstractmethod
    def load_training_state(self, state: Arrays) -> None: ...

    def act(self, observations: np.ndarray) -> np.ndarray:
        """The greedy actions for a batch straight from the environment."""
        return self.predict(observations, deterministic=True)[0]

    def compiled_player(self, env_id: str, env_kwargs: dict[str, Any]) -> Player | None:
        """A quicker way to the scores that `act` would get in this environment, if there is one."""
        return None

    def working(self) -> AbstractContextManager[None]:
        """Sets up the process for a spell of training or playing."""
        return nullcontext()

    def close(self) -> None:  # noqa: B027
        """Close the training environment."""


def learner_class(settings: AgentSettings) -> type[Learner]:
    with needs_extra("train"):
        return resolve_name(settings.learner) if isinstance(settings.learner, str) else settings.learner
