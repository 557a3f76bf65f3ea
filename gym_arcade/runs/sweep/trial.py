"""One run of a sweep. Its run folder is all the state that it has, so any worker can take it up."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from gym_arcade.errors import InvalidInput
from gym_arcade.runs.folder import Progress, RunFolder
from gym_arcade.runs.scoring import score_run
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.training import Training


@dataclass(frozen=True)
class Trial:
    settings: Settings
    seed: int
    values: dict[str, Any]
    """Its place in the grid."""
    folder: RunFolder
    eval_episodes: int
    cores: int
    """The most that it keeps busy at once."""

    @property
    def trained(self) -> bool:
        return self.folder.record_file.exists() and self.folder.read().progress.finished

    @property
    def done(self) -> bool:
        return self.trained and (not self.eval_episodes or self.folder.score_file.exists())

    @property
    def share_done(self) -> float | None:
        """As of its latest record, if it has one."""
        with suppress(OSError, InvalidInput):
            progress = _progress_in(self.folder, self.folder.record_file.stat().st_mtime_ns)
            limits = {name: getattr(self.settings, name) for name in ("steps", "seconds", "episodes")}
            return min(1, max(getattr(progress, name) / limit for name, limit in limits.items() if limit))
        return None

    def require_own_folder(self) -> None:
        """A folder that an earlier sweep left must hold this very run."""
        if not self.folder.record_file.exists():
            return self.folder.require_unused()
        record = self.folder.read()
        stored, wanted = record.effective_settings, self.settings
        unreached = wanted.seconds == record.settings.seconds or record.progress.seconds < (wanted.seconds or 0)
        if stored.seconds is None and unreached:  # A time limit that has not ended the trial makes no difference.
            wanted = replace(wanted, seconds=None)
        if differing := stored.differences(wanted) + ["seed"] * (record.seed != self.seed):
            raise InvalidInput(
                f"{self.folder.path} was trained with another {', '.join(differing)}; "
                "repeat the earlier command's settings, or choose another --out"
            )
        return None

    def finish(self, watch: Callable[[Training], None]) -> None:
        """Do what is left of training and scoring, unless `watch` stops the training."""
        if not self.folder.record_file.exists():
            Training(self.settings, self.seed, self.folder.path).run(watch)
        elif not self.trained:
            Training.resume(self.folder.path, self.settings).run(watch)
        if self.trained and not self.done:
            score_run(self.folder, self.settings, self.eval_episodes)


def cores_for(settings: Settings) -> int:
    """The environment and the network take turns."""
    threads = settings.env_kwargs.get("num_threads")
    busy = [getattr(settings.agent, "threads", 1), threads if isinstance(threads, int) else 1]
    with suppress(Exception):  # An environment that cannot be made is to fail its own trials, not the sweep.
        if (traits := settings.traits()).costs_process:
            busy += [getattr(settings.agent, "n_envs", 1), traits.copies]
    return max(busy)


@lru_cache(1024)
def _progress_in(folder: RunFolder, written_at: int) -> Progress:
    """Each version is read once, since on Windows a worker cannot replace a file that is being read."""
    return folder.read().progress
