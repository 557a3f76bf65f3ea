"""An agent playing on its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import gymnasium
import numpy as np

from gym_arcade.runs import Agent
from gym_arcade.ui.messages import Content, Hint, Key
from gym_arcade.ui.modes.agent_cards import ActionValuesCard
from gym_arcade.ui.modes.episodes import Episodes, drawing_keywords
from gym_arcade.ui.modes.mode import Mode

REST_SECONDS = 0.8


@contextmanager
def open_watching(load: Callable[[], Agent], seed: int) -> Iterator[Mode]:
    agent = load()
    with agent.playing(**drawing_keywords(agent.env_id, agent.env_kwargs)) as env:
        yield Watching(agent, env, seed)


class Watching(Mode):
    """The cards show the observation in the picture, and the action that the agent is about to take."""

    hints = (Hint(("r",), "next episode"),)

    def __init__(self, agent: Agent, env: gymnasium.Env, seed: int) -> None:
        self.learner, self.episodes = agent.learner, Episodes(env, seed, agent.settings.score_key)
        self.ticks_per_second = self.episodes.ticks_per_second
        self._values = ActionValuesCard(agent.learner, env)
        self._rested = 0
        self.decide()

    def handle(self, key: Key) -> None:
        if key == Key("r", True):
            self.next_episode()

    def next_episode(self) -> None:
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
            self.next_episode()
        return False

    def content(self) -> Content:
        return self.episodes.content(self._values.card(self.episodes.observation, self._action))
