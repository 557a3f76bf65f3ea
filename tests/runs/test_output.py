"""Nothing about the terminal, or about files that exist only to be read, stops a run or loses its score."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gym_arcade.cli import main
from gym_arcade.errors import ArcadeError
from gym_arcade.runs import RunFolder, Training, files, load_agent
from gym_arcade.runs.scoring import read_score
from tests.runs.outside import MODULE
from tests.runs.small import FORMAT_1, small

QUICK = ["flappy-qtable", "--steps", "1000000", "--cap", "5", "--eval-episodes", "3"]
TALKATIVE = ["flappy-ppo", "--env", f"{MODULE}:Talkative-v0", "--steps", "4000", "--eval-episodes", "3"]


def start(args, folder, **keywords):
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | keywords.pop("env", {})
    return subprocess.Popen([sys.executable, "-m", "gym_arcade", "train", *args, "--out", folder], env=env, **keywords)


def assert_scored(path):
    assert RunFolder(path).read().progress.finished and len(read_score(RunFolder(path)).scores) == 3


@pytest.mark.parametrize("name", ["curve.csv", "last.safetensors", "score.json", "run.json"])
def test_a_file_that_another_program_holds(name, tmp_path, monkeypatch, capsys, caplog):
    def replace(source, target, real=os.replace):
        if target.name == name and (name != "run.json" or target.exists()):
            raise PermissionError(13, "Access is denied")
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "replace", replace)
        main(["train", *QUICK, "--out", str(tmp_path)])
    assert "mean score" in capsys.readouterr().out and caplog.text.count(name) == 1
    if name in ("score.json", "run.json"):
        main(["train", "--resume", str(tmp_path), "--eval-episodes", "3"])
    assert_scored(tmp_path)


def test_a_tensorboard_that_cannot_be_imported(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", object())
    assert Training(small("qtable"), 1, tmp_path).run().finished and "Event" in caplog.text


def test_a_pipe_that_nobody_reads(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    start(TALKATIVE, tmp_path, stdout=writing, stderr=writing).wait()
    os.close(writing)
    assert_scored(tmp_path)


def test_a_console_that_cannot_show_the_folders_name(tmp_path):
    process = start(QUICK, tmp_path / "鳥", stdout=subprocess.PIPE, env={"PYTHONIOENCODING": "cp1252"})
    assert b"mean score" in process.communicate()[0] and process.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_a_terminal_that_closes(tmp_path):
    ours, theirs = os.openpty()
    process = start(TALKATIVE, tmp_path, stdout=theirs, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    while b"step 5" not in os.read(ours, 4096):
        time.sleep(0.01)
    os.close(ours)
    process.send_signal(signal.SIGHUP)
    process.wait()
    assert_scored(tmp_path)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_a_sound_file_is_not_called_damaged_for_want_of_memory(error, monkeypatch):
    def fail(*args):
        raise error

    monkeypatch.setattr(files, "safe_open", fail)
    with pytest.raises(ArcadeError, match="not enough free memory"):
        load_agent(FORMAT_1 / "dqn")


def test_nor_for_a_device_that_is_not_there():
    with pytest.raises(ArcadeError, match="cuda:9") as refusal:
        load_agent(FORMAT_1 / "dqn", device="cuda:9")
    assert "damaged" not in str(refusal.value)
