"""Scoring an agent: one whole greedy episode for each seed, under a cap."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from gym_arcade.agents.learner import Spaces
from gym_arcade.agents.seeds import reporting_seeds
from gym_arcade.agents.vector import make_vector
from gym_arcade.engine import checks
from gym_arcade.registration import BUILT_IN, game_of, qualified
from gym_arcade.runs.agent import Agent
from gym_arcade.runs.files import naming
from gym_arcade.runs.spaces import require_same

DEFAULT_POINTS, DEFAULT_STEPS = 1000, 100_000
# Built-in games are played many at once. Any other may be a whole process.
BUILT_IN_BATCH, OTHER_BATCH = 1024, 4
BATCH_VALUES = 2**26  # Large observations make a batch smaller.

Watch = Callable[[int], None]
"""Called often, with the number of games that have ended."""
Result = tuple[float, bool | None]
"""A game's score, and whether it was won."""


@dataclass(frozen=True)
class Evaluation:
    env: str
    first_seed: int
    cap: int
    cap_unit: str
    scores: list[float]
    """`info["score"]` where the environment gives it, otherwise the episode's return."""
    wins: int | None
    """For environments that give `info["won"]`."""

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    def to_json(self) -> dict[str, Any]:
        summary = {"mean": self.mean, "median": float(np.median(self.scores)), "std": float(np.std(self.scores))}
        return summary | {"min": min(self.scores), "max": max(self.scores), "episodes": len(self.scores)} | vars(self)

    def __str__(self) -> str:
        count = len(self.scores)
        wins = "" if self.wins is None else f", {self.wins} won"
        return (
            f"mean score {self.mean:,.1f} (from {min(self.scores):,g} to {max(self.scores):,g}{wins}) in {count} "
            f"greedy games of {self.env}, seeds {self.first_seed} to {self.first_seed + count - 1}, "
            f"cap {self.cap:,} {self.cap_unit}"
        )


def evaluate(
    agent: Agent, episodes: int = 100, first_seed: int = 0, cap: int | None = None, watch: Watch | None = None
) -> Evaluation:
    """Score an agent on seeds that no run trains on or chooses by."""
    seeds = reporting_seeds(episodes, first_seed)
    with closing(Examiner(agent, episodes, cap)) as examiner:
        return examiner.score(seeds, watch)


class Examiner:
    """Keeps its environments, so that a run can score its agent again and again."""

    def __init__(self, agent: Agent, episodes: int, cap: int | None) -> None:
        agent.require_trust()
        self._agent, in_points = agent, game_of(agent.env_id) == "flappy"
        default = agent.settings.cap or (DEFAULT_POINTS if in_points else DEFAULT_STEPS)
        self._cap = default if cap is None else checks.whole("cap", cap)
        self._unit = "points" if in_points else "steps"
        keywords = agent.env_kwargs | ({"score_limit": self._cap} if in_points else {})
        batch = BUILT_IN_BATCH if agent.env_id in map(qualified, BUILT_IN) else OTHER_BATCH
        size = math.prod(agent.learner.spaces.observation.shape or ())
        count = min(episodes, batch, max(1, BATCH_VALUES // size))
        with naming(agent.source), ExitStack() as unless_accepted:
            self._envs: VectorEnv = make_vector(agent.env_id, count, AutoresetMode.NEXT_STEP, **keywords)
            unless_accepted.callback(self.close)
            spaces = Spaces(self._envs.single_observation_space, self._envs.single_action_space)
            require_same(agent.learner.spaces, spaces, agent.settings.env)
            unless_accepted.pop_all()
        self._player = agent.learner.compiled_player(agent.env_id, keywords)

    def score(self, seeds: Sequence[int], watch: Watch | None = None) -> Evaluation:
        watch = watch or (lambda ended: None)
        results: list[Result] = []
        with self._agent.learner.working():
            while (ended := len(results)) < len(seeds):
                if self._player:
                    results.append(_play_compiled(self._player(seeds[ended]), ended, watch))
                else:
                    results += self._play(seeds[ended : ended + self._envs.num_envs], ended, watch)
        scores, wins = zip(*results, strict=True)
        won = None if None in wins else sum(wins)
        return Evaluation(self._agent.settings.env, seeds[0], self._cap, self._unit, list(scores), won)

    def close(self) -> None:
        self._envs.close()

    def _play(self, seeds: Sequence[int], ended_before: int, watch: Watch) -> list[Result]:
        """Games that end early are restarted by the environment, but only their first episode counts."""
        envs, count = self._envs, len(seeds)
        observations, _ = envs.reset(seed=seeds[0])
        playing, returns, steps = np.arange(count), np.zeros(envs.num_envs), 0
        actions = self._agent.learner.act(observations)
        results: dict[int, Result] = {}
        while True:
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            returns += rewards
            steps += 1
            ended = (terminated | truncated)[playing] | (self._unit == "steps" and steps >= self._cap)
            if ended.any():
                for game in playing[ended].tolist():
                    won = bool(infos["won"][game]) if "won" in infos else None
                    results[game] = float(infos.get("score", returns)[game]), won
                playing = playing[~ended]
            watch(ended_before + len(results))
            if not len(playing):
                return [results[game] for game in range(count)]
            everyone = len(playing) == envs.num_envs
            actions[playing] = self._agent.learner.act(observations if everyone else observations[playing])


def _play_compiled(scores: Iterator[int], ended_before: int, watch: Watch) -> Result:
    for score in scores:  # noqa: B007
        watch(ended_before)
    return float(score), None
