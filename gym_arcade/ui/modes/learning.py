"""An agent in training, played from copies that the run sends."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from gym_arcade.agents.arrays import Arrays
from gym_arcade.agents.flappy.evolution import Evolution
from gym_arcade.agents.learner import Learner, Spaces, Task, learner_class
from gym_arcade.agents.making import make_single
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.runs import Agent, Settings
from gym_arcade.ui.messages import Banner, Content, Figure, Figures
from gym_arcade.ui.modes.agent_cards import ActionValuesCard, observation_card
from gym_arcade.ui.modes.episodes import drawing_keywords
from gym_arcade.ui.modes.flock import Flock
from gym_arcade.ui.modes.mode import Mode
from gym_arcade.ui.modes.watching import Watching
from gym_arcade.ui.processes import PIPE_CLOSED
from gym_arcade.ui.theme import BLUE, YELLOW

COPY_SECONDS = 1.0
LONGEST_FLIGHT = 8  # pipes; a good bird would hold the next generation up for hours
WAITING = Banner("Ready to learn", "It plays here once training starts")


class Generation(NamedTuple):
    number: int
    population: np.ndarray
    game: np.ndarray


class Copy(NamedTuple):
    weights: Arrays
    generation: Generation | None
    final: bool

    @classmethod
    def of(cls, learner: Learner, final: bool) -> "Copy":
        generation = None
        if isinstance(learner, Evolution):
            flock = np.vstack([learner.champion, learner.population]) if final else learner.population
            generation = Generation(learner.generation, flock[: len(learner.population)], learner.game)
        return cls(learner.weights(), generation, final)


class Feed:
    """Copies arrive on request. A thread takes them in, so that the run never waits for a frame to be drawn."""

    def __init__(self, run: Connection) -> None:
        self._run, self._asked = run, False
        self._arrived: SimpleQueue[Copy] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(*PIPE_CLOSED):
            while True:
                self._arrived.put(self._run.recv())

    def next(self) -> Copy | None:
        """A fresh copy, or None until it has come."""
        if not self._asked:
            self._run.send(None)
        self._asked = self._arrived.empty()
        return None if self._asked else self._arrived.get()


@contextmanager
def open_learning(stored: dict[str, Any], seed: int, run: Connection) -> Iterator[Mode]:
    """The settings come as JSON, since unpickling them could start a user's script."""
    settings = Settings.from_json(stored).load_code()
    keywords = settings.env_kwargs | drawing_keywords(settings.env, settings.env_kwargs)
    with make_single(settings.env, Wrappers(settings.wrappers), **keywords) as env:
        kind = learner_class(settings.agent)
        if issubclass(kind, Evolution):
            task = Task(settings.env, settings.env_kwargs, seed, settings.steps)
            yield Evolving(kind.for_training(settings.agent, task), env.unwrapped, Feed(run))
            return
        learner = kind.for_playing(settings.agent.on_device("cpu"), Spaces(env.observation_space, env.action_space))
        with learner.working():
            yield Learning(Agent(learner, settings), env, Feed(run))


class Learning(Watching):
    """The agent changes in mid-episode, as training goes on."""

    def __init__(self, agent: Agent, env: Any, feed: Feed) -> None:
        super().__init__(agent, env, seed=0)
        self._feed, self._next_copy = feed, 0.0

    def tick(self) -> bool:
        if time.monotonic() >= self._next_copy and (copy := self._feed.next()):
            self.learner.load_weights(copy.weights)
            self.decide()
            self._next_copy = time.monotonic() + COPY_SECONDS
        return bool(self._next_copy) and super().tick()

    def content(self) -> Content:
        return super().content() if self._next_copy else super().content()._replace(banner=WAITING)


class Evolving(Mode):
    """Each generation flies until its last bird falls. Then the run is asked for another."""

    ticks_per_second = 30

    def __init__(self, learner: Evolution, env: Any, feed: Feed) -> None:
        self._learner, self._env, self._feed = learner, env, feed
        self._values = ActionValuesCard(learner, env)
        self._waiting: Copy | None = None
        self._number: int | None = None
        self._final = False
        Flock(learner.population, learner.game, env.game.rules).tick()  # to compile now, and not in mid-flight
        self.flock = Flock(learner.population, learner.game, env.game.rules)

    def tick(self) -> bool:
        flock = self.flock
        if self._number is not None and len(flock.flying) and (self._final or flock.score < LONGEST_FLIGHT):
            flock.tick()
            return True
        copy = self._waiting = self._waiting or self._feed.next()
        if copy and copy.generation:
            # The run has bred once before it can be asked, so the first flock is our own, from the run's seed.
            if self._number is None and copy.generation.number == 1:
                self._number = 0
            else:
                self._number, self._final, self._waiting = copy.generation.number, copy.final, None
                self.flock = Flock(copy.generation.population, copy.generation.game, self._env.game.rules)
        return False

    def content(self) -> Content:
        flock, number = self.flock, self._number
        features = flock.features[flock.leader]
        self._learner.champion = flock.population[flock.leader]
        figures = [
            Figure("generation", "-" if number is None else f"{number + 1:,}", YELLOW),
            Figure("birds flying", f"{len(flock.flying):,}", BLUE),
        ]
        seen = observation_card(self._env, features, "What the yellow bird sees")
        choice = self._values.card(features, self._learner.act(features[None])[0])
        picture = flock.picture(self._env.game.scene)
        return Content(picture, [Figures("Flock", figures), seen, choice], WAITING if number is None else None)
