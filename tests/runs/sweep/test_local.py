"""Sweeps on this machine's own workers."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import loky
import numpy as np
import pytest

from gym_arcade.agents.settings import QTableSettings
from gym_arcade.cli import main
from gym_arcade.runs import RunFolder, Training
from gym_arcade.runs.files import read_arrays
from gym_arcade.runs.sweep import Sweep, local
from tests.runs.small import small
from tests.runs.sweep.commands import ENDLESS, saved_curve, sweeping, trials_of, wait_for
from tests.runs.sweep.games import ODD
from tests.unity.stand_ins import API4_PLAYER, Build

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")

UNGUARDED = """
import sys
import gymnasium
from gym_arcade.agents.settings import EvolutionSettings, PPOSettings
from gym_arcade.runs import Settings
from gym_arcade.runs.sweep import Sweep

class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward

sys.modules["ray"] = None
print("started")
gymnasium.register("Inner-v0", lambda: Doubled(gymnasium.make("CartPole-v1", max_episode_steps=5)))
gymnasium.register("Mine-v0", lambda: Doubled(gymnasium.make("Inner-v0")))
sweep = Sweep(Settings("mine", "Mine-v0", PPOSettings(n_envs=2, batch_size=64), 64), [1], "out", eval_episodes=2)
sweep.run()
assert sweep.trials[0].done, sweep.faults
"""
OWN_SCRIPT = """
from dataclasses import dataclass
import gymnasium
from gym_arcade.agents.settings import PPOSettings
from gym_arcade.agents.sb3.algorithms import PPOLearner
from gym_arcade.runs import Selection, Settings

class Tagged(PPOLearner):
    @classmethod
    def for_training(cls, settings, task):
        open(f"taught-{settings.gamma}", "w").close()
        return super().for_training(settings, task)

@dataclass(frozen=True)
class TaggedSettings(PPOSettings):
    learner = Tagged

gymnasium.register("Mine-v0", lambda **more: gymnasium.Wrapper(gymnasium.make("FlappyBirdFeatures-v0", **more)))
SETTINGS = Settings("own", "Mine-v0", TaggedSettings(n_envs=2, batch_size=64), 64, selection=Selection(games=2))
"""


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def living(sweep):
    """The processes of its session."""
    listed = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        listed += [int(stat.parent.name)] * (int(session) == sweep.pid and state != "Z")
    return listed


def test_a_trial_trains_what_train_would_even_after_others(tmp_path):
    sweep = Sweep(small("dqn"), [1, 2], tmp_path / "out", {"gamma": [0.9, 0.99]}, eval_episodes=2)
    sweep.run(workers=1)
    assert [trial.done for trial in sweep.trials] == [True] * 4 and sweep.describe()[0] == 1
    last = sweep.trials[-1]
    Training(last.settings, 2, tmp_path / "alone").run()
    swept, alone = (read_arrays(one.agent_file("last"))[0] for one in (last.folder, RunFolder(tmp_path / "alone")))
    assert alone and all(np.array_equal(swept[name], alone[name]) for name in alone)


def test_a_script_needs_no_main_guard_nor_ray_and_may_register_its_own_game(tmp_path):
    (tmp_path / "mine.py").write_text(UNGUARDED)
    assert subprocess.check_output([sys.executable, "mine.py"], cwd=tmp_path, text=True) == "started\n"
    assert '"mean": 20.0' in (tmp_path / "out" / "mine-seed1" / "score.json").read_text()


def test_the_command_takes_a_script_with_its_own_game_and_learner(tmp_path):
    (tmp_path / "my_own.py").write_text(OWN_SCRIPT)
    with sweeping(tmp_path / "my_own.py", "--seeds", 1, "--grid", "gamma=0.5,0.9", "--json", cwd=tmp_path) as sweep:
        assert [(trial["done"], trial["score_unit"]) for trial in trials_of(sweep)] == [(True, "pipes")] * 2
    assert {path.name for path in tmp_path.glob("taught-*")} == {"taught-0.5", "taught-0.9"}


def test_a_worker_starts_emulators(tmp_path, capsys):
    pytest.importorskip("stable_retro")
    options = "--seeds 1 --steps 20 --agent.n-envs 2 --agent.buffer-size 500 --cap 5 --selection.games 1"
    main(["sweep", "arena-dqn", *options.split(), "--eval-episodes", "1", "--out", str(tmp_path)])
    assert "Mean score" in capsys.readouterr().out and (tmp_path / "arena-dqn-seed1" / "score.json").exists()


@on_linux
def test_a_worker_starts_players_and_kill_9_ends_them(tmp_path):
    pytest.importorskip("grpc")
    build, out = Build(tmp_path, API4_PLAYER), tmp_path / "out"
    options = ["--env", "BananaUnity-v0", "--env-kwargs", f"file_name={build.path}", "--agent.n-envs", 1]
    with sweeping("banana-dqn", *options, "--seeds", 1, "--out", out) as sweep:
        wait_for((out / "banana-dqn-seed1" / "run.json").exists, sweep)
        assert build.survivors()
        sweep.kill()
        wait_for(lambda: not living(sweep))
        assert not build.survivors(60)


def test_a_notebooks_interrupt_saves_and_the_same_sweep_goes_on(tmp_path, monkeypatch):
    sweep = Sweep(small("qtable", agent=QTableSettings(100, 100), steps=10**14, seconds=2), [1], tmp_path, None, 1)
    (trial,) = sweep.trials

    def interrupted(*args):
        monkeypatch.undo()
        wait_for(trial.folder.record_file.exists)
        assert sweep.describe()[1] == "0 of 1 trials over, 1 under way"
        raise KeyboardInterrupt

    monkeypatch.setattr("gym_arcade.runs.sweep.sweep.wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sweep.run()
    assert trial.folder.checkpoint_file.exists() and not trial.trained
    sweep.run()
    assert trial.done and trial.folder.read().progress.leg == 1


def test_deaths_and_faults_cost_only_their_own_trial(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("gym_arcade.runs.sweep.sweep.MAX_DEATHS", 1)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    settings = small("ppo", env=ODD, env_kwargs={"notes": str(tmp_path)}, steps=64)
    sweep = Sweep(settings, [1], tmp_path / "out", eval_episodes=1)
    sweep.trials = [
        Sweep(settings, [1], sweep.out, {f"env_kwargs.{name}": [value]}, 1).trials[0]
        for name, value in [("deaths", 1), ("deaths", 2), ("habit", "exit"), ("habit", "spawn")]
    ]
    sweep.run()
    assert [trial.done for trial in sweep.trials] == [True, False, False, True]
    died, exited = (sweep.faults[trial.folder.path] for trial in sweep.trials[1:3])
    assert "its worker died 2 times" in died and "the game gave up" in exited
    assert len((tmp_path / "exit-0").read_text().splitlines()) == 1  # A fault is not retried.
    assert {line.split()[1] for line in (tmp_path / "spawn-0").read_text().splitlines()} == {"-1"}
    assert "chatty" not in capfd.readouterr().out


def test_a_faulty_trial_is_named_and_spares_the_others(tmp_path):
    options = ["--seconds", 0.1, "--seeds", 1, "--grid", "env_kwargs.course=rash,rush", "--out", tmp_path]
    with sweeping(*ENDLESS, *options) as sweep:
        faulty, sound = trials_of(sweep, 1)
    assert not faulty["done"] and "course must be" in faulty["error"]
    assert (sound["done"], sound["ended_by"], sound["error"]) == (True, "seconds", None)


@on_linux
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, 9])
def test_an_interrupted_sweep_saves_and_goes_on_without_redoing_finished_trials(how, tmp_path):
    options = [*ENDLESS, "--seeds", 1, "--grid", "seconds=0.1,3", "--workers", 1, "--out", tmp_path]
    quick, slow = (RunFolder(tmp_path / f"flappy-qtable-seconds={seconds}-seed1") for seconds in (0.1, 3))
    with sweeping(*options) as sweep:
        wait_for(slow.record_file.exists, sweep)
        (os.kill if how == 9 else os.killpg)(sweep.pid, how)  # A terminal, or systemd, signals the workers too.
        complaint = sweep.communicate(timeout=60)[1]
        assert how == 9 or (sweep.returncode == 130 and "1 of 2 trials left" in complaint)
        assert "Traceback" not in complaint
        wait_for(lambda: not living(sweep))
    assert not slow.read().progress.finished
    finished, saved = files_of(quick.path), saved_curve(slow)

    with sweeping(*options) as sweep:
        assert [trial["done"] for trial in trials_of(sweep)] == [True, True]
    assert files_of(quick.path) == finished
    assert slow.read().progress.leg == 1
    assert slow.curve()[: len(saved)] == saved


@on_linux
def test_a_sweep_outlives_its_terminal(tmp_path):
    ours, theirs = os.openpty()
    options = [*ENDLESS, "--seeds", 2, "--seconds", 1, "--workers", 1, "--out", tmp_path]
    with sweeping(*options, stdout=theirs, stderr=theirs) as sweep:
        os.close(theirs)
        wait_for((tmp_path / "flappy-qtable-seed1" / "run.json").exists, sweep)
        os.close(ours)
        os.killpg(sweep.pid, signal.SIGHUP)
        sweep.wait(300)
    assert len([*tmp_path.glob("*/score.json")]) == 2


class IdleWorker:
    """Stands in for a process. Its job ends when the test says so."""

    def submit(self, function, gpu):
        future = Future()
        future.gpu = gpu
        return future


def job(cores):
    return SimpleNamespace(cores=cores, run=None)


@pytest.fixture
def machine(monkeypatch):
    """Sixteen cores and three GPUs, none of them real."""
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "device_count", lambda: 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-ab,7")
    monkeypatch.setattr(loky, "cpu_count", lambda: 16)
    monkeypatch.setattr(local, "_new_worker", IdleWorker)


@pytest.mark.parametrize(("share", "each"), [(1, 1), (0.6, 1), (0.5, 2), (0.3, 3), (0.2, 5)])
def test_gpus_are_filled_evenly_and_never_beyond_their_shares(machine, share, each):
    pool = local.LocalPool(share)
    started = [*iter(lambda: pool.start(job(1)), None)]
    assert [future.gpu for future in started] == ["4", "GPU-ab", "7"] * each
    started[1].set_result(None)
    assert pool.start(job(1)).gpu == "GPU-ab" and pool.start(job(1)) is None


def test_cores_are_reserved_and_too_large_a_trial_runs_alone(machine):
    pool, running, draw = local.LocalPool(0), {}, random.Random(0)
    for _ in range(300):
        cores = draw.choice([1, 1, 2, 5, 20])
        while not (future := pool.start(job(cores))):
            assert running and sum(running.values()) + cores > 16
            (ended := draw.choice([*running])).set_result(None)
            del running[ended]
        running[future] = cores
        assert future.gpu == "-1" and (sum(running.values()) <= 16 or len(running) == 1)
