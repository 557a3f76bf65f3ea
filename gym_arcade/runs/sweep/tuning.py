"""Handing trials to Ray Tune, which places them, and starts again any whose worker dies."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray import tune

from gym_arcade.errors import InvalidInput
from gym_arcade.runs.sweep.trial import Trial
from gym_arcade.runs.sweep.worker import Worker

MAX_DEATHS = 10
TUNE_SETTINGS = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",  # the run folders have the curves
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",  # and all that a resume needs
    "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints even when asked not to
}

Results = dict[Path, dict[str, Any]]
"""The latest result of `Worker.step`, by run folder."""


def tune_trials(
    trials: list[Trial], workers: int | None, gpus: float, may_grow: bool, watch: Callable[[Results], None]
) -> None:
    """Run the trials. `watch` is called several times a second; if it raises, they save and stop."""
    if gpus and not may_grow and not ray.cluster_resources().get("GPU"):
        raise InvalidInput("Ray finds no GPU on this machine; leave out --gpus")
    largest = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])

    def resources(config: dict[str, Any]) -> tune.PlacementGroupFactory:
        # A trial that could fill more than a node gets a whole one. With no cores yet, the cluster is yet to grow.
        cores = config["trial"].cores
        return tune.PlacementGroupFactory([{"CPU": min(cores, largest or cores), "GPU": gpus}])

    with patch.dict(os.environ, TUNE_SETTINGS), tempfile.TemporaryDirectory() as scratch:
        tune.Tuner(
            tune.with_resources(Worker, resources),
            param_space={"trial": tune.grid_search(trials), "directory": str(Path.cwd())},
            tune_config=tune.TuneConfig(
                max_concurrent_trials=workers, reuse_actors=True, trial_dirname_creator=lambda trial: trial.trial_id
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                failure_config=tune.FailureConfig(max_failures=MAX_DEATHS),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                callbacks=[_Watcher(watch)],
                verbose=0,
            ),
        ).fit()


class _Watcher(tune.Callback):
    def __init__(self, watch: Callable[[Results], None]) -> None:
        self._watch = watch
        self._results: Results = {}

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks for a restore that we never ask for."""
        return {}

    def on_trial_result(self, iteration: int, trials: list, trial: Any, result: dict, **info: Any) -> None:
        self._results[trial.config["trial"].folder.path] = result

    def on_trial_error(self, iteration: int, trials: list, trial: Any, **info: Any) -> None:
        fault = f"its worker died {MAX_DEATHS + 1} times, lastly of: {' '.join(str(trial.get_error()).split())[:300]}"
        self._results[trial.config["trial"].folder.path] = {"done": True, "share_done": 1.0, "fault": fault}

    def on_step_end(self, iteration: int, trials: list, **info: Any) -> None:
        self._watch(self._results)
