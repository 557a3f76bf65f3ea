"""What a sweep decides before it starts a worker."""

import json
import socket
import sys
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.cli import main
from gym_arcade.cli.options import parse_grid
from gym_arcade.cli.scripts import baseline_script
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder
from gym_arcade.runs.sweep import Sweep
from gym_arcade.runs.sweep.worker import Job
from tests.runs.small import small, stop_at
from tests.ui.folders import FLAPPY, write_run


def test_the_grid_is_every_mix_on_every_seed(tmp_path):
    grid = parse_grid((("gamma=.9,0.99", "net-arch=[8],(8,4)"), ("env_kwargs.course=wide",)))
    trials = Sweep(small("dqn"), [1, 2], tmp_path, grid).trials
    found = {
        (t.seed, t.settings.agent.gamma, t.settings.agent.net_arch, t.settings.env_kwargs["course"]) for t in trials
    }
    assert found == {(s, g, n, "wide") for s in (1, 2) for g in (0.9, 0.99) for n in ((8,), (8, 4))}
    assert len(trials) == 8
    assert trials[-1].folder.path == tmp_path / "small-gamma=0.99-net_arch=8x4-course=wide-seed2"


def test_the_order_and_spelling_of_the_grid_do_not_move_a_trial(tmp_path):
    one = Sweep(small("dqn"), [1], tmp_path, {"gamma": [1, 0.5], "steps": [10]})
    other = Sweep(small("dqn"), [1], tmp_path, {"steps": [10], "agent.gamma": [0.5, 1.0]})
    assert {trial.folder.path for trial in one.trials} == {trial.folder.path for trial in other.trials}


def test_another_environment_drops_what_belongs_to_the_first(tmp_path):
    grid = {"env": ["FlappyBirdFeatures-v0", "Banana-v0"]}
    flappy, banana = Sweep(baseline_script("flappy-dqn").SETTINGS, [1], tmp_path, grid).trials
    assert flappy.settings.selection.target and not banana.settings.selection.target


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=12), min_size=1, max_size=4, unique=True))
def test_any_text_names_its_own_folder_inside_the_sweep(values):
    trials = Sweep(small("dqn"), [1], "/sweep", {"env_kwargs.course": values}).trials
    assert {trial.folder.path.resolve().parent for trial in trials} == {Path("/sweep").resolve()}
    assert len({trial.folder.path for trial in trials}) == len(values)


@pytest.mark.parametrize(
    ("name", "grid", "cores"),
    [
        ("flappy-qtable", {}, 1),
        ("flappy-ppo", {}, 1),
        ("flappy-ppo", {"threads": [3]}, 3),
        ("flappy-ppo", {"threads": [2], "env_kwargs.num_threads": [4]}, 4),
        ("arena-dqn", {"n_envs": [6]}, 6),
    ],
)
def test_a_trial_asks_for_the_cores_that_it_fills(name, grid, cores, tmp_path):
    assert Sweep(baseline_script(name).SETTINGS, [1], tmp_path, grid).trials[0].cores == cores


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--seeds 0", "--seeds must be"),
        ("--seeds 1000000000000", "from 1 to 1,000 trials"),
        ("--grid gama=1,2", "no setting 'gama'"),
        ("--grid gamma", "should be SETTING=A,B"),
        ("--grid gamma=0.9, 0.99", "no spaces"),
        ("--grid gamma=", "gamma has no values"),
        ("--grid gamma=0.9,high", "gamma cannot be 'high'"),
        ("--grid gamma=0.9,0.90", "twice"),
        ("--grid gamma=0.9 --grid gamma=0.8", "twice"),
        ("--grid gamma=0.9 agent.gamma=0.8", "twice"),
        ("--grid net_arch=64,32", "[64,64]"),
        ("--grid seed=1,2", "--seeds"),
        ("--eval-episodes 1000000000", "--eval-episodes must be a whole number from 0 to 1,048,576"),
        ("--agent.n-envs 0", "n_envs cannot be 0"),
        ("--workers 0", "workers must be"),
        ("--gpus 2", "from 0 to 1"),
        ("--agent.device cuda", "--gpus 0.25"),
        ("--grid device=cpu,cuda:1", "--gpus 0.25"),
        ("--gpus 0.5", "finds no GPU"),
        ("--address local", "HOST:PORT"),
        ("--address head", "HOST:PORT"),
        ("--address ray://127.0.0.1:10001", "HOST:PORT"),
        ("--out s3://bucket/sweep", "mounted"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    with pytest.raises(SystemExit) as stop:
        main(["sweep", "flappy-dqn", *options.split()])
    assert cause in stop.value.code and "\n" not in stop.value.code
    assert not list(tmp_path.iterdir())


def test_a_cluster_that_is_not_there_is_refused_at_once(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(SystemExit, match="no Ray answers"):
            main(["sweep", "flappy-dqn", "--out", str(tmp_path), "--address", f"127.0.0.1:{silent.getsockname()[1]}"])


def test_a_trial_takes_up_whatever_its_folder_lacks(tmp_path):
    (trial,) = Sweep(small("dqn"), [1], tmp_path, eval_episodes=2).trials
    trial.finish(stop_at(300))
    assert not trial.trained and not trial.folder.score_file.exists()
    trial.finish(lambda training: None)
    assert trial.done and trial.folder.read().progress.leg == 1
    score = trial.folder.score_file.read_bytes()
    trial.folder.score_file.unlink()
    trial.finish(lambda training: pytest.fail("it trained again"))
    assert trial.folder.score_file.read_bytes() == score and json.loads(score)["episodes"] == 2


def test_other_settings_never_mix_with_an_earlier_sweep(tmp_path):
    earlier = Sweep(small("qtable", env_kwargs={"course": "wide"}), [1], tmp_path, eval_episodes=0)
    earlier.trials[0].finish(lambda training: None)
    (tmp_path / ".tmp123456").write_text("the user's")
    earlier.run()
    assert (tmp_path / ".tmp123456").exists()
    with pytest.raises(InvalidInput, match=r"another cap, env_kwargs\.course;"):
        Sweep(small("qtable", cap=6), [1], tmp_path).run()
    with pytest.raises(InvalidInput, match="is a run folder"):
        Sweep(small("qtable"), [1], earlier.trials[0].folder.path).run()


@pytest.mark.parametrize(
    ("stored", "wanted", "same"),
    [
        (60, None, True),
        (60, 60, True),
        (None, 60, True),
        (60, 90, True),
        (2, 2, True),
        (2, None, False),
        (2, 60, False),
        (None, 1, False),
    ],
)
def test_only_a_time_limit_that_ends_a_trial_tells_it_from_another(tmp_path, stored, wanted, same):
    """The stored trial took two seconds and, as in release 0.2.0, does not say what ended it."""
    write_run(tmp_path / "pilot-seed1", replace(FLAPPY, seconds=stored), scores=[1])
    with nullcontext() if same else pytest.raises(InvalidInput, match="another seconds"):
        Sweep(replace(FLAPPY, seconds=wanted), [1], tmp_path).run()


@pytest.mark.parametrize("stale", [False, True])
def test_a_node_that_cannot_see_the_sweep_writes_nothing(tmp_path, stale):
    """It may have a folder of its own at that path, even one that an old sweep left."""
    out = tmp_path / "not mounted"
    if stale:
        with RunFolder(out).locked():
            pass
    before = [*tmp_path.rglob("*")]
    assert "cannot see" in Job(Sweep(small("qtable"), [1], out).trials[0]).run(None)
    assert [*tmp_path.rglob("*")] == before


@pytest.mark.parametrize("elsewhere", ["local", "ray://127.0.0.1:10001"])
def test_auto_never_starts_a_ray(tmp_path, monkeypatch, elsewhere):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_ADDRESS", elsewhere)
    with pytest.raises(InvalidInput, match="HOST:PORT"):
        Sweep(small("qtable"), [1], tmp_path).run("auto")


def test_a_game_that_cannot_be_sent_to_workers_is_refused_before_any_starts(tmp_path, monkeypatch):
    lock = threading.Lock()
    monkeypatch.setitem(
        gymnasium.registry, "Held-v0", EnvSpec("Held-v0", lambda: lock and gymnasium.make("CartPole-v1"))
    )
    with pytest.raises(InvalidInput, match="put it in a module"):
        Sweep(small("ppo"), [1], tmp_path, {"env": ["CartPole-v1", "Held-v0"]}).run()
    assert not [*tmp_path.glob("*/run.json")]
