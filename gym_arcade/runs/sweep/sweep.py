"""A folder of runs that are trained side by side, and finished by however many attempts that takes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput, needs_extra
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.sweep.cluster import connection_to
from gym_arcade.runs.sweep.grid import Grid, plan


class _Stopped(Exception):
    """Leaves Tune's loop."""


class Sweep:
    """`Sweep(settings, [1, 2, 3], out, {"gamma": [0.9, 0.99]}).run()` trains whatever `out` still lacks."""

    def __init__(
        self,
        settings: Settings,
        seeds: Sequence[int],
        out: str | Path,
        grid: Grid | None = None,
        eval_episodes: int = 100,
    ) -> None:
        if re.match(r"\w{2,}:/", Path(out).as_posix()):
            raise InvalidInput("a sweep writes to a folder, not to a URL; name shared storage by where it is mounted")
        checks.whole("eval_episodes", eval_episodes, 0, checks.MAX_ENVS)
        self.out = Path(out).absolute()
        self.trials = plan(settings, grid or {}, seeds, self.out, eval_episodes)
        self.faults: dict[Path, str] = {}
        """Why a trial failed, by its folder."""
        self.ended = self.running = 0
        self.share_done, self.stopping = 0.0, False

    def stop(self) -> None:
        """Make `run` save the trials in hand and return. Safe from a signal handler."""
        self.stopping = True

    def run(
        self,
        address: str | None = None,
        workers: int | None = None,
        gpus: float = 0,
        watch: Callable[["Sweep"], None] = lambda sweep: None,
    ) -> None:
        """Run up to `workers` trials at once, each with this share of a GPU, on a cluster or else on a private Ray."""
        if workers is not None:
            checks.whole("workers", workers)
        if not 0 <= gpus <= 1:
            raise InvalidInput(f"gpus is a trial's share of one GPU, from 0 to 1, not {gpus}")
        if RunFolder(self.out).record_file.exists():
            raise InvalidInput(f"{self.out} is a run folder, and a sweep is a folder of those; choose another --out")
        connection = connection_to(address)
        with RunFolder(self.out).locked():
            for trial in self.trials:
                trial.require_own_folder()
            left = [trial for trial in self.trials if not trial.done]

            def note(results: dict[Path, dict[str, Any]]) -> None:
                shares = [result["share_done"] for result in results.values() if not result["done"]]
                self.running, self.ended = len(shares), len(self.trials) - len(left) + len(results) - len(shares)
                self.share_done = (self.ended + sum(min(share, 1) for share in shares)) / len(self.trials)
                self.faults = {path: result["fault"] for path, result in results.items() if result["fault"]}
                watch(self)
                if self.stopping:
                    raise _Stopped

            if left:
                with connection, suppress(_Stopped):
                    with needs_extra("ray"):
                        from gym_arcade.runs.sweep.tuning import tune_trials
                    tune_trials(left, workers, gpus, may_grow=address is not None, watch=note)
