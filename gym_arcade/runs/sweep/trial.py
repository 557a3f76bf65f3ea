"""One run of a sweep. Its run folder is all the state that it has, so any worker can take it up."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gym_arcade.errors import InvalidInput
from gym_arcade.registration import BUILT_IN, ENVIRONMENTS, qualified
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.scoring import score_run
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.training import Training

PROCESS_FOR_EACH_GAME = {qualified(name) for name in ENVIRONMENTS if name not in BUILT_IN}


@dataclass(frozen=True)
class Trial:
    settings: Settings
    seed: int
    values: dict[str, Any]
    """Its place in the grid."""
    folder: RunFolder
    eval_episodes: int

    @property
    def cores(self) -> int:
        """The most that it keeps busy at once. Games and network take turns."""
        agent, threads = self.settings.agent, self.settings.env_kwargs.get("num_threads")
        busy = [getattr(agent, "threads", 1), threads if isinstance(threads, int) else 1]
        if qualified(self.settings.env) in PROCESS_FOR_EACH_GAME:
            busy += [getattr(agent, "n_envs", 1), 4]
        return max(busy)

    @property
    def trained(self) -> bool:
        return self.folder.record_file.exists() and self.folder.read().progress.finished

    @property
    def done(self) -> bool:
        return self.trained and (not self.eval_episodes or self.folder.score_file.exists())

    def require_own_folder(self) -> None:
        """A folder that an earlier sweep left must hold this very run."""
        if not self.folder.record_file.exists():
            return self.folder.require_unused()
        record = self.folder.read()
        stored, wanted = record.settings.flat() | {"seed": record.seed}, self.settings.flat() | {"seed": self.seed}
        stored, wanted = json.loads(json.dumps([stored, wanted]))  # a stored tuple comes back as a list
        if differing := sorted(name for name in stored | wanted if stored.get(name, ...) != wanted.get(name, ...)):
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
