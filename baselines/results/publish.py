"""Publish one baseline's finished runs: `python baselines/results/publish.py runs/flappy-ppo-sweep/*`.

Each run's settings, curve and score go to results/NAME/seedN. The agent with the median score goes to trained/NAME.
"""

import re
import shutil
import tempfile
from pathlib import Path

import tyro

from gym_arcade.cli import one_line_errors
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder
from gym_arcade.runs.files import read_arrays
from gym_arcade.runs.scoring import read_score

BASELINES = Path(__file__).parents[1]


def publish(runs: list[Path], /, ship: bool = True) -> None:
    """Replace a baseline's published results with these runs, and with `ship` its trained agent too."""
    folders = sorted(map(RunFolder, runs), key=final_score)
    name, seeds = baseline_of(folders), [folder.read().seed for folder in folders]
    if len({*seeds}) < len(seeds):
        raise InvalidInput(f"seed {max(seeds, key=seeds.count)} is given twice; name one run of each seed")
    results = BASELINES / "results" / name
    if agents := [*results.rglob("*.safetensors")]:
        raise InvalidInput(f"publishing would delete {agents[0]}; move that run out of {results} first")
    contents = {results: {f"seed{seed}": results_of(folder) for seed, folder in zip(seeds, folders, strict=True)}}
    if ship:
        median = folders[(len(folders) - 1) // 2]
        if not median.agent_file("best").exists():
            raise InvalidInput(f"{median.path} has no agent to ship; name the whole runs, or pass --no-ship")
        read_arrays(median.agent_file("best"))  # A damaged agent must not replace a sound one.
        contents[BASELINES / "trained" / name] = {".": [*results_of(median), median.agent_file("best")]}
    replace_folders(contents)


def final_score(folder: RunFolder) -> float:
    """Of a run that is fit to publish."""
    record, score = folder.read(), read_score(folder)
    if not record.progress.finished or score is None:
        raise InvalidInput(f"{folder.path} is unfinished or unscored; go on with: {folder.resume_command}")
    if record.effective_settings.seconds is not None:
        raise InvalidInput(f"a time limit ended {folder.path}, so its score is this machine's; train without --seconds")
    folder.curve()  # raises if it is damaged
    return score.mean


def baseline_of(folders: list[RunFolder]) -> str:
    settings = [folder.read().effective_settings for folder in folders]
    if not settings or any(other.name != settings[0].name or other.differences(settings[0]) for other in settings):
        raise InvalidInput("name one or more runs that differ only in their seed")
    if not re.fullmatch(r"\w+(-\w+)+", name := settings[0].name):  # so never a path, nor results/ablation
        raise InvalidInput(f"{name!r} is not a baseline's name, such as flappy-ppo")
    return name


def results_of(folder: RunFolder) -> list[Path]:
    return [folder.record_file, folder.curve_file, folder.score_file]


def replace_folders(contents: dict[Path, dict[str, list[Path]]]) -> None:
    """Give each folder these subfolders and files. All is copied before anything moves, and a failure moves it back."""
    # Not removed automatically: if even moving back fails, the old results are in here.
    staging, moved = Path(tempfile.mkdtemp(prefix=".publishing-", dir=BASELINES)), []
    try:
        for index, subfolders in enumerate(contents.values()):
            for name, files in subfolders.items():
                (target := staging / f"new{index}" / name).mkdir(parents=True)
                for file in files:
                    shutil.copy(file, target)
        for index, folder in enumerate(contents):
            for source, target in ((folder, staging / f"old{index}"), (staging / f"new{index}", folder)):
                if source.exists():
                    target.parent.mkdir(exist_ok=True)
                    moved.append((source.rename(target), source))
    except BaseException:
        for target, source in reversed(moved):
            target.rename(source)
        shutil.rmtree(staging)
        raise
    shutil.rmtree(staging)


if __name__ == "__main__":
    with one_line_errors():
        tyro.cli(publish)
