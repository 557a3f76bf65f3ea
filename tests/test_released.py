"""What release 0.2.0 wrote and showed still works. test_docs.py runs its examples."""

import shutil
from pathlib import Path

from gym_arcade.cli import main
from gym_arcade.runs import RunFolder, evaluate, load_agent
from gym_arcade.runs.scoring import read_score

RELEASED = Path(__file__).with_name("released")


def test_a_finished_run_scores_as_it_did_and_trains_further(tmp_path):
    folder = RunFolder(shutil.copytree(RELEASED / "finished-run", tmp_path / "run"))
    curve = folder.curve()
    assert evaluate(load_agent(folder.path), 10).scores == read_score(folder).scores
    main(["report", str(folder.path), "--out", str(tmp_path / "report.png")])
    main(["train", "--resume", str(folder.path), "--steps", "800", "--eval-episodes", "2"])
    assert folder.curve()[: len(curve)] == curve and folder.curve()[-1].steps == 800
    assert folder.read().progress.ended_by == "steps"


def test_a_copy_of_a_baseline_script_trains(tmp_path):
    script = str(RELEASED / "flappy_dqn.py")
    main(["train", script, "--steps", "256", "--selection.games", "2", "--eval-episodes", "2", "--out", str(tmp_path)])
    assert RunFolder(tmp_path).read().settings.seconds == 115
