"""What ends a run, and what a resume may change."""

from dataclasses import replace
from types import SimpleNamespace

import numba
import pytest

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder, Selection, Training, clock
from tests.runs.outside import MODULE, costs
from tests.runs.small import AGENTS, small, stop_at


@pytest.fixture
def simulated_time(monkeypatch):
    """Only the environment takes time: 100 seconds to make, and one for each step."""
    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: costs.now))
    monkeypatch.setattr(costs, "start", 100.0)
    monkeypatch.setattr(costs, "step", 1.0)


def plain(**changes):
    return small("ppo", **{"env": f"{MODULE}:Plain-v0", "steps": 10**6, "cap": None} | changes)


@pytest.mark.parametrize(
    ("settings", "ended_by"),
    [
        (small("ppo"), "steps"),
        (small("ppo", episodes=5, steps=10**6), "episodes"),
        (small("ppo", seconds=0), "seconds"),
        (small("ppo", selection=Selection(64, 2, target=0)), "target"),
        (small("evolution", agent=replace(AGENTS["evolution"][0], generations=1)), "learner"),
    ],
)
def test_a_run_stores_what_ended_it(settings, ended_by, tmp_path):
    assert Training(settings, 1, tmp_path).run().ended_by == RunFolder(tmp_path).read().progress.ended_by == ended_by


def test_the_command_prints_it(tmp_path, capsys):
    main(["train", "flappy-qtable", "--seconds", "0", "--eval-episodes", "0", "--out", str(tmp_path)])
    assert "until its time limit" in capsys.readouterr().out


def test_start_up_is_not_counted_and_the_last_agent_is_evaluated_in_time(simulated_time, tmp_path):
    training = Training(plain(seconds=400, selection=Selection(100, 2)), 1, tmp_path)
    progress = training.run()
    evaluations = [point.steps for point in training.curve if point.greedy_score is not None]
    assert progress.seconds == progress.steps + 20 * len(evaluations) and 350 < progress.seconds <= 400
    assert (progress.ended_by, evaluations[-1]) == ("seconds", progress.steps)


@pytest.mark.parametrize("steps", [100, 10**6])
def test_the_time_limit_cuts_an_evaluation_short(steps, simulated_time, tmp_path):
    settings = plain(steps=steps, seconds=200, selection=Selection(100, 2), env_kwargs={"length": 5000})
    progress = Training(settings, 1, tmp_path).run()
    assert (progress.steps, progress.ended_by) == (100, "seconds") and progress.seconds <= 202
    assert (tmp_path / "best.safetensors").exists()


def test_compiling_is_not_counted(simulated_time):
    @numba.extending.overload(slow := lambda: None)
    def compile_slowly():
        costs.now += 50
        return lambda: None

    with (timer := clock.Clock()).running():
        costs.now += 1
        numba.njit(lambda: slow())()
        costs.now += 2
    assert timer.seconds == 3


@pytest.mark.parametrize(
    "change",
    [{"agent.gamma": 0.5}, {"env_kwargs.course": "rush"}, {"env": "FlappyBird-v0"}, {"cap": 6}, {"score_key": "x"}],
)
def test_a_resume_refuses_another_run(change, tmp_path):
    Training(small("dqn"), 1, tmp_path).run(stop_at(100))
    before = (tmp_path / "run.json").read_bytes()
    with pytest.raises(InvalidInput, match=f"cannot change {min(change)};"):
        Training.resume(tmp_path, small("dqn").changed(change)).run()
    assert (tmp_path / "run.json").read_bytes() == before


def test_a_resume_takes_new_limits_and_another_device(tmp_path):
    Training(small("dqn"), 1, tmp_path).run(stop_at(100))
    change = {"steps": 200, "episodes": 10**6, "agent.device": "cpu", "env": "gym_arcade/FlappyBirdFeatures-v0"}
    assert Training.resume(tmp_path, small("dqn").changed(change)).run().steps == 200
    assert RunFolder(tmp_path).read().settings.agent.exploration_probabilities == (0.92, 0.08)


def test_a_game_may_move_but_not_become_another(tmp_path):
    Training(small("qtable"), 1, tmp_path).run(stop_at(1))
    folder, games = RunFolder(tmp_path), [small("qtable", env_kwargs={"game": game}) for game in ("a/X", "b/X", "a/Y")]
    folder.write(replace(folder.read(), settings=games[0]))
    assert Training.resume(tmp_path, games[1]).settings == games[1]
    with pytest.raises(InvalidInput, match=r"cannot change env_kwargs\.game"):
        Training.resume(tmp_path, games[2])
