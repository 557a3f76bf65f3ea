"""The benchmarks run and count rightly. Their figures are not tested."""

import json

import gymnasium
import numpy as np

from gym_arcade.bench import figures, measure, scale, start_up
from gym_arcade.bench.soak import soak
from gym_arcade.cli import COMMANDS, main
from gym_arcade.registration import BUILT_IN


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


def test_the_soak_counts_observations_outside_the_space(monkeypatch):
    assert soak("Banana-v0", 4, 2000)[0] == 0
    real = gymnasium.make_vec

    def spoiled(*args):
        return gymnasium.wrappers.vector.TransformObservation(real(*args), lambda batch: batch * [[1], [np.nan], [1]])

    monkeypatch.setattr(gymnasium, "make_vec", spoiled)
    assert soak("Banana-v0", 3, 30)[0] == 10


def test_every_interface_and_command_is_timed(monkeypatch):
    monkeypatch.setattr(scale, "SIZES", (1, 2))
    names = [figure.name for suite in ("scale", "wrappers", "sb3") for figure in measure(suite, 0.001)]
    assert len(set(names)) == len(names) == len(BUILT_IN) * (3 + 3 + 3 + 2) + 2 * 3
    assert {line.split()[0] for line in start_up.COMMAND_LINES} == {"--help", *COMMANDS}
