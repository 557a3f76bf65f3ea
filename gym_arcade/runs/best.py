"""Finding a run's best agent, by evaluations on seeds that are kept for this."""

import math
from collections.abc import Callable
from contextlib import closing

from gym_arcade.runs.agent import Agent, load_learner
from gym_arcade.runs.curve import number
from gym_arcade.runs.evaluation import Evaluator
from gym_arcade.runs.files import optional_output, read_arrays, reading, write_arrays
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.history import History


class _Abandoned(Exception):
    """Leaves an evaluation early."""


class BestAgent:
    """Keeps best.safetensors."""

    def __init__(self, agent: Agent, seed: int, folder: RunFolder, history: History) -> None:
        self._agent, self._folder, self._history = agent, folder, history
        self._selection, self._file = agent.settings.selection, folder.agent_file("best")
        self._evaluator = Evaluator(agent, self._selection.games, self._selection.cap)
        self._seeds = self._evaluator.seeds.selection(seed, self._selection.games)
        self.score = -math.inf
        self.evaluation_seconds = 0.0
        """How long the last evaluation took."""

    @property
    def due(self) -> bool:
        return self._history.steps // self._selection.every > self._history.evaluated_at // self._selection.every

    def restore(self) -> None:
        """The file may be from after the checkpoint that is resumed, and better than any agent on its curve."""
        if self._file.exists():
            notes = read_arrays(self._file)[1]
            with reading(self._file):
                self.score = number("its score", notes["greedy_score"]) if "greedy_score" in notes else -math.inf

    def rescore(self) -> None:
        """Score the stored agent again, so that later ones are compared with it by the same measure."""
        if self.score > -math.inf:
            settings = self._agent.settings
            stored = Agent(load_learner(self._folder, "best", settings.agent), settings)
            with closing(Evaluator(stored, self._selection.games, self._selection.cap)) as evaluator:
                self.score = round(evaluator.score(self._seeds).mean, 4)
            arrays, notes = read_arrays(self._file)
            write_arrays(self._file, arrays, notes | {"greedy_score": self.score})

    def evaluate(self, go_on: Callable[[], bool]) -> None:
        """Keep the agent if it is the best so far, or equals that. Nothing comes of it once `go_on` says no."""

        def watch(ended: int) -> None:
            if not go_on():
                raise _Abandoned

        began = self._history.clock.seconds
        try:
            score = round(self._evaluator.score(self._seeds, watch).mean, 4)
        except _Abandoned:
            return
        self.evaluation_seconds = self._history.clock.seconds - began
        self._history.add_point(score)
        if score >= self.score:
            self.score = score
            self._write(greedy_score=score)

    def keep_if_unevaluated(self) -> None:
        """Before any evaluation, the latest agent is the best that there is."""
        if self.score == -math.inf:
            self._write()

    def close(self) -> None:
        self._evaluator.close()

    def _write(self, **notes: float) -> None:
        weights = self._agent.learner.weights()
        with optional_output("it holds an earlier agent's score"):
            self._folder.score_file.unlink(missing_ok=True)
        write_arrays(self._file, weights, self._history.age() | notes)
