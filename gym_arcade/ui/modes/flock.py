"""A whole generation of evolving birds, in flight together."""

from collections import deque
from typing import Any

import numpy as np

from gym_arcade.agents.flappy.base import begin
from gym_arcade.agents.flappy.genomes import INPUTS, urge
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import fields_of
from gym_arcade.flappy.rules import advance
from gym_arcade.flappy.six_features import observe

LAGS = (0, 3, 6, 9, 12)  # ticks
SPACING = 20  # pixels


class Flock:
    """Each bird has a copy of the generation's game, so each flies exactly as it does in training."""

    def __init__(self, population: np.ndarray, game: np.ndarray, rules: np.ndarray) -> None:
        self.population, self._rules = population, rules
        first = game.copy()
        begin(first, rules)
        self.states = first.repeat(len(population))
        self.features = np.empty((len(population), INPUTS), np.float32)
        self.flying = np.arange(len(population))
        self.leader = 0
        """The first bird still flying. A generation begins with the best of the last."""
        observe(first[0], rules[0], self.features[0])
        self.features[:] = self.features[0]
        self._past: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=LAGS[-1] + 1)

    @property
    def score(self) -> int:
        return int(self.states["status"]["score"][self.leader])

    def tick(self) -> None:
        _fly(self.population, self.states, self._rules, self.flying, self.features)
        self.flying = self.flying[~self.states["status"]["terminated"][self.flying]]
        if len(self.flying):
            self.leader = self.flying[0]
        self._past.appendleft((self.flying, self.states["bird"][self.flying], self.states["distance"][self.leader]))

    def picture(self, scene: Any) -> np.ndarray:
        """All birds share one x, which would make a pillar. So most are drawn where they were a few ticks ago."""
        game = fields_of(self.states, self.leader)
        canvas = scene.draw_course(game)
        for rank, lag in reversed(list(enumerate(lag for lag in LAGS if lag < len(self._past)))):
            flying, birds, distance = self._past[lag]
            birds = birds[(flying % len(LAGS) == rank) & (flying != self.leader)]
            _, visible = np.unique(birds["y"] // SPACING, return_index=True)  # the others would be hidden
            for bird in birds[np.sort(visible)[::-1]].view(np.recarray):
                scene.draw_bird(canvas, game, bird, "blue", behind=game.distance - distance)
        scene.draw_bird(canvas, game, game.bird, "yellow")
        scene.draw_score(canvas, self.score)
        return canvas


@kernel
def _fly(
    population: np.ndarray, states: np.ndarray, rules: np.ndarray, flying: np.ndarray, features: np.ndarray
) -> None:
    for bird in flying:
        advance(states[bird], rules[0], np.int64(urge(population[bird], features[bird]) > 0))  # type: ignore[arg-type]
        observe(states[bird], rules[0], features[bird])
