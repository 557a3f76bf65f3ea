"""What runs in a worker, on this machine or a cluster's node: one trial after another.

A sweep holds its folder's lock while it wants trials to run. When it lets go, or dies, each worker saves and exits.
"""

import copyreg
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from pickle import PicklingError
from threading import Event, Thread

import cloudpickle
import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from msgspec import Meta

from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.registration import qualified
from gym_arcade.runs.folder import LOCK, RunFolder
from gym_arcade.runs.scripts import load_script
from gym_arcade.runs.sweep.trial import Trial

NO_GPU = "-1"  # Windows cannot set a variable to nothing.
POLL_SECONDS, SAVE_SECONDS = 0.2, 5
# A worker outlives its killed node by a moment, and holds the folder until then.
HANDOVER_SECONDS = 60
# A notebook's settings class travels whole, with the bounds on its fields, which msgspec cannot pickle.
copyreg.pickle(Meta, lambda bounds: (partial(Meta, **dict(bounds.__rich_repr__())), ()))


class Job:
    """A trial, packed for another process."""

    def __init__(self, trial: Trial) -> None:
        self.cores, self._script = trial.cores, trial.settings.script
        self._sweep, self._directory = trial.folder.path.parent, Path.cwd()
        try:
            self._trial = cloudpickle.dumps((trial, [*_registered_here(qualified(trial.settings.env))]))
        except (PicklingError, TypeError) as error:
            raise InvalidInput(
                f"the environment or learner cannot reach a worker ({error}); put it in a module"
            ) from None

    def run(self, gpu: str | None) -> str | None:
        """Finish the trial, or say why it failed. That would happen again, so only a worker's death is retried."""
        if not (self._sweep / LOCK).exists() or not _is_running(self._sweep):
            return f"a node cannot see {self._sweep}; choose an --out that every node mounts there, with file locks"
        stopping = _set_up_process(self._sweep)
        if gpu is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        with suppress(OSError):  # where the node has the user's directory, relative paths mean what they did there
            os.chdir(self._directory)
        try:
            if self._script:  # first, since the pickle names its classes
                load_script(Path(self._script))
            trial, specs = cloudpickle.loads(self._trial)
            gymnasium.registry.update({spec.id: spec for spec in specs})
            if trial.folder.path.exists():
                with trial.folder.locked(HANDOVER_SECONDS):
                    pass
            trial.finish(lambda training: training.stop() if stopping.is_set() else None)
            return None if trial.done else "its results could not be written; see that the disk has room"
        except (Exception, SystemExit) as error:
            return str(error) if isinstance(error, ArcadeError | OSError) else traceback.format_exc()
        finally:
            if stopping.is_set():
                os._exit(1)  # A sweep that is still running takes this for a death, and resumes the trial.


def _registered_here(env_id: str) -> Iterator[EnvSpec]:
    """The id, and those that a notebook or the main script defines, which no worker could import."""
    for spec in gymnasium.registry.values():
        if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
            yield replace(spec, entry_point=load_env_creator(spec.entry_point))  # type: ignore[arg-type]
        elif spec.id == env_id or getattr(spec.entry_point, "__module__", None) == "__main__":
            yield spec


@cache
def _set_up_process(sweep: Path) -> Event:
    """Cut the process off from the terminal, and return an event that is set when it is to save and exit."""
    stopping = Event()

    def follow_sweep() -> None:
        while _is_running(sweep) and not stopping.wait(POLL_SECONDS):
            pass
        stopping.set()
        time.sleep(SAVE_SECONDS)
        os._exit(1)

    Thread(target=follow_sweep, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda number, frame: stopping.set())
    signal.signal(getattr(signal, "SIGHUP", signal.SIGINT), signal.SIG_IGN)  # Windows has no hang-up.
    sys.stdout = sys.stderr = nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    for stream in (1, 2):  # for libraries in C, and programs that a game starts
        os.dup2(nowhere.fileno(), stream)
    multiprocessing.set_start_method(None, force=True)  # An environment's own processes do not know loky's.
    return stopping


def _is_running(sweep: Path) -> bool:
    with suppress(InvalidInput, OSError), RunFolder(sweep).locked():
        return False
    return True
