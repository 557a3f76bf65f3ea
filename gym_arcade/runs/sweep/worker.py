"""What runs in a Ray worker: one trial after another."""

import os
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from ray import tune

from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs.folder import LOCK
from gym_arcade.runs.sweep.trial import Trial
from gym_arcade.runs.training import Training

REPORT_SECONDS = 1.0
# A worker outlives its killed node by a moment, and holds the folder until then.
HANDOVER_SECONDS = 60


class Worker(tune.Trainable):
    """Trains in a thread, so that training never waits for Tune to collect a result."""

    def setup(self, config: dict[str, Any]) -> None:
        self._share_done, self._stopping = 0.0, False
        self._thread = ThreadPoolExecutor(1)
        self._work = self._thread.submit(self._finish, config["trial"], config["directory"])

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        """Taking the next trial in this process spares it the import of torch."""
        self.cleanup()
        self.setup(new_config)
        return True

    def step(self) -> dict[str, Any]:
        """A fault in the trial is a result, since it would happen again. Tune retries only a worker's death."""
        done = bool(wait([self._work], REPORT_SECONDS).done)
        error = self._work.exception() if done else None
        known = isinstance(error, ArcadeError | OSError)
        fault = error and (str(error) if known else "".join(traceback.format_exception(error)))
        return {"done": done, "share_done": self._share_done, "fault": fault}

    def cleanup(self) -> None:
        self._stopping = True
        self._thread.shutdown()

    def _finish(self, trial: Trial, directory: str) -> None:
        sweep = trial.folder.path.parent
        if not (sweep / LOCK).exists():
            raise InvalidInput(f"a node cannot see {sweep}; choose an --out that every node mounts at the same path")
        with suppress(OSError):  # where the node has the user's directory, relative paths mean what they did there
            os.chdir(directory)
        if trial.folder.path.exists():
            with trial.folder.locked(HANDOVER_SECONDS):
                pass
        trial.finish(self._watch)

    def _watch(self, training: Training) -> None:
        self._share_done = training.share_done
        if self._stopping:
            training.stop()
