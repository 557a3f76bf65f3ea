"""A run that is killed at any moment goes on, with nothing to clean up by hand."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder, Selection, Training, checkpoint
from gym_arcade.runs.files import read_arrays
from tests.runs.small import small

FILES = {"run.json", "curve.csv", "score.json", "tensorboard"}
FILES |= {f"{name}.safetensors" for name in ("best", "last", "checkpoint")}
QUICK = "--cap 10 --selection.games 2 --selection.cap 10 --selection.every 500000 --eval-episodes 2"
EAGER = "import gym_arcade.runs.checkpoint as c; c.SECONDS = c.PATIENCE = 0; "


def assert_whole(path):
    folder = RunFolder(path)
    curve, progress = folder.curve(), folder.read().progress
    steps = [point.steps for point in curve]
    assert progress.finished and steps == sorted({*steps}) and steps[-1] == progress.steps
    assert [*map(list, curve)] == read_arrays(folder.checkpoint_file)[1]["curve"]
    assert {file.name for file in path.iterdir()} - {".lock"} == FILES
    events = EventAccumulator(str(folder.tensorboard)).Reload().Scalars("seconds")
    assert sorted({event.step for event in events}) == steps


def trials(path):
    return [(point.steps, point.greedy_score) for point in RunFolder(path).curve() if point.greedy_score is not None]


def go_on(path, start):
    """What a user would type."""
    if (path / "run.json").exists():
        RunFolder(path).read()
        return ["train", "--resume", str(path), "--eval-episodes", "2"]
    return [*start.split(), "--out", str(path)]


def test_a_kill_on_either_side_of_any_write_ends_as_an_unbroken_run(tmp_path, monkeypatch):
    start, whole, moments = f"train flappy-qtable --steps 600000 {QUICK}", tmp_path / "whole", []

    def keep_moment():
        moments.append(shutil.copytree(whole, tmp_path / str(len(moments))))

    def replace(source, target, real=os.replace):
        keep_moment()
        real(source, target)
        keep_moment()

    monkeypatch.setattr(checkpoint, "SECONDS", 0)
    monkeypatch.setattr(checkpoint, "PATIENCE", 0)
    with monkeypatch.context() as patch:
        patch.setattr(type(whole), "replace", replace)
        main(go_on(whole, start))
    assert len(moments) > 20
    for path in moments[:-1]:
        main(go_on(path, start))
        assert_whole(path)
        assert trials(path) == trials(whole)
        assert (path / "score.json").read_text() == (whole / "score.json").read_text()


def test_real_kills(tmp_path):
    start, path, rng = f"train flappy-qtable --steps 20000000 {QUICK}", tmp_path / "run", random.Random(0)
    for sign in ("", ".checkpoint.partial.safetensors", ".best.partial.safetensors"):
        command = [sys.executable, "-c", EAGER + "from gym_arcade.cli import main; main()", *go_on(path, start)]
        with subprocess.Popen(command) as process:
            while not (path / sign).exists() and process.poll() is None:
                time.sleep(0.0005)
            time.sleep(rng.uniform(0, 0.002))
            process.kill()
    if not (path / "score.json").exists():
        main(go_on(path, start))
    assert_whole(path)
    assert json.loads((path / "run.json").read_text())["progress"]["leg"] >= 1


def test_a_best_agent_from_after_the_checkpoint_is_kept_but_does_not_end_the_run(tmp_path, monkeypatch):
    settings = small("qtable", selection=Selection(1_000_000, 2, target=0.0))
    with monkeypatch.context() as patch, suppress(ZeroDivisionError):
        patch.setattr(checkpoint.Checkpoints, "write", lambda *args, **keywords: 1 / 0)
        Training(settings, 1, tmp_path).run()
    assert read_arrays(tmp_path / "best.safetensors")[1]["greedy_score"] >= 0
    assert Training.resume(tmp_path).run().steps >= 1_000_000


def test_a_long_curve_is_not_started_over_for_want_of_its_checkpoint(tmp_path):
    shutil.copytree(RunFolder.find("flappy-qtable").path, tmp_path / "run")
    (tmp_path / "run/run.json").write_text((tmp_path / "run/run.json").read_text().replace("true", "false"))
    with (tmp_path / "run/curve.csv").open("a") as curve:
        curve.write("900000000,600.0,1,1.0,\n")
    with pytest.raises(InvalidInput, match=r"checkpoint\.safetensors is missing"):
        Training.resume(tmp_path / "run").run()
