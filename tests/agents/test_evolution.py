import gymnasium
import numpy as np
import pytest

from gym_arcade.agents import Evolution, QTable
from gym_arcade.agents.flappy.evolution import next_generation
from gym_arcade.agents.settings import EvolutionSettings

SMALL = {"population": 200, "goal": 200, "confirmation_games": 5, "confirmation_score": 200}


def test_the_output_is_a_sigmoid_over_one_hidden_layer():
    agent, observations = Evolution(hidden=5), np.random.default_rng(0).uniform(-1, 1, (50, 6))
    neurons = agent.champion[:-1].reshape(5, 8)
    output = np.maximum(observations @ neurons[:, :6].T + neurons[:, 6], 0) @ neurons[:, 7] + agent.champion[-1]
    assert agent.action_values(observations)[:, 1] == pytest.approx(1 / (1 + np.exp(-output)), abs=1e-5)
    assert np.array_equal(agent.predict(observations)[0], output > 0)


def test_a_tenth_survives_half_the_rest_are_crossed_and_the_others_mutated():
    ranked = np.repeat(np.arange(100, dtype=np.float32)[:, None], 65, axis=1)
    elite, crossed, mutants = np.split(next_generation(ranked, EvolutionSettings(), np.random.default_rng(0)), [10, 55])
    assert np.array_equal(elite, ranked[:10])
    for child in crossed:
        best_parent, other = np.unique(child)
        assert best_parent < 10 <= other
    changed = mutants != np.median(mutants, axis=1, keepdims=True)
    assert changed.mean() == pytest.approx(0.3, abs=0.03)


def test_stops_at_the_generation_limit():
    agent = Evolution(population=10, generations=3).learn()
    assert (agent.generation, agent.confirmed) == (3, False)


def test_a_champion_must_repeat_its_game_on_fresh_courses():
    agent, scores = Evolution(**SMALL), []
    agent.train(lambda steps, ended: scores.extend(ended) or True)
    assert agent.confirmed
    assert scores[-6:] == [200] * 6


@pytest.mark.parametrize("train", [lambda: Evolution(**SMALL).learn(), lambda: QTable(score_limit=200).learn(10**7)])
def test_what_is_learned_in_the_rules_plays_the_environment(train):
    agent, envs = train(), gymnasium.make_vec("gym_arcade/FlappyBirdFeatures-v0", 20)
    observations, _ = envs.reset(seed=0)
    for _ in range(1000):
        observations, _, _, _, infos = envs.step(agent.predict(observations)[0])
    assert np.median(infos["score"]) >= 25


@pytest.mark.parametrize("learner", [Evolution, QTable])
def test_training_honours_the_games_parameters_or_refuses_them(learner):
    def best_score(**parameters):
        seen = []
        learner(score_limit=5, **parameters).train(lambda steps, scores: seen.extend(scores) or steps < 10**6)
        return max(seen)

    assert best_score(gravity=0.5, flap_velocity=-6) == 5
    assert best_score(flap_velocity=-1, pipe_speed=6, pipe_gap=50) == 0  # it cannot climb to the gap
    with pytest.raises(ValueError, match="rewards"):
        learner(rewards={"alive": 0})
