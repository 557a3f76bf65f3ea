"""What the agents that train inside Flappy Bird's own rules have in common. They need no torch."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium.spaces import Discrete

from gym_arcade.agents.arrays import Arrays, as_array, from_array, require_like, restore_counters
from gym_arcade.agents.fields import hints_of
from gym_arcade.agents.learner import Learner, Player, Report, Spaces, Task
from gym_arcade.agents.seeds import WIDE
from gym_arcade.engine import checks
from gym_arcade.engine.game import clear
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.streams import stream_from
from gym_arcade.errors import InvalidInput
from gym_arcade.flappy import six_features
from gym_arcade.flappy.envs import Features
from gym_arcade.flappy.rules import Flight, start
from gym_arcade.registration import qualified

ENV_ID = "FlappyBirdFeatures-v0"
# They learn from survival, tick by tick, so they could not honour rewards, a frame skip or a stack.
KEYWORDS = ("course", *(each.name for each in Features.parameters if each.name != "rewards"))
BRIEF_STEPS = 500_000
Self = TypeVar("Self", bound="FlappyLearner")


class FlappyLearner(Learner):
    """Keywords beyond these are the game's parameters, or fields of `settings_type`."""

    settings_type: ClassVar[Any]

    def __init__(
        self, course: str = "standard", seed: int = 0, score_limit: int | None = None, **settings: Any
    ) -> None:
        checks.keywords(settings, [*hints_of(self.settings_type), *KEYWORDS])
        parameters = {name: settings.pop(name) for name in KEYWORDS if name in settings}
        super().__init__(self.settings_type(**settings), Spaces(six_features.SPACE, Discrete(2)))
        self.rules = Features(course, score_limit, **parameters).rules
        self.rng = np.random.default_rng(WIDE.training(seed, 1)[0])
        self.game = Flight.of(stream=stream_from(self.rng))

    @classmethod
    def for_training(cls: type[Self], settings: Any, task: Task) -> Self:
        if qualified(task.env_id) != qualified(ENV_ID):
            raise InvalidInput(f"{settings.kind} plays only {ENV_ID}, not {task.env_id}; choose a DQN or PPO baseline")
        if others := task.env_kwargs.keys() - KEYWORDS:
            raise InvalidInput(f"{settings.kind} takes only the keywords {', '.join(KEYWORDS)}, not {min(others)}")
        if task.wrappers:
            raise InvalidInput(f"{settings.kind} trains inside the game's rules, so it takes no wrappers")
        if task.score_key not in (None, "score"):
            raise InvalidInput(f"{settings.kind} scores only by info['score'], not {task.score_key!r}; leave that out")
        return cls(seed=task.seed, **task.env_kwargs, **vars(settings))

    @classmethod
    def for_playing(cls: type[Self], settings: Any, spaces: Spaces) -> Self:
        return cls(**vars(settings))

    def learn(self: Self, total_timesteps: int = 2**62) -> Self:
        """Train for about this many more steps."""
        stop = self.steps + checks.whole("total_timesteps", total_timesteps)
        self.train(lambda steps, scores: steps < stop)
        return self

    def train(self, report: Report) -> None:
        while not self.finished:
            scores = self._train_briefly()
            if not report(self.steps, scores):
                return

    @property
    def finished(self) -> bool:
        return False

    @abstractmethod
    def _train_briefly(self) -> Sequence[float]:
        """Train for a few hundredths of a second, add to `steps`, and return the scores of the episodes that ended."""

    @abstractmethod
    def _play_briefly(self, game: np.ndarray, rules: np.ndarray) -> None:
        """Play on in an episode, to its end or for a few hundredths of a second."""

    def compiled_player(self, env_id: str, env_kwargs: dict[str, Any]) -> Player | None:
        if qualified(env_id) != qualified(ENV_ID) or env_kwargs.keys() - KEYWORDS:
            return None
        rules = Features(**env_kwargs).rules

        def play(seed: int) -> Iterator[int]:
            game = Flight.of(stream=stream_from(np.random.default_rng(seed)))
            status = game["status"][0]
            begin(game, rules)
            while not (status["terminated"] or status["truncated"]):
                self._play_briefly(game, rules)
                yield int(status["score"])

        return play

    def training_state(self, with_replay: bool) -> Arrays:
        counters = {"steps": self.steps, "rng": self.rng.bit_generator.state}
        return {"counters": as_array(counters), "stream": np.array(self.game["stream"].tolist()[0], np.uint64)}

    def load_training_state(self, state: Arrays) -> None:
        own = self.training_state(with_replay=True)
        # Bytes are JSON, whose length varies.
        require_like({name: array for name, array in own.items() if array.dtype != np.uint8}, state)
        counters = from_array(state["counters"])
        restore_counters(self, {"steps": int}, counters)
        self.rng.bit_generator.state = counters["rng"]
        self.game["stream"] = tuple(state["stream"].tolist())

    def _checked(self, observation: Any) -> np.ndarray:
        batch = np.ascontiguousarray(observation, np.float32)
        if batch.ndim > 2 or batch.shape[-1] != len(six_features.NAMES):
            raise InvalidInput(f"this agent plays {ENV_ID}, whose observations have shape (6,), not {batch.shape}")
        return batch.reshape(-1, batch.shape[-1])


@kernel
def begin(games: np.ndarray, rules: np.ndarray) -> None:
    """Start the next course of the game's stream."""
    clear(games[0].status)
    start(games[0], rules[0])
