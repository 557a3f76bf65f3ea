"""Training in a run folder: a learner reports its steps, and the run evaluates, saves and publishes when due."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gym_arcade.agents.fields import Role
from gym_arcade.agents.learner import Task, learner_class
from gym_arcade.agents.making import spec_of
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.errors import InvalidInput
from gym_arcade.runs.agent import Agent
from gym_arcade.runs.best import BestAgent
from gym_arcade.runs.checkpoint import Checkpoints
from gym_arcade.runs.curve import Point
from gym_arcade.runs.files import naming
from gym_arcade.runs.folder import Ending, Progress, RunFolder, RunRecord, library_versions
from gym_arcade.runs.history import History
from gym_arcade.runs.publishing import Publisher
from gym_arcade.runs.settings import FILE_KEYWORDS, Settings
from gym_arcade.runs.spaces import require_same, spaces_to_json
from gym_arcade.runs.trust import remember, vouched


class Training:
    """One run. `Training(settings, seed, folder).run()` starts it, and `Training.resume(folder).run()` goes on."""

    def __init__(self, settings: Settings, seed: int, folder: str | Path, earlier: RunRecord | None = None) -> None:
        self.settings, self.seed, self.folder, self._earlier = settings, seed, RunFolder(folder), earlier
        self.history = History(leg=earlier.progress.leg + 1 if earlier else 0)
        self.stopping = False

    @classmethod
    def resume(cls, folder: str | Path, settings: Settings | None = None, *, trust: bool = False) -> "Training":
        """Go on from the last checkpoint. `settings` may differ from the stored ones in their limits and device."""
        record = RunFolder(folder).read()
        with naming(RunFolder(folder).record_file):
            wanted = settings or vouched(record.settings, trust=trust)
        return cls(_resumed(record.settings, wanted), record.seed, folder, record)

    @property
    def steps(self) -> int:
        return self.history.steps

    @property
    def episodes(self) -> int:
        return self.history.episodes

    @property
    def seconds(self) -> float:
        """Time over all legs, with evaluations and checkpoints, but without start-up and compiling."""
        return self.history.clock.seconds

    @property
    def curve(self) -> list[Point]:
        return self.history.curve

    @property
    def train_score(self) -> float | None:
        return self.history.train_score

    @property
    def share_done(self) -> float:
        """How near the nearest limit is."""
        settings = self.settings
        pairs = (self.steps, settings.steps), (self.seconds, settings.seconds), (self.episodes, settings.episodes)
        return max(done / limit if limit else 1.0 for done, limit in pairs if limit is not None)

    def stop(self) -> None:
        """Make `run` save and return soon. Safe from a signal handler or another thread."""
        self.stopping = True

    def paused(self) -> AbstractContextManager[None]:
        """For a `watch` that waits: the time inside does not count as the run's."""
        return self.history.clock.paused()

    def run(self, watch: Callable[["Training"], None] | None = None) -> Progress:
        """Train until a limit, the target or `stop`. `watch` is called at every step, so it should be quick."""
        self._watch = watch or (lambda training: None)
        with ExitStack() as stack:
            self._prepare(stack)
            stack.enter_context(self.history.clock.running())
            if self.settings.init_from and not self.steps:  # So that the best agent is never worse than the first.
                self._best.evaluate(self._may_evaluate)
            if not self.steps or not self._limit_reached():
                self.agent.learner.train(self._report)
            ended_by = self._limit_reached() or "learner"
            if self.history.evaluated_at < self.steps:
                self._best.evaluate(self._may_evaluate)
            if self.history.evaluated_at < self.steps:  # The time limit, or a stop, cut that evaluation short.
                ended_by = "seconds"
            stopped = self.stopping
            self.history.add_point()
            self._save(with_replay=stopped or self.settings.keep_replay)
            return self._publisher.publish(None if stopped else ended_by)

    def _report(self, steps: int, scores: Sequence[float]) -> bool:
        self.history.count(steps, scores, self._threshold)
        if self._best.due:
            self._best.evaluate(self._may_evaluate)
        if self._checkpoints.due:
            self._save(with_replay=True)
        if self._publisher.due:
            self._publisher.publish()
        self._watch(self)
        return not self.stopping and not self._limit_reached()

    def _limit_reached(self) -> Ending | None:
        settings, history = self.settings, self.history
        if None not in (target := settings.selection.target, top := history.top_score) and top >= target:  # type: ignore[operator]
            return "target"
        if history.steps >= settings.steps:
            return "steps"
        if settings.episodes and history.episodes >= settings.episodes:
            return "episodes"
        if settings.seconds is None:
            return None
        # Leave time to evaluate the last agent, whose episodes may be longer than those before.
        spare = min(2 * self._best.evaluation_seconds, settings.seconds / 4)
        return "seconds" if self.seconds + spare >= settings.seconds else None

    def _may_evaluate(self) -> bool:
        self._watch(self)
        return not self.stopping and (self.settings.seconds is None or self.seconds < self.settings.seconds)

    def _save(self, with_replay: bool) -> None:
        self._checkpoints.write(with_replay)
        self._best.keep_if_unevaluated()

    def _prepare(self, stack: ExitStack) -> None:
        """Nothing is written until the environment and the agent have accepted the settings."""
        folder, earlier = self.folder, self._earlier
        if earlier:
            stack.enter_context(folder.locked())
        else:
            folder.require_unused()
        with naming(folder.record_file if earlier else None):
            self._build(stack)
        if earlier:
            self._restore(earlier)
        if self.settings.init_from and not self.steps:
            self.agent.start_from(self.settings.init_from)
        if not earlier:
            stack.enter_context(folder.locked())
            folder.require_unused()
        folder.remove_leftovers()
        remember(self.settings)
        spaces, progress = self.agent.learner.spaces, self.history.progress()
        record = RunRecord(self.settings, self.seed, spaces, library_versions(), progress)
        folder.write(record)  # First, since a folder without it cannot be resumed.
        self._publisher = Publisher(record, folder, self.history)
        self._publisher.publish()

    def _build(self, stack: ExitStack) -> None:
        settings, traits = self.settings, self.settings.traits()
        if not self._earlier:
            settings = self.settings = replace(settings.located(), agent=settings.agent.completed_by(traits))
        leg, wrappers = self.history.leg, Wrappers(settings.wrappers, training=True)
        task = Task(settings.env, settings.env_kwargs, self.seed, settings.steps, leg, traits.score_key, wrappers)
        learner = stack.enter_context(closing(learner_class(settings.agent).for_training(settings.agent, task)))
        stack.enter_context(learner.working())
        spaces_to_json(learner.spaces)
        require_same(self._earlier.spaces if self._earlier else learner.spaces, learner.spaces, settings.env)
        self.agent = Agent(learner, settings)
        self.agent.traits = traits
        self._threshold = spec_of(settings.env).reward_threshold if settings.score_key is None else None
        self._best = stack.enter_context(closing(BestAgent(self.agent, self.seed, self.folder, self.history)))
        self._checkpoints = Checkpoints(learner, self.folder, self.history)

    def _restore(self, earlier: RunRecord) -> None:
        self._best.restore()
        self._checkpoints.restore(earlier.progress.finished)
        if earlier.progress.finished and (self._limit_reached() or not earlier.settings.differences(self.settings)):
            raise InvalidInput(f"{self.folder.path} has finished; to go on, raise the limit that it reached")
        if earlier.format == 1 and not self.agent.traits.score_key:  # Format 1 scored by any info["score"].
            self._best.rescore()


def _resumed(stored: Settings, wanted: Settings) -> Settings:
    """The wanted settings, if they go on with the stored run. A player or a game may have moved to another folder."""
    before, after = stored.flat(), wanted.flat()
    files = {f"env_kwargs.{name}" for name in FILE_KEYWORDS} & before.keys() & after.keys()
    moved = {name for name in files if Path(str(before[name])).name == Path(str(after[name])).name}
    if changed := sorted({*stored.differences(wanted)} - wanted.names_with(Role.LIMIT) - moved):
        raise InvalidInput(f"a resumed run cannot change {', '.join(changed)}; start a new run for that")
    return wanted.changed({name: before[name] for name in wanted.names_with(Role.FROM_GAME)})
