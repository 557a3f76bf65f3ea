"""The run folder. docs/runs.md gives its format, which every later release must open."""

import json
import platform
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import metadata, resources
from itertools import count
from pathlib import Path
from typing import Any, Literal

from gym_arcade.agents.fields import Amount, Checked, Count, Tally
from gym_arcade.agents.learner import Spaces
from gym_arcade.agents.seeds import MAX_RUN_SEED
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.files import partial_of, write_json
from gym_arcade.runs.curve import Point, read_curve
from gym_arcade.runs.files import reading
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.spaces import spaces_from_json, spaces_to_json

FORMAT = 2
LIBRARIES = ("gym-arcade", "gymnasium", "numpy", "numba", "stable-baselines3", "sb3-contrib", "torch", "stable-retro")
LOCK = ".lock"

Which = Literal["best", "last"]
Ending = Literal["steps", "seconds", "episodes", "target", "learner"]


@dataclass(frozen=True)
class Progress(Checked):
    steps: Tally = 0
    seconds: Amount = 0.0
    episodes: Tally = 0
    solved_at_episode: Count | None = None
    """When the mean of the last 100 training episodes first reached the environment's reward threshold."""
    leg: Tally = 0
    """How often the run has been resumed."""
    finished: bool = False
    ended_by: Ending | None = None
    """The limit that finished it, or "learner" if that had no more to do. Format 1 does not say."""


@dataclass(frozen=True)
class RunRecord:
    """The contents of run.json."""

    settings: Settings
    seed: int
    spaces: Spaces
    versions: dict[str, str]
    progress: Progress
    format: int = FORMAT

    @property
    def effective_settings(self) -> Settings:
        """Without a time limit that was not reached, and so has made no difference."""
        limit, progress = self.settings.seconds, self.progress
        reached = progress.ended_by == "seconds" if progress.ended_by else progress.seconds >= (limit or 0)
        return self.settings if reached else replace(self.settings, seconds=None)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.record_file = self.path / "run.json"
        self.curve_file = self.path / "curve.csv"
        self.score_file = self.path / "score.json"
        self.checkpoint_file = self.path / "checkpoint.safetensors"
        self.tensorboard = self.path / "tensorboard"

    @classmethod
    def find(cls, name_or_folder: str | Path) -> "RunFolder":
        """A run folder by its path, or the one that ships with a baseline of that name."""
        folder, shipped = cls(name_or_folder), shipped_runs()
        if folder.record_file.is_file():
            return folder
        if name_or_folder in shipped:
            return cls(shipped[str(name_or_folder)])
        raise InvalidInput(
            f"{name_or_folder} is neither a run folder (no run.json) nor a trained baseline: {', '.join(shipped)}"
        )

    @classmethod
    def unused(cls, stem: Path) -> "RunFolder":
        """`stem`, or else the first of `stem-2`, `stem-3`... that does not exist."""
        paths = (stem.with_name(stem.name + (f"-{number}" if number > 1 else "")) for number in count(1))
        return cls(next(path for path in paths if not path.exists()))

    @property
    def resume_command(self) -> str:
        return shlex.join(["gym-arcade", "train", "--resume", str(self.path)])

    def agent_file(self, which: Which) -> Path:
        return self.path / f"{checks.choice('which', which, ('best', 'last'))}.safetensors"

    def read(self) -> RunRecord:
        with reading(self.record_file):
            stored = json.loads(self.record_file.read_bytes())
            version = checks.whole("format", stored["format"])
        if version > FORMAT:
            raise InvalidInput(f"{self.path} has format {version}, and this release reads {FORMAT}; upgrade gym_arcade")
        with reading(self.record_file):
            return RunRecord(
                Settings.from_json(stored["settings"]),
                checks.whole("seed", stored["seed"], 0, MAX_RUN_SEED),
                spaces_from_json(stored["spaces"]),
                dict(stored["versions"]),
                Progress(**stored["progress"]),
                version,
            )

    def write(self, record: RunRecord) -> None:
        stored: dict[str, Any] = {"format": FORMAT, "seed": record.seed, "settings": record.settings.to_json()}
        stored |= {"spaces": spaces_to_json(record.spaces), "versions": record.versions}
        write_json(self.record_file, stored | {"progress": vars(record.progress)})

    def curve(self) -> list[Point]:
        return read_curve(self.curve_file)

    def require_unused(self) -> None:
        """A run that was killed before it wrote its record has not used the folder."""
        remains = {self.path / LOCK, partial_of(self.record_file)}
        if self.path.exists() and (self.path.is_file() or {*self.path.iterdir()} - remains):
            cure = f", or go on with: {self.resume_command}" if self.record_file.exists() else ""
            raise InvalidInput(f"{self.path} is in use, and training overwrites nothing; choose another --out{cure}")

    @contextmanager
    def locked(self, patience: float = 0) -> Iterator[None]:
        """Keep other processes from training here, waiting that many seconds for one. A lock dies with its holder."""
        from filelock import FileLock, Timeout  # It imports asyncio, which would slow every command's start.

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / LOCK, timeout=patience):
                yield
        except Timeout:
            raise InvalidInput(f"another process is training in {self.path}; stop it first") from None

    def remove_leftovers(self) -> None:
        """Of a process that was killed in mid-write. The last kind is safetensors' own."""
        weights = self.checkpoint_file, self.agent_file("best"), self.agent_file("last")
        partials = map(partial_of, (self.record_file, self.curve_file, self.score_file, *weights))
        for leftover in (*partials, *self.path.glob(".tmp??????")):
            leftover.unlink(missing_ok=True)


def shipped_runs() -> dict[str, Path]:
    trained = Path(str(resources.files("gym_arcade.baselines"))) / "trained"
    return {record.parent.name: record.parent for record in sorted(trained.glob("*/run.json"))}


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
