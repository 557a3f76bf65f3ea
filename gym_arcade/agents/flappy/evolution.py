"""Neuroevolution: a flock flies one course, and the birds that came farthest breed the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gym_arcade.agents.arrays import Arrays, as_array, from_array, require_like, restore_counters
from gym_arcade.agents.flappy.base import BRIEF_STEPS, FlappyLearner
from gym_arcade.agents.flappy.genomes import fly_course, fly_on, urges, weight_sizes
from gym_arcade.agents.learner import Spaces
from gym_arcade.agents.settings import EvolutionSettings
from gym_arcade.engine import checks
from gym_arcade.engine.machine import total_memory

BRIEF_POINTS = 10_000
BREEDING_BYTES = 20  # for each weight
SMALLEST_MUTATION = 0.02  # of the largest
COUNTERS = {"generation": int, "confirmed": bool, "_flown": int, "_trial": int}


class Evolution(FlappyLearner):
    """`Evolution().learn().predict(observation)`. It plays as its champion.

    A bird that reaches the goal may have been lucky, so it goes on to fresh courses, and those count towards its
    fitness. Evolution ends when one bird survives them all, or at the generation limit.
    """

    settings_type = EvolutionSettings
    gives_probabilities = True

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        sizes = weight_sizes(self.settings.hidden)
        needed = self.settings.population * len(sizes) * BREEDING_BYTES
        checks.at_most("breeding this flock", needed, total_memory(), "lower population or hidden")
        self.population = sizes * self.rng.standard_normal((self.settings.population, len(sizes)), np.float32)
        self.champion = self.population[0].copy()
        self.generation, self.confirmed = 0, False
        self._fitness = np.zeros(len(self.population), np.int64)
        self._flown = 0  # birds of this generation that are done
        self._trial = 0  # courses that the present bird has survived
        self._fresh = self.game.copy()
        self._fresh["stream"]["episode"] = 2**62  # far from any generation's course

    @classmethod
    def for_playing(cls, settings: EvolutionSettings, spaces: Spaces) -> "Evolution":
        """Only the champion plays, so the flock is as small as can be."""
        return super().for_playing(replace(settings, population=10), spaces)

    @property
    def finished(self) -> bool:
        return self.confirmed or self.generation >= self.settings.generations

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        """The network's output, as the chances of gliding and of flapping."""
        flap = 0.5 + 0.5 * np.tanh(urges(self.champion, self._checked(observations)) / 2)
        return np.column_stack([1 - flap, flap])

    def act(self, observations: np.ndarray) -> np.ndarray:
        return (urges(self.champion, self._checked(observations)) > 0).astype(np.int64)

    def weights(self) -> Arrays:
        return {"champion": self.champion.copy()}

    def load_weights(self, weights: Arrays) -> None:
        require_like({"champion": self.champion}, weights)
        self.champion = weights["champion"].copy()

    def start_from(self, weights: Arrays) -> None:
        """The flock is the champion and its offspring."""
        super().start_from(weights)
        self.population[:] = self.champion
        self.population = next_generation(self.population, self.settings, self.rng)

    def training_state(self, with_replay: bool) -> Arrays:
        counters = {name: getattr(self, name) for name in COUNTERS} | {
            "fresh": int(self._fresh["stream"]["episode"][0])
        }
        flock = {"population": self.population, "fitness": self._fitness, "flock": as_array(counters)}
        return super().training_state(with_replay) | flock

    def load_training_state(self, state: Arrays) -> None:
        super().load_training_state(state)
        self.population[:], self._fitness[:] = state["population"], state["fitness"]
        counters = from_array(state["flock"])
        self._fresh["stream"]["episode"] = counters["fresh"]
        restore_counters(self, COUNTERS, counters)
        if self._flown >= len(self.population):
            raise ValueError(f"the flock has no bird {self._flown}")

    def _play_briefly(self, game: np.ndarray, rules: np.ndarray) -> None:
        fly_on(self.champion, game, rules, int(game["status"]["score"][0]) + BRIEF_POINTS)

    def _train_briefly(self) -> Sequence[float]:
        scores, stop = [], self.steps + BRIEF_STEPS
        while self.steps < stop and not self.finished:
            scores.append(self._fly_next())
            if self._flown == len(self.population):
                self._breed()
                break
        return scores

    def _fly_next(self) -> int:
        """One episode: the next bird on this generation's course, or the present one on a fresh course."""
        settings, bird = self.settings, self._flown
        game, goal = (self._fresh, settings.confirmation_score) if self._trial else (self.game.copy(), settings.goal)
        goal = min(goal, int(self.rules["score_limit"][0]))
        ticks, score = fly_course(self.population[bird], game, self.rules, goal)
        self.steps += ticks
        self._fitness[bird] += ticks
        if score < goal:
            self._flown, self._trial = bird + 1, 0
        else:
            self._trial += 1
            self.confirmed = self._trial > settings.confirmation_games
            if self.confirmed or self._fitness.argmax() == bird:
                self.champion = self.population[bird].copy()
        return score

    def _breed(self) -> None:
        ranked = self.population[np.argsort(-self._fitness, kind="stable")]
        self.champion = ranked[0].copy()
        self.population = next_generation(ranked, self.settings, self.rng)
        self.generation += 1
        self.game["stream"]["episode"] += np.uint64(1)
        self._fitness[:], self._flown = 0, 0


def next_generation(ranked: np.ndarray, settings: EvolutionSettings, rng: np.random.Generator) -> np.ndarray:
    """From genomes sorted best first: the elite as they are, then crosses with them, then mutants of them."""
    count = len(ranked)
    elite = max(1, round(count * settings.elite_share))
    crosses = round((count - elite) * settings.crossover_share)
    children = ranked[rng.integers(elite, size=count - elite)]
    crossed, mutants = children[:crosses], children[crosses:]
    np.copyto(crossed, ranked[elite : elite + crosses], where=rng.random(crossed.shape) < 0.5)
    # Large changes find a way to fly, and small ones perfect it, so each mutant gets a size of its own.
    sizes = settings.mutation_scale * SMALLEST_MUTATION ** rng.random((len(mutants), 1), np.float32)
    changes = sizes * weight_sizes(settings.hidden) * rng.standard_normal(mutants.shape, np.float32)
    mutants += changes * (rng.random(mutants.shape) < settings.mutation_rate)
    return np.concatenate([ranked[:elite], children])
