"""Keeping the files that people read up to date while a run trains."""

from dataclasses import replace

from gym_arcade.runs.curve import Point, append_to_tensorboard, write_curve
from gym_arcade.runs.files import optional_output
from gym_arcade.runs.folder import Ending, Progress, RunFolder, RunRecord
from gym_arcade.runs.history import History

CURE = "training goes on, and the checkpoint holds its progress"


class Publisher:
    """Keeps curve.csv, TensorBoard's events and the progress in run.json. None of them can stop the run."""

    def __init__(self, record: RunRecord, folder: RunFolder, history: History) -> None:
        self._record, self._folder, self._history = record, folder, history
        self._on_tensorboard: set[Point] = set()
        self._next = 0.0

    @property
    def due(self) -> bool:
        return self._history.clock.seconds >= self._next

    def publish(self, ended_by: Ending | None = None) -> Progress:
        """The record comes last: once it says finished, all is there."""
        folder, history, began = self._folder, self._history, self._history.clock.seconds
        progress = history.progress(ended_by)
        with optional_output(CURE):
            write_curve(folder.curve_file, history.curve)
        with optional_output(CURE):
            new = [point for point in history.curve if point not in self._on_tensorboard]
            append_to_tensorboard(folder.tensorboard, history.leg, new)
            self._on_tensorboard.update(new)
        with optional_output(CURE):
            folder.write(replace(self._record, progress=progress))
        now = history.clock.seconds
        self._next = now + min(max(2.0, 100 * (now - began)), 5.0)
        return progress
