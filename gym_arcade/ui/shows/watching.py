"""An agent playing on its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import gymnasium
import numpy as np

from gym_arcade.runs import Agent
from gym_arcade.ui.messages import Hint, Key, View
from gym_arcade.ui.shows.episodes import Episodes, render_mode
from gym_arcade.ui.shows.insight import Mind, sight
from gym_arcade.ui.shows.show import Show

REST_SECONDS = 0.8


@contextmanager
def open_watching(load: Callable[[], Agent], seed: int) -> Iterator[Show]:
    agent = load()
    with agent.playing(render_mode=render_mode(agent.env_kwargs)) as env:
        yield Watching(agent, env, seed)


class Watching(Show):
    """The cards show the observation in the picture, and the action that the agent is about to take."""

    hints = (Hint(("r",), "next game"),)

    def __init__(self, agent: Agent, env: gymnasium.Env, seed: int) -> None:
        self.learner, self.episodes = agent.learner, Episodes(env, seed)
        self.ticks_per_second = self.episodes.ticks_per_second
        self._mind = Mind(agent.learner, agent.settings.agent.kind, env)
        self._rested = 0
        self.decide()

    def handle(self, key: Key) -> None:
        if key == Key("r", True):
            self.next_game()

    def next_game(self) -> None:
        self.episodes.restart()
        self._rested = 0
        self.decide()

    def decide(self) -> None:
        self._action = self.learner.act(np.asarray(self.episodes.observation)[None])[0]

    def tick(self) -> bool:
        if not self.episodes.over:
            self.episodes.step(self._action)
            self.decide()
            return True
        self._rested += 1
        if self._rested >= REST_SECONDS * self.ticks_per_second:
            self.next_game()
        return False

    def view(self) -> View:
        observation = self.episodes.observation
        return self.episodes.view([sight(self.episodes.env, observation), self._mind.card(observation, self._action)])
