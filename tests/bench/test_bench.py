"""The benchmarks run and count rightly. Their figures are not tested."""

import gc
import json

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import TransformObservation

from gym_arcade.bench import figures, measure, scale, start_up
from gym_arcade.bench.soak import soak
from gym_arcade.cli import COMMANDS, main
from gym_arcade.unityagents import UnityEnvironment


def test_a_rate_counts_every_game_of_a_batch(monkeypatch):
    calls = []

    class Counted(gymnasium.vector.VectorWrapper):
        def step(self, actions):
            calls.append(None)
            return super().step(actions)

    monkeypatch.setattr(figures.time, "perf_counter", lambda: len(calls))  # each call takes a second
    cases = [
        figures.Case("two", lambda: Counted(gymnasium.make_vec("CartPole-v1", 2))),
        figures.Case("six", lambda: Counted(gymnasium.make_vec("CartPole-v1", 6)), "two"),
    ]
    assert list(figures.race(cases, 100)) == [("two", 2, "steps/s", "", None), ("six", 6, "steps/s", "two", 3)]


def test_the_command_reports_each_case(capsys):
    main(["bench", "banana", "--seconds", "0.01", "--json"])
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)}
    assert rows["Banana"]["ratio"] == rows["Banana"]["value"] / rows["CartPole-v1"]["value"]
    assert rows["Banana × 256, 2 threads"]["yardstick"] == "Banana × 256"


def test_the_courses_step_is_reported_in_microseconds(monkeypatch):
    steps, step = [], UnityEnvironment.step
    monkeypatch.setattr(UnityEnvironment, "step", lambda env, action: (steps.append(None), step(env, action))[1])
    monkeypatch.setattr(figures.time, "perf_counter", lambda: len(steps) * 7e-6)
    assert [figure.value for figure in measure("course", 0.005)] == pytest.approx([7, 7])


def test_the_soak_counts_observations_outside_the_space(monkeypatch):
    assert soak("Banana-v0", 4, 2000)[0] == 0
    real = gymnasium.make_vec

    def spoiled(*args, **keywords):
        return TransformObservation(real(*args, **keywords), lambda batch: batch * [[1], [np.nan], [1]])

    monkeypatch.setattr(gymnasium, "make_vec", spoiled)
    assert soak("Banana-v0", 3, 30)[0] == 10


def test_every_interface_and_command_is_timed(monkeypatch):
    monkeypatch.setattr(scale, "SIZES", (None, 1, 2))
    names = [figure.name for suite in ("scale", "wrappers", "sb3") for figure in measure(suite, 0.001)]
    assert len(set(names)) == len(names) == 5 * (3 + 3 + 3 + 2) + 2 * 2
    assert {line.split()[0] for line in start_up.COMMAND_LINES} == {"--help", *COMMANDS}


def test_snapshots_are_timed_beside_their_yardsticks():
    pytest.importorskip("stable_retro")
    gc.collect()  # an unclosed environment may hold this process's emulator
    rows = list(measure("snapshots", 0.001))
    assert [row.ratio for row in rows[1::2]] == [
        ours.value / other.value for other, ours in zip(rows[::2], rows[1::2], strict=True)
    ]
    assert len(rows) == 10


def test_rendering_draws_a_frame_for_each_step(monkeypatch):
    env, frames = figures.rendering(gymnasium.make, "CartPole-v1"), []
    monkeypatch.setattr(env, "render", lambda: frames.append(None))
    env.reset()
    assert [env.step(0)[1] for _ in range(3)] == [1] * len(frames)


@pytest.fixture
def dqn():
    torch = pytest.importorskip("torch")
    from gym_arcade.bench import dqn

    threads = torch.get_num_threads()
    yield dqn
    torch.set_num_threads(threads)


def test_the_updates_counted_are_those_made(dqn, monkeypatch):
    monkeypatch.setattr(dqn, "TRANSITIONS", 100)
    models = []

    def kept(*args, **keywords):
        models.append(dqn.stable_baselines3.DQN(*args, **keywords))
        return models[-1]

    assert dqn._updating(kept, 4)(3) == models[0]._n_updates == 24


@pytest.mark.parametrize("goal", [0, 1000])
def test_the_time_to_a_score_is_given_only_if_it_was_reached(dqn, monkeypatch, goal):
    for name, value in {"GOAL": goal, "FIRST_EVALUATION": 200, "WARM_UP_STEPS": 1, "STEPS": 256}.items():
        monkeypatch.setattr(dqn, name, value)
    monkeypatch.setattr(dqn, "SEEDS", [1, 2])
    assert [figure.value is None for figure in measure("learning", 1)] == [goal > dqn.CAP] * 6


def test_a_seed_that_missed_the_goal_counts_as_the_slowest(dqn):
    assert dqn._median([1.0, None, 3.0]) == 3.0
    assert dqn._median([1.0, None, None]) is None


@pytest.mark.parametrize("contender", ["_stock_model", "_our_model"])
def test_both_contenders_explore_with_rare_flaps(dqn, contender):
    actions = []
    getattr(dqn, contender)(1).learn(2048, lambda names, _: actions.extend(names["actions"]) or True)
    assert np.mean(actions) == pytest.approx(0.08, abs=0.02)


def test_the_ppo_steps_counted_are_those_trained_on(dqn, monkeypatch):
    from gym_arcade.bench import ppo

    size, models = ppo.Size("CartPole-v1", 2, 4, 1, 8, [4], "ReLU"), []
    learn = ppo._learning(lambda *args, **keywords: models.append(ppo.PPO(*args, **keywords)) or models[-1], size)
    assert learn(2) + learn(3) == models[0].num_timesteps == 8 * models[0]._n_updates == 40
    monkeypatch.setattr(ppo, "REFERENCE", size)
    monkeypatch.setattr(ppo, "OTHERS", {})
    stock, ours, *_ = measure("ppo", 0.001)
    assert ours.ratio == ours.value / stock.value
