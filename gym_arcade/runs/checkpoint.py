"""One file that holds all that a resume needs, so that its parts cannot disagree."""

from pathlib import Path
from typing import NamedTuple

from gym_arcade.agents.arrays import prefixed, section
from gym_arcade.agents.learner import Learner
from gym_arcade.engine import checks
from gym_arcade.runs.curve import Point, number, point_from
from gym_arcade.runs.files import read_arrays, reading, write_arrays
from gym_arcade.runs.folder import Progress


class History(NamedTuple):
    """What a checkpoint holds besides the learner."""

    progress: Progress
    curve: list[Point]
    tried_at: int
    """The step of the last trial."""
    recent_scores: list[float]


def write_checkpoint(path: Path, learner: Learner, history: History, with_replay: bool) -> None:
    arrays = prefixed("weights", learner.weights()) | prefixed("training", learner.training_state(with_replay))
    write_arrays(path, arrays, history._asdict() | {"progress": vars(history.progress)})


def load_checkpoint(path: Path, learner: Learner) -> History:
    """Put the learner back as it was."""
    arrays, notes = read_arrays(path)
    with reading(path):
        learner.load_weights(section("weights", arrays))
        learner.load_training_state(section("training", arrays))
        progress, curve = Progress(**notes["progress"]), [point_from(*point) for point in notes["curve"]]
        steps = [0, *(point.steps for point in curve), progress.steps]
        if progress.steps != learner.steps or steps != sorted(steps):
            raise ValueError("its counts of steps disagree")
        tried_at = checks.whole("tried_at", notes["tried_at"], 0, progress.steps)
        return History(progress, curve, tried_at, [number("a score", score) for score in notes["recent_scores"]])
