"""Scoring an agent: one whole greedy episode for each seed, under a cap."""

import math
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from gym_arcade.agents.fields import Count, Number
from gym_arcade.agents.learner import Spaces
from gym_arcade.agents.making import make_vector, spec_of
from gym_arcade.agents.seeds import seeds_for
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.runs.agent import Agent
from gym_arcade.runs.files import naming
from gym_arcade.runs.spaces import require_same

BATCH_VALUES = 2**26  # Large observations make a batch smaller.

Watch = Callable[[int], None]
"""Called often, with the number of episodes that have ended."""


@dataclass(frozen=True)
class Evaluation:
    env: str
    first_seed: int
    cap: Count
    cap_unit: Literal["points", "steps"]
    scores: list[Number]
    """Each episode's return, unless the game declares a score or the run names one."""
    wins: int | None
    """For games that can be won."""
    score_unit: str = "score"
    cut_off: int = 0
    """How many episodes the cap ended."""
    same_episode: bool = False
    """Whether every seed played one and the same episode, so that the scores are one sample."""

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    def to_json(self) -> dict[str, Any]:
        summary = {"mean": self.mean, "median": float(np.median(self.scores)), "std": float(np.std(self.scores))}
        return summary | {"min": min(self.scores), "max": max(self.scores), "episodes": len(self.scores)} | vars(self)

    def __str__(self) -> str:
        count, unit = len(self.scores), self.score_unit
        seeds, cap = f"seeds {self.first_seed} to {self.first_seed + count - 1}", f"cap {self.cap:,} {self.cap_unit}"
        if self.same_episode:
            outcome = "" if self.wins is None else ", won" if self.wins else ", lost"
            return (
                f"score {self.mean:,.1f} ({unit}{outcome}) in one greedy episode of {self.env}, "
                f"{cap}{', which it reached' * bool(self.cut_off)}: {seeds} all play that same episode"
            )
        wins = "" if self.wins is None else f", {self.wins} won"
        return (
            f"mean score {self.mean:,.1f} ({unit}, from {min(self.scores):,g} to {max(self.scores):,g}{wins}) "
            f"in {count} greedy episode{'s' * (count > 1)} of {self.env}, {seeds}, "
            f"{cap}{f', which {self.cut_off} reached' * bool(self.cut_off)}"
        )


def evaluate(
    agent: Agent, episodes: int = 100, first_seed: int = 0, cap: int | None = None, watch: Watch | None = None
) -> Evaluation:
    """Score an agent on seeds that no run trains on or chooses by."""
    episodes = checks.whole("episodes", episodes, 1, checks.MAX_ENVS)
    with closing(Evaluator(agent, episodes, cap)) as evaluator:
        return evaluator.score(evaluator.seeds.reporting(first_seed, episodes), watch)


class _Episode(NamedTuple):
    score: float
    won: bool | None
    cut_off: bool
    digest: int | None
    """Of all that it showed and paid, or None if it is known to differ from another."""


class Evaluator:
    """Keeps its environments, so that a run can score its agent again and again."""

    def __init__(self, agent: Agent, episodes: int, cap: int | None) -> None:
        self._agent, self._traits = agent, agent.traits
        limit, keywords = self._traits.score_limit, agent.env_kwargs
        size = math.prod(agent.learner.spaces.observation.shape or ())
        count = min(episodes, self._traits.copies, max(1, BATCH_VALUES // size))
        with naming(agent.source), ExitStack() as unless_accepted:
            self._envs = envs = make_vector(agent.env_id, count, AutoresetMode.NEXT_STEP, agent.wrappers, **keywords)
            unless_accepted.callback(self.close)
            spaces = Spaces(envs.single_observation_space, envs.single_action_space)
            require_same(agent.learner.spaces, spaces, agent.settings.env)
            self._cap = self._default_cap() if cap is None else checks.whole("cap", cap)
            unless_accepted.pop_all()
        if limit:
            keywords = keywords | {limit: self._cap}
            for game in getattr(envs.unwrapped, "envs", [envs]):
                setattr(game.unwrapped, limit, self._cap)
        self.seeds = seeds_for(envs)
        self._player = None if agent.wrappers else agent.learner.compiled_player(agent.env_id, keywords)

    def score(self, seeds: Sequence[int], watch: Watch | None = None) -> Evaluation:
        watch = watch or (lambda ended: None)
        episodes: list[_Episode] = []
        play = self._play_compiled if self._player else self._play
        with self._agent.learner.working():
            while len(episodes) < len(seeds):
                episodes.extend(play(seeds[len(episodes) :], lambda ended: watch(len(episodes) + ended)))
        scores, wins, cut_off, digests = zip(*episodes, strict=True)
        traits = self._traits
        return Evaluation(
            self._agent.settings.env,
            seeds[0],
            self._cap,
            "points" if traits.score_limit else "steps",
            list(scores),
            sum(wins) if traits.win_key else None,
            traits.score_unit,
            sum(cut_off),
            same_episode=len(seeds) > 1 and len({*digests}) == 1 and digests[0] is not None,
        )

    def close(self) -> None:
        self._envs.close()

    def _default_cap(self) -> int:
        """An id's own time limit ends every episode anyway."""
        agent, traits = self._agent, self._traits
        time_limit = agent.env_kwargs.get("max_episode_steps") or spec_of(agent.env_id).max_episode_steps or -1
        return agent.settings.cap or (time_limit if time_limit > 0 and not traits.score_limit else traits.cap)

    def _play(self, seeds: Sequence[int], watch: Watch) -> list[_Episode]:
        """The first seeds, side by side. The environment restarts a copy that ends early, but that does not count."""
        envs, traits, count = self._envs, self._traits, min(len(seeds), self._envs.num_envs)
        observations, _ = envs.reset(seed=seeds[0])
        digest = _shared_digest(0, count, observations)
        scores = np.full(envs.num_envs, np.nan if traits.score_key else 0.0)
        playing, steps, actions = np.arange(count), 0, self._agent.learner.act(observations)
        episodes: dict[int, _Episode] = {}
        while True:
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            steps, over = steps + 1, terminated | truncated
            digest = _shared_digest(digest, count, observations, rewards, over)
            if traits.score_key is None:
                scores += rewards
            elif traits.score_key in infos:
                np.copyto(scores, infos[traits.score_key], "unsafe", infos.get(f"_{traits.score_key}", True))
            if (ended := over[playing] | (not traits.score_limit and steps >= self._cap)).any():
                for copy in playing[ended].tolist():
                    if math.isnan(scores[copy]):
                        raise InvalidInput(f"an episode's {traits.score_unit} is missing or NaN; check the environment")
                    won = traits.win_key in infos and bool(infos[traits.win_key][copy])
                    cut_off = scores[copy] >= self._cap if traits.score_limit else not over[copy]
                    episodes[copy] = _Episode(float(scores[copy]), won, bool(cut_off), digest)
                playing = playing[~ended]
            watch(len(episodes))
            if not len(playing):
                return [episodes[copy] for copy in range(count)]
            everyone = len(playing) == envs.num_envs
            actions[playing] = self._agent.learner.act(observations if everyone else observations[playing])

    def _play_compiled(self, seeds: Sequence[int], watch: Watch) -> list[_Episode]:
        for score in self._player(seeds[0]):  # type: ignore[misc]  # noqa: B007
            watch(0)
        return [_Episode(float(score), None, score >= self._cap, None)]


def _shared_digest(digest: int | None, count: int, *batches: np.ndarray) -> int | None:
    """Add a step to a digest for as long as the first `count` copies agree, which is seldom past their first."""
    for batch in batches:
        if digest is None or not (batch[:count] == batch[0]).all():
            return None
        digest = zlib.crc32(batch[0].tobytes(), digest)
    return digest
