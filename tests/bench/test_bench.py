"""The benchmarks run and count rightly. Their figures are not tested."""

import json

import gymnasium

from gym_arcade.bench import figures
from gym_arcade.cli import main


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
