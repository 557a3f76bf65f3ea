"""Training in a run folder: the curve, the choice of the best agent, checkpoints, and going on from one."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import fmean

from gym_arcade.agents.learner import Task, learner_class
from gym_arcade.agents.seeds import selection_seeds
from gym_arcade.agents.vector import spec_of
from gym_arcade.errors import InvalidInput
from gym_arcade.runs.agent import Agent
from gym_arcade.runs.checkpoint import History, load_checkpoint, write_checkpoint
from gym_arcade.runs.curve import Point, append_to_tensorboard, greedy_scores, number, write_curve
from gym_arcade.runs.evaluation import Examiner
from gym_arcade.runs.files import naming, read_arrays, reading, write_arrays
from gym_arcade.runs.folder import Progress, Record, RunFolder, Which, library_versions
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.spaces import require_same, spaces_to_json

TRAILING_EPISODES = 100
CHECKPOINT_SECONDS = 5.0
# The wait for a checkpoint, in units of the last one's cost. Replay grows, so 40 keeps the share under a twentieth.
CHECKPOINT_PATIENCE = 40


class _Stopped(Exception):
    """Leaves a selection trial early."""


class Training:
    """One run. `Training(settings, seed, folder).run()` starts it, and `Training.resume(folder).run()` goes on."""

    def __init__(self, settings: Settings, seed: int, folder: str | Path, earlier: Record | None = None) -> None:
        self.settings, self.seed, self.folder, self._earlier = settings, seed, RunFolder(folder), earlier
        self.steps = self.episodes = 0
        self.curve: list[Point] = []
        self.best_score = -math.inf
        self._best_on_curve = -math.inf  # Lower, if the best agent was found after the checkpoint that was resumed.
        self.recent_scores: deque[float] = deque(maxlen=TRAILING_EPISODES)
        self._selection_seeds = selection_seeds(seed, settings.selection.games)
        self._leg = earlier.progress.leg + 1 if earlier else 0
        self._solved_at: int | None = None
        self._started = time.perf_counter()
        self.stopping = False
        self._published = self._tried_at = 0
        self._next_point = self._next_publication = self._next_checkpoint = 0.0

    @classmethod
    def resume(cls, folder: str | Path, settings: Settings | None = None) -> "Training":
        """Go on from the last checkpoint. `settings` may differ from the stored ones in their limits."""
        record = RunFolder(folder).read()
        with naming(RunFolder(folder).record_file):
            return cls(settings or record.settings.vouched(None, {}), record.seed, folder, record)

    @property
    def seconds(self) -> float:
        """Wall time over all legs, with start-up, trials and checkpoints."""
        return time.perf_counter() - self._started

    @property
    def share_done(self) -> float:
        """How near the nearest limit is."""
        settings = self.settings
        pairs = (self.steps, settings.steps), (self.seconds, settings.seconds), (self.episodes, settings.episodes)
        return max(done / limit if limit else 1.0 for done, limit in pairs if limit is not None)

    @property
    def train_score(self) -> float | None:
        return round(fmean(self.recent_scores), 4) if self.recent_scores else None

    def stop(self) -> None:
        """Make `run` save and return soon. Safe from a signal handler or another thread."""
        self.stopping = True

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a `watch` that waits: the time inside does not count as the run's."""
        began = time.perf_counter()
        try:
            yield
        finally:
            self._started += time.perf_counter() - began

    def run(self, watch: Callable[["Training"], None] | None = None) -> Progress:
        """Train until a limit, the target or `stop`. `watch` is called at every step, so it should be quick."""
        self._watch = watch or (lambda training: None)
        self._started = time.perf_counter()
        with ExitStack() as stack:
            self._prepare(stack)
            if not self.steps or self._unfinished():
                self.agent.learner.train(self._report)
            if self._tried_at < self.steps:
                self._try_agent()
            finished = not self.stopping
            self._add_point()
            self._checkpoint(with_replay=not finished or self.settings.keep_replay)
            return self._publish(finished)

    def _prepare(self, stack: ExitStack) -> None:
        """Nothing is written until the environment and the agent have accepted the settings."""
        settings, folder = self.settings, self.folder
        if self._earlier:
            stack.enter_context(folder.locked())
        else:
            folder.require_unused()
        with naming(folder.record_file if self._earlier else None):
            task = Task(settings.env, settings.env_kwargs, self.seed, settings.steps, self._leg)
            learner = stack.enter_context(closing(learner_class(settings.agent).for_training(settings.agent, task)))
            stack.enter_context(learner.working())
            spaces_to_json(learner.spaces)
            require_same(self._earlier.spaces if self._earlier else learner.spaces, learner.spaces, settings.env)
            self.agent = Agent(learner, settings)
            examiner = Examiner(self.agent, settings.selection.games, settings.selection.cap)
            self._examiner = stack.enter_context(closing(examiner))
        self._threshold = spec_of(settings.env).reward_threshold
        self._versions = library_versions()
        if self._earlier:
            self._restore(self._earlier)
        else:
            stack.enter_context(folder.locked())
            folder.require_unused()
        folder.remove_leftovers()
        self._next_checkpoint = self.seconds + CHECKPOINT_SECONDS
        self._write_record(finished=False)  # First, since a folder without it cannot be resumed.
        self._publish()

    def _restore(self, earlier: Record) -> None:
        folder, best = self.folder, self.folder.agent_file("best")
        if best.exists():
            notes = read_arrays(best)[1]
            with reading(best):
                self.best_score = number("its score", notes["greedy_score"]) if "greedy_score" in notes else -math.inf
        # A run that died before its first checkpoint starts again. One that had a checkpoint must still have it.
        if folder.checkpoint_file.exists() or earlier.progress.finished or self._had_checkpoint():
            saved, self.curve, self._tried_at, scores = load_checkpoint(folder.checkpoint_file, self.agent.learner)
            self.recent_scores.extend(scores)
            self.steps, self.episodes, self._solved_at = saved.steps, saved.episodes, saved.solved_at_episode
            self._best_on_curve = max(greedy_scores(self.curve), default=-math.inf)
            self._started -= saved.seconds
        if earlier.progress.finished and (earlier.settings == self.settings or not self._unfinished()):
            raise InvalidInput(f"{folder.path} has finished; to go on, raise the limit that it reached")

    def _had_checkpoint(self) -> bool:
        if self.folder.agent_file("last").exists():
            return True
        curve = self.folder.curve() if self.folder.curve_file.exists() else []
        return bool(curve) and curve[-1].seconds - curve[0].seconds > 2 * CHECKPOINT_SECONDS

    def _unfinished(self) -> bool:
        target = self.settings.selection.target
        return self.share_done < 1 and (target is None or self._best_on_curve < target)

    def _report(self, steps: int, scores: Sequence[float]) -> bool:
        self.steps = steps
        self._count(scores)
        if steps // self.settings.selection.every > self._tried_at // self.settings.selection.every:
            self._try_agent()
        now = self.seconds
        if now >= self._next_point:
            self._add_point()
        if now >= self._next_checkpoint:
            self._checkpoint(with_replay=True)
        if now >= self._next_publication:
            self._publish()
        self._watch(self)
        return not self.stopping and self._unfinished()

    def _count(self, scores: Sequence[float]) -> None:
        if self._threshold is None or self._solved_at:
            self.episodes += len(scores)
            self.recent_scores.extend(scores)
            return
        for score in scores:
            self.episodes += 1
            self.recent_scores.append(score)
            if self.episodes >= TRAILING_EPISODES and fmean(self.recent_scores) >= self._threshold:
                self._solved_at = self._solved_at or self.episodes

    def _try_agent(self) -> None:
        """Play the selection games, and keep the agent if it is the best so far. The later of two equals wins."""

        def keep_watching(ended: int) -> None:
            self._watch(self)
            if self.stopping:
                raise _Stopped

        try:
            score = round(self._examiner.score(self._selection_seeds, keep_watching).mean, 4)
        except _Stopped:
            return
        self._tried_at = self.steps
        self._add_point(score)
        self._best_on_curve = max(self._best_on_curve, score)
        if score >= self.best_score:
            self.best_score = score
            self._write_agent("best", greedy_score=score)

    def _add_point(self, greedy_score: float | None = None) -> None:
        point = Point(self.steps, round(self.seconds, 2), self.episodes, self.train_score, greedy_score)
        if not self.curve or self.curve[-1].steps < self.steps:
            self.curve.append(point)
        elif greedy_score is not None:
            self.curve[-1], self._published = point, min(self._published, len(self.curve) - 1)
        # Points thin out as the run goes on: a day makes under a thousand.
        self._next_point = self.seconds + max(0.1, self.seconds / 100)

    def _checkpoint(self, with_replay: bool) -> None:
        began = self.seconds
        history = History(self._progress(False), self.curve, self._tried_at, [*map(float, self.recent_scores)])
        write_checkpoint(self.folder.checkpoint_file, self.agent.learner, history, with_replay)
        self._write_agent("last")
        if self.best_score == -math.inf:  # before any trial, the last is the best that there is
            self._write_agent("best")
        self._next_checkpoint = self.seconds + max(CHECKPOINT_SECONDS, CHECKPOINT_PATIENCE * (self.seconds - began))

    def _write_agent(self, which: Which, **notes: float) -> None:
        weights, age = self.agent.learner.weights(), {"steps": self.steps, "seconds": round(self.seconds, 2)}
        if which == "best":
            self.folder.score_file.unlink(missing_ok=True)  # It was the old agent's.
        write_arrays(self.folder.agent_file(which), weights, age | notes)

    def _publish(self, finished: bool = False) -> Progress:
        """Bring the files that people read up to date. The record comes last: once it says finished, all is there."""
        began = self.seconds
        write_curve(self.folder.curve_file, self.curve)
        append_to_tensorboard(self.folder.tensorboard, self._leg, self.curve[self._published :])
        self._published, progress = len(self.curve), self._write_record(finished)
        self._next_publication = self.seconds + min(max(2.0, 100 * (self.seconds - began)), 5.0)
        return progress

    def _write_record(self, finished: bool) -> Progress:
        progress = self._progress(finished)
        self.folder.write(Record(self.settings, self.seed, self.agent.learner.spaces, self._versions, progress))
        return progress

    def _progress(self, finished: bool) -> Progress:
        return Progress(self.steps, round(self.seconds, 2), self.episodes, self._solved_at, self._leg, finished)
