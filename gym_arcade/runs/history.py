"""What a run has done so far: its counts and its learning curve."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from gym_arcade.runs.clock import Clock
from gym_arcade.runs.curve import Point
from gym_arcade.runs.folder import Ending, Progress

TRAILING_EPISODES = 100


@dataclass
class History:
    leg: int = 0
    clock: Clock = field(default_factory=Clock)
    steps: int = 0
    episodes: int = 0
    solved_at_episode: int | None = None
    evaluated_at: int = 0
    """The step of the last evaluation."""
    curve: list[Point] = field(default_factory=list)
    recent_scores: deque[float] = field(default_factory=lambda: deque(maxlen=TRAILING_EPISODES))
    top_score: float | None = None
    """The best evaluation on the curve."""

    @property
    def train_score(self) -> float | None:
        return round(fmean(self.recent_scores), 4) if self.recent_scores else None

    def age(self) -> dict[str, float]:
        return {"steps": self.steps, "seconds": round(self.clock.seconds, 2)}

    def progress(self, ended_by: Ending | None = None) -> Progress:
        seconds, finished = round(self.clock.seconds, 2), ended_by is not None
        return Progress(self.steps, seconds, self.episodes, self.solved_at_episode, self.leg, finished, ended_by)

    def count(self, steps: int, scores: Sequence[float], threshold: float | None) -> None:
        """Take in a learner's report, and add a point to the curve if it is time for one."""
        self.steps = steps
        if threshold is None or self.solved_at_episode:
            self.episodes += len(scores)
            self.recent_scores.extend(scores)
        else:
            for score in scores:
                self.episodes += 1
                self.recent_scores.append(score)
                if self.episodes >= TRAILING_EPISODES and fmean(self.recent_scores) >= threshold:
                    self.solved_at_episode = self.solved_at_episode or self.episodes
        # Points thin out as the run goes on: a day makes under a thousand.
        if not self.curve or self.clock.seconds >= (last := self.curve[-1].seconds) + max(0.1, last / 100):
            self.add_point()

    def add_point(self, greedy_score: float | None = None) -> None:
        """The curve has one point for a step, so an evaluation's replaces a plain one."""
        point = Point(self.steps, round(self.clock.seconds, 2), self.episodes, self.train_score, greedy_score)
        if not self.curve or self.curve[-1].steps < self.steps:
            self.curve.append(point)
        elif greedy_score is not None:
            self.curve[-1] = point
        if greedy_score is not None:
            self.evaluated_at = self.steps
            self.top_score = greedy_score if self.top_score is None else max(self.top_score, greedy_score)
