"""One file that holds all that a resume needs, so that its parts cannot disagree."""

from gym_arcade.agents.arrays import prefixed, section
from gym_arcade.agents.learner import Learner
from gym_arcade.engine import checks
from gym_arcade.runs.curve import greedy_scores, number, point_from
from gym_arcade.runs.files import optional_output, read_arrays, reading, write_arrays
from gym_arcade.runs.folder import Progress, RunFolder
from gym_arcade.runs.history import History

SECONDS = 5.0
# The wait for a checkpoint, in units of the last one's cost. Replay grows, so 40 keeps the share under a twentieth.
PATIENCE = 40


class Checkpoints:
    """Keeps checkpoint.safetensors and last.safetensors."""

    def __init__(self, learner: Learner, folder: RunFolder, history: History) -> None:
        self._learner, self._folder, self._history = learner, folder, history
        self._next = SECONDS

    @property
    def due(self) -> bool:
        return self._history.clock.seconds >= self._next

    def write(self, with_replay: bool) -> None:
        history, began, weights = self._history, self._history.clock.seconds, self._learner.weights()
        arrays = prefixed("weights", weights) | prefixed("training", self._learner.training_state(with_replay))
        notes = {"progress": vars(history.progress()), "curve": history.curve, "tried_at": history.evaluated_at}
        notes["recent_scores"] = [*map(float, history.recent_scores)]
        write_arrays(self._folder.checkpoint_file, arrays, notes)
        with optional_output("the checkpoint has these weights too"):
            write_arrays(self._folder.agent_file("last"), weights, history.age())
        now = history.clock.seconds
        self._next = now + max(SECONDS, PATIENCE * (now - began))

    def restore(self, finished: bool) -> None:
        """Put the learner and the history back. A run that died before its first checkpoint starts again."""
        path, learner, history = self._folder.checkpoint_file, self._learner, self._history
        if not (path.exists() or finished or self._had_one()):
            return
        arrays, notes = read_arrays(path)
        with reading(path):
            learner.load_weights(section("weights", arrays))
            learner.load_training_state(section("training", arrays))
            saved, history.curve = Progress(**notes["progress"]), [point_from(*point) for point in notes["curve"]]
            steps = [0, *(point.steps for point in history.curve), saved.steps]
            if saved.steps != learner.steps or steps != sorted(steps):
                raise ValueError("its counts of steps disagree")
            history.evaluated_at = checks.whole("tried_at", notes["tried_at"], 0, saved.steps)
            history.recent_scores.extend(number("a score", score) for score in notes["recent_scores"])
        history.steps, history.episodes = saved.steps, saved.episodes
        history.solved_at_episode = saved.solved_at_episode
        history.top_score = max(greedy_scores(history.curve), default=None)
        history.clock.counted, self._next = saved.seconds, saved.seconds + SECONDS

    def _had_one(self) -> bool:
        """Then it must still be there: starting again would overwrite a long run's curve."""
        if self._folder.agent_file("last").exists():
            return True
        curve = self._folder.curve() if self._folder.curve_file.exists() else []
        return bool(curve) and curve[-1].seconds - curve[0].seconds > 2 * SECONDS
