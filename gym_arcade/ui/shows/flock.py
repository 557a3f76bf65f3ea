"""A whole generation of evolving birds, in flight together."""

from typing import Any

import numpy as np

from gym_arcade.agents.genomes import INPUTS, urge
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import fields_of
from gym_arcade.flappy.rules import advance, start
from gym_arcade.flappy.six_features import observe


class Flock:
    """Each bird has a copy of the generation's game, so each flies exactly as it does in training."""

    def __init__(self, population: np.ndarray, game: np.ndarray, rules: np.ndarray) -> None:
        self.population, self._rules = population, rules
        first = game.copy()
        first["status"] = 0
        start(first[0], rules[0])
        self.states = first.repeat(len(population))
        self.features = np.empty((len(population), INPUTS), np.float32)
        self.flying = np.arange(len(population))
        self.leader = 0
        """The first bird still flying. A generation begins with the best of the last."""
        observe(first[0], rules[0], self.features[0])
        self.features[:] = self.features[0]

    @property
    def score(self) -> int:
        return int(self.states["status"]["score"][self.leader])

    def tick(self) -> None:
        _fly(self.population, self.states, self._rules, self.flying, self.features)
        self.flying = self.flying[~self.states["status"]["terminated"][self.flying]]
        if len(self.flying):
            self.leader = self.flying[0]

    def picture(self, scene: Any) -> np.ndarray:
        """Birds at one height and angle hide each other, so only one of them is drawn."""
        game = fields_of(self.states, self.leader)
        canvas = scene.draw_course(game)
        birds = self.states["bird"][self.flying]
        _, distinct = np.unique(birds["y"] // 3 * 1000 + birds["rotation"] // 30, return_index=True)
        for bird in birds[np.sort(distinct)[::-1]].view(np.recarray):
            scene.draw_bird(canvas, game, bird, "blue")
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
