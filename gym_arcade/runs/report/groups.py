"""Finding runs, and grouping those that differ only in their seed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import gymnasium

from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.registration import NAMESPACE, is_ours, qualified
from gym_arcade.runs.curve import Point, greedy_scores
from gym_arcade.runs.evaluation import Evaluation
from gym_arcade.runs.folder import RunFolder, RunRecord
from gym_arcade.runs.scoring import read_score
from gym_arcade.runs.settings import Settings

MAX_RUNS, MAX_GROUPS = 1000, 40
LONGEST_LABEL = 60


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    record: RunRecord
    curve: list[Point]
    score: Evaluation | None

    @classmethod
    def read(cls, folder: RunFolder) -> "Run":
        record = folder.read()
        # A run that has just begun writes its record before its curve.
        curve = folder.curve() if folder.curve_file.exists() or record.progress.finished else []
        return cls(folder, record, curve, read_score(folder))

    @property
    def best_evaluation(self) -> float | None:
        return max(greedy_scores(self.curve), default=None)

    @property
    def state(self) -> str:
        """Format 1 does not say what ended a run, but a time limit shows."""
        progress, timed_out = self.record.progress, self.record.effective_settings.seconds is not None
        ending = progress.ended_by or "seconds" * timed_out
        return "unfinished" if not progress.finished else f"ended by {ending}" if ending else "finished"

    @property
    def section(self) -> str:
        """What its scores measure. Only those of one section share an axis or a mean."""
        settings = self.record.settings
        game = settings.env_kwargs.get("game") or settings.env_kwargs.get("file_name") or ""
        parts = [qualified(settings.env).removeprefix(f"{NAMESPACE}/"), PureWindowsPath(str(game)).name]
        if settings.score_key:
            parts.append(f"scored by info[{settings.score_key!r}]")
        elif self.record.format == 1 and ("game" in settings.env_kwargs or not is_ours(settings.env)):
            parts.append("scored by any info['score'], or else the return")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Group:
    label: str
    settings: Settings
    runs: list[Run]

    @property
    def unit(self) -> str:
        """Of its scores. Only our own ids are asked, since another may run code."""
        with suppress(ArcadeError):
            if is_ours(self.settings.env) and "game" not in self.settings.env_kwargs:
                return replace(self.settings, env_kwargs={}).traits().score_unit
        return next((run.score.score_unit for run in self.runs if run.score), "score")

    @property
    def solved_score(self) -> float | None:
        """Only the registry is asked: a stored id may name a module, which must not be imported."""
        spec = gymnasium.registry.get(qualified(self.settings.env))
        return spec.reward_threshold if spec and not self.settings.score_key else None


def load_groups(paths: Iterable[str | Path]) -> list[Group]:
    folders = {folder.path.resolve(): folder for path in paths for folder in _find(path)}
    if not 0 < len(folders) <= MAX_RUNS:
        raise InvalidInput(f"a report takes from 1 to {MAX_RUNS:,} runs, not {len(folders):,}; name their folders")
    runs = [*map(Run.read, folders.values())]
    effective = {_key(run, run.record.effective_settings) for run in runs}
    groups: dict[str, Group] = {}
    for run in runs:
        # A time limit counts only if it ended some seed. Then the seeds that beat it belong with that one.
        stored = run.record.settings
        settings = stored if _key(run, stored) in effective else run.record.effective_settings
        groups.setdefault(_key(run, settings), Group("", settings, [])).runs.append(run)
    if len(groups) > MAX_GROUPS:
        raise InvalidInput(f"these runs have {len(groups)} different settings, and a report can show {MAX_GROUPS}")
    return _labelled([replace(group, runs=_one_of_each_seed(group.runs)) for group in groups.values()])


def differences(groups: list[Group]) -> dict[str, list[Any]]:
    """Each setting that differs, with its value in each group. A group that has no such setting gives `...`.

    Unlike kinds of agent have hardly a setting in common, so an agent's setting counts only between those that have it.
    """
    flats = [group.settings.compared() for group in groups]
    table = {name: [flat.get(name, ...) for flat in flats] for flat in flats for name in flat if name != "name"}
    return {
        name: values
        for name, values in table.items()
        if len({json.dumps(value, default=str) for value in values if value is not ... or name.startswith("env_")}) > 1
    }


def setting_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is ... else f"{value:,}" if type(value) is int else str(value)


def _find(path: str | Path) -> list[RunFolder]:
    """A run folder, the runs up to three levels inside a folder, or a baseline's shipped run."""
    if not RunFolder(path).record_file.is_file():
        records = [record for depth in (1, 2, 3) for record in Path(path).glob("*/" * depth + "run.json")]
        if records:
            return [RunFolder(record.parent) for record in sorted(records)]
    return [RunFolder.find(path)]


def _key(run: Run, settings: Settings) -> str:
    return json.dumps([run.section, settings.compared()], sort_keys=True)


def _one_of_each_seed(runs: list[Run]) -> list[Run]:
    """A copy or a repeat of a run is not another seed. The one that has got furthest stands for them."""

    def rank(run: Run) -> tuple:
        return bool(run.score), run.record.progress.steps, run.folder.agent_file("best").exists()

    return [*{run.record.seed: run for run in sorted(runs, key=rank)}.values()]


def _labelled(groups: list[Group]) -> list[Group]:
    """Groups that share a name are told apart by what differs between them or, if that is long, by number."""
    labelled = []
    for group in groups:
        name = group.settings.name
        namesakes = [other for other in groups if other.settings.name == name]
        place = namesakes.index(group)
        differing = differences(namesakes).items()
        mark = ", ".join(
            f"{key.rpartition('.')[2]}={setting_text(values[place]) or 'default'}" for key, values in differing
        )
        if len(namesakes) > 1:
            name = f"{name[:LONGEST_LABEL]} ({mark if 0 < len(mark) <= LONGEST_LABEL else place + 1})"
        labelled.append(replace(group, label=" ".join(name.split())[: 2 * LONGEST_LABEL + 3]))
    return labelled
