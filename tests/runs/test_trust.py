"""The user's own scripts and runs open without ado. A stranger's run starts nothing."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder, Training, evaluate, load_agent
from gym_arcade.runs.trust import remember, vouched
from tests.runs.outside import MODULE
from tests.runs.small import small, stop_at

SCRIPT = """
from dataclasses import dataclass
from pathlib import Path

import gymnasium
from beside import LENGTH

from gym_arcade.agents.flappy.qtable import QTable
from gym_arcade.agents.settings import QTableSettings
from gym_arcade.cli.train import train_script
from gym_arcade.runs import Settings

Path("ran").touch()


@dataclass(frozen=True)
class MySettings(QTableSettings):
    learner = "mine:MyTable"
    patience: int = LENGTH


class MyTable(QTable):
    settings_type = MySettings


SETTINGS = Settings("mine", "FlappyBirdFeatures-v0", MySettings(), steps=1000, cap=3)
train_script(SETTINGS)
"""


@pytest.fixture(autouse=True)
def new_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / "mine"))


def test_the_users_own_run_opens_and_resumes_by_the_printed_command(monkeypatch):
    Training(small("ppo", env=f"{MODULE}:Plain-v0", cap=None), 1, "run").run(stop_at(100))
    main(shlex.split(RunFolder("run").resume_command)[1:])
    assert evaluate(load_agent(shutil.move("run", "moved")), 2).scores == [10, 10]

    monkeypatch.setenv("GYM_ARCADE_DATA", "another user's")
    for command in ("eval moved", "record moved --out a.gif", "train --resume moved --steps 700"):
        with pytest.raises(SystemExit, match=f"{MODULE}:Plain-v0.*--trust"):
            main(command.split())
    main(["eval", "moved", "--env", f"{MODULE}:Plain-v0"])  # Naming it serves once.
    with pytest.raises(SystemExit, match="--trust"):
        main(["eval", "moved"])
    main(["eval", "moved", "--trust"])
    main(["train", "--resume", "moved", "--steps", "700"])
    assert RunFolder("moved").read().progress.steps == 700


def test_trust_is_for_those_very_files_and_keywords(tmp_path, monkeypatch):
    mine = small("ppo", env="MLAgents-v0", env_kwargs={"file_name": "player"})
    remember(mine)
    assert vouched(mine) == mine
    with pytest.raises(InvalidInput, match="--trust"):
        vouched(mine.changed({"env_kwargs.additional_args": ["--erase"]}))
    (tmp_path / "download").mkdir()
    monkeypatch.chdir(tmp_path / "download")
    with pytest.raises(InvalidInput, match="--trust"):
        vouched(mine)


def test_a_module_of_the_same_name_elsewhere_is_not_trusted(tmp_path, monkeypatch):
    settings = small("ppo", env="namesake:Game-v0")
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "namesake.py").touch()
        monkeypatch.syspath_prepend(tmp_path / folder)
        with pytest.raises(InvalidInput, match="--trust"):
            vouched(settings)
        remember(settings)
        assert vouched(settings) == settings


def test_a_data_folder_that_cannot_be_written_costs_only_the_memory(tmp_path):
    (tmp_path / "mine").touch()
    main(["train", "flappy-ppo", "--env", f"{MODULE}:Plain-v0", "--steps", "32", "--out", "run"])
    assert Path("run/score.json").exists()
    assert evaluate(load_agent("run", trust=True), 1).scores == [10]


@pytest.mark.parametrize("start", ["-m gym_arcade train project/mine.py", "project/mine.py"])
def test_a_script_with_its_own_learner(start):
    def run(line, **variables):
        Path("ran").unlink(missing_ok=True)
        return subprocess.run(
            [sys.executable, *line.split()], capture_output=True, text=True, env=os.environ | variables
        )

    Path("project").mkdir()
    Path("project/mine.py").write_text(SCRIPT)
    Path("project/beside.py").write_text("LENGTH = 4")
    trained = run(f"{start} --agent.patience 5 --out run --eval-episodes 2")
    assert trained.stdout.count("trained for") == 1, trained.stderr
    assert (
        RunFolder("run").read().settings.flat().items()
        >= {"agent.kind": "mine:MySettings", "agent.patience": 5}.items()
    )
    assert run("-m gym_arcade eval run --episodes 2").stdout.splitlines() == trained.stdout.splitlines()[-1:]
    refused = run("-m gym_arcade eval run --env FlappyBirdFeatures-v0", GYM_ARCADE_DATA="a stranger's")
    assert "--trust" in refused.stderr and not Path("ran").exists()


def test_a_run_that_takes_nothing_from_its_script_does_not_name_it():
    Path("plain_table.py").write_text("from gym_arcade.baselines.flappy_qtable import SETTINGS")
    main(["train", "plain_table.py", "--steps", "1000", "--eval-episodes", "0", "--out", "run"])
    assert RunFolder("run").read().settings.script is None


def test_a_run_on_the_users_own_game_opens_from_any_folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "integrations/BossArena-GbAdvance", "Mine-GbAdvance")
    keywords = "game=Mine-GbAdvance screen_size=40,40 max_frames=20"
    start = f"train flappy-ppo --env RetroGame-v0 --env-kwargs {keywords} --steps 8 --selection.games 1 --out run"
    main([*start.split(), "--agent.n-envs", "1", "--agent.n-steps", "1024", "--eval-episodes", "1"])
    monkeypatch.chdir(tmp_path.parent)
    main(["train", "--resume", str(tmp_path / "run"), "--steps", "16", "--eval-episodes", "1"])
    assert RunFolder(tmp_path / "run").read().progress.steps == 16


def test_a_module_in_the_working_directory_is_found_once_it_is_named_or_trusted(tmp_path):
    def run(line, **variables):
        command = [sys.executable, "-I", "-m", "gym_arcade", *line.split()]  # As for a command, without that directory.
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)

    Path("nearby.py").write_text(
        "import gymnasium, pathlib; pathlib.Path('ran').touch()\n"
        "gymnasium.register('Near-v0', lambda: gymnasium.make('gym_arcade:FlappyBirdFeatures-v0'))"
    )
    assert "mean score" in run("eval flappy-evolve --env nearby:Near-v0 --episodes 2 --cap 2").stdout
    folder = RunFolder(shutil.copytree(RunFolder.find("flappy-evolve").path, "run"))
    folder.write(replace(folder.read(), settings=replace(folder.read().settings, env="nearby:Near-v0")))
    Path("ran").unlink()
    assert "--trust" in run("eval run").stderr and not Path("ran").exists()
    assert "mean score" in run("eval run --trust --episodes 2 --cap 2").stdout
    assert "mean score" in run("eval run --episodes 2 --cap 2").stdout
