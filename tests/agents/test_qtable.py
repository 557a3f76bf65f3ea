import numpy as np
import pytest

from gym_arcade.agents import QTable
from gym_arcade.agents.flappy.qtable import cell_of, learn_backwards
from gym_arcade.errors import InvalidInput


@pytest.mark.parametrize(
    ("died_high", "expected"),
    [
        # Each value is 0.5 × (its reward + 0.9 × the better value of the next cell), from the last move back.
        (False, [[0, 0], [0, 0], [0, 0], [-500, 0], [-500, 0]]),
        (True, [[0, 0], [0, -500], [0, 0], [-500, 0], [-500, 0]]),
    ],
)
def test_a_death_is_blamed_on_the_last_two_moves_and_a_high_one_on_the_latest_flap(died_high, expected):
    table = np.zeros((6, 2), np.float32)
    learn_backwards(table, np.arange(6), np.array([1, 1, 0, 0, 0]), died_high, 0.5, 0.9)
    assert table[:5].tolist() == expected


def test_blame_spreads_back_from_a_cell_with_no_way_out():
    table = np.array([[0, 0], [0, -200], [0, 0], [0, 0]], np.float32)
    learn_backwards(table, np.arange(4), np.array([0, 0, 0]), False, 0.5, 0.9)
    assert table[0, 0] == 0.5 * 0.9 * -200


def test_any_observation_has_a_cell():
    agent = QTable()
    for value in (-1e30, 1e30, np.inf, -np.inf, np.nan, 0):
        assert 0 <= cell_of(np.full(6, value, np.float32), (10, 5)) < agent.table.size // 2


def test_it_glides_until_it_knows_better_and_refuses_other_observations():
    assert QTable().predict(np.zeros(6))[0] == 0
    assert QTable().predict(np.zeros((3, 6)))[0].tolist() == [0, 0, 0]
    with pytest.raises(InvalidInput, match="shape"):
        QTable().predict(np.zeros(12))


def test_stops_after_a_streak_of_games_and_replaces_a_table_that_keeps_dying():
    agent, scores = QTable(score_limit=5, confirmation_games=2000), []
    agent.train(lambda steps, ended: scores.extend(ended) or steps < 10**8)
    assert agent.finished and scores[-2000:] == [5] * 2000

    agent = QTable(restart_steps=1).learn(1)
    agent._draft[0, 0, 0, 0] = 7  # a cell that no bird reaches
    assert agent.learn(1).table[0, 0, 0, 0] == 0
