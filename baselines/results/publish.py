"""Publish one baseline's finished runs: `python baselines/results/publish.py runs/flappy-ppo-seed*`.

Each run's settings, curve and score go to results/NAME/seedN. The agent with the median score goes to trained/NAME.
"""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

import tyro

from gym_arcade.runs import RunFolder

BASELINES = Path(__file__).parents[1]


def publish(runs: list[Path], /, ship: bool = True) -> None:
    folders = sorted(map(RunFolder, runs), key=lambda folder: json.loads(folder.score_file.read_bytes())["mean"])
    (name,) = {folder.read().settings.name for folder in folders}
    shutil.rmtree(BASELINES / "results" / name, ignore_errors=True)
    for folder in folders:
        copy(results_of(folder), BASELINES / "results" / name / f"seed{folder.read().seed}")
    if ship:
        median = folders[(len(folders) - 1) // 2]
        copy([*results_of(median), median.agent_file("best")], BASELINES / "trained" / name)


def results_of(folder: RunFolder) -> list[Path]:
    return [folder.record_file, folder.curve_file, folder.score_file]


def copy(files: Iterable[Path], target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, target)


if __name__ == "__main__":
    tyro.cli(publish)
