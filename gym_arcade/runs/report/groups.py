"""Finding runs, and grouping those that differ only in their seed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium

from gym_arcade.errors import InvalidInput
from gym_arcade.registration import NAMESPACE, qualified
from gym_arcade.runs.curve import Point, greedy_scores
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
    scores: list[float]
    """Of the unseen games played at the end, if they have been."""
    cap: int
    cap_unit: str

    @classmethod
    def read(cls, folder: RunFolder) -> "Run":
        record = folder.read()
        # A run that has just begun writes its record before its curve.
        curve = folder.curve() if folder.curve_file.exists() or record.progress.finished else []
        score = read_score(folder)
        return cls(folder, record, curve, *((score.scores, score.cap, score.cap_unit) if score else ([], 0, "")))

    @property
    def best_trial(self) -> float | None:
        return max(greedy_scores(self.curve), default=None)


@dataclass(frozen=True)
class Group:
    label: str
    runs: list[Run]

    @property
    def settings(self) -> Settings:
        return self.runs[0].record.settings

    @property
    def env(self) -> str:
        return qualified(self.settings.env).removeprefix(f"{NAMESPACE}/")

    @property
    def solved_score(self) -> float | None:
        """Only the registry is asked: a stored id may name a module, which must not be imported."""
        spec = gymnasium.registry.get(qualified(self.settings.env))
        return spec.reward_threshold if spec else None


def load_groups(paths: Iterable[str | Path]) -> list[Group]:
    folders = {folder.path.resolve(): folder for path in paths for folder in _find(path)}
    if not 0 < len(folders) <= MAX_RUNS:
        raise InvalidInput(f"a report takes from 1 to {MAX_RUNS:,} runs, not {len(folders):,}; name their folders")
    alike: dict[str, dict[Any, Run]] = {}
    for folder in folders.values():
        run = Run.read(folder)
        seeds = alike.setdefault(json.dumps(run.record.settings.flat(), sort_keys=True), {})
        # A copy of a run is not another seed. Of two copies, the one with the agent is kept.
        if (key := (run.record.seed, run.record.progress)) not in seeds or folder.agent_file("best").exists():
            seeds[key] = run
    if len(alike) > MAX_GROUPS:
        raise InvalidInput(f"these runs have {len(alike)} different settings, and a report can show {MAX_GROUPS}")
    return _labelled([Group("", [*seeds.values()]) for seeds in alike.values()])


def differences(groups: list[Group]) -> dict[str, list[Any]]:
    """Each setting that differs, with its value in each group. A group that has no such setting gives `...`.

    Unlike kinds of agent have hardly a setting in common, so an agent's setting counts only between those that have it.
    """
    flats = [group.settings.flat() for group in groups]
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
