"""A folder of runs that are trained side by side, and finished by however many attempts that takes."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from pathlib import Path

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.sweep.cluster import ClusterPool
from gym_arcade.runs.sweep.grid import MAX_TRIALS, Grid, plan
from gym_arcade.runs.sweep.local import LocalPool
from gym_arcade.runs.sweep.trial import Trial
from gym_arcade.runs.sweep.worker import POLL_SECONDS, SAVE_SECONDS, Job

MAX_DEATHS = 10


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
        self._waiting, self._stopping = deque(self.trials), False
        self._started: dict[Future, Trial] = {}

    def stop(self) -> None:
        """Make `run` save the trials in hand and return. Safe from a signal handler."""
        self._stopping = True

    def describe(self) -> tuple[float, str]:
        """The share done, and a caption for it. Safe from another thread."""
        started = [*self._started.values()]
        shares = [share for trial in started if (share := trial.share_done) is not None]
        ended = len(self.trials) - len(self._waiting) - len(started)
        now = f"{len(shares)} under way" if shares else "waiting for a worker"
        return (ended + sum(shares)) / len(self.trials), f"{ended} of {len(self.trials)} trials over, {now}"

    def run(self, address: str | None = None, workers: int | None = None, gpus: float = 0) -> None:
        """Run up to `workers` trials at once, each with this share of a GPU, on a Ray cluster or else right here."""
        workers = MAX_TRIALS if workers is None else checks.whole("workers", workers)
        if not 0 <= gpus <= 1:
            raise InvalidInput(f"gpus is a trial's share of one GPU, from 0 to 1, not {gpus}")
        if not gpus and any("cuda" in getattr(trial.settings.agent, "device", "") for trial in self.trials):
            raise InvalidInput("the device is cuda, but trials get no GPU; give each a share of one, as in --gpus 0.25")
        if RunFolder(self.out).record_file.exists():
            raise InvalidInput(f"{self.out} is a run folder, and a sweep is a folder of those; choose another --out")
        with closing(LocalPool(gpus) if address is None else ClusterPool(address, gpus)) as pool:
            try:
                with RunFolder(self.out).locked(patience=1):  # An earlier sweep's worker may be testing the lock.
                    for trial in self.trials:
                        trial.require_own_folder()
                    self._hand_out(pool, workers)
            finally:
                wait(self._started, SAVE_SECONDS)  # With the lock gone, the workers save.
                self._started, self._stopping = {}, False

    def _hand_out(self, pool: LocalPool | ClusterPool, workers: int) -> None:
        self.faults, self._waiting = {}, deque(trial for trial in self.trials if not trial.done)
        waiting, started, deaths = self._waiting, self._started, Counter[Path]()
        jobs = {trial.folder: Job(trial) for trial in waiting}
        while (waiting or started) and not self._stopping:
            while waiting and len(started) < workers and (future := pool.start(jobs[waiting[0].folder])):
                started[future] = waiting.popleft()
            for future in wait(started, POLL_SECONDS, FIRST_COMPLETED).done:
                trial = started.pop(future)
                path, death = trial.folder.path, future.exception()
                deaths[path] += death is not None
                if deaths[path] > MAX_DEATHS:
                    cause = " ".join(str(death).split())
                    self.faults[path] = f"its worker died {deaths[path]} times, lastly of: {cause:.400}"
                elif death:
                    waiting.appendleft(trial)
                elif fault := future.result():
                    self.faults[path] = fault
