import gymnasium
import numpy as np
import pytest

from gym_arcade.engine.jit import kernel
from gym_arcade.flappy.courses import COURSES
from gym_arcade.flappy.rules import crashed, fly, scroll

ENV = "gym_arcade/FlappyBirdFeatures-v0"
TOP, HEIGHTS, VELOCITIES = -100, 500, 20


@kernel
def search(games, rules, points):
    """Follow every bird that any flapping can produce. Returns the score at which the last one died."""
    game, bird = games[0], games[0].bird
    alive = np.zeros((HEIGHTS, VELOCITIES), np.bool_)
    alive[int(bird.y) - TOP, int(bird.velocity) + 9] = True
    while game.status.score < points and alive.any():
        scroll(game, rules[0])
        before, alive = alive, np.zeros_like(alive)
        for height in range(HEIGHTS):
            for velocity in range(VELOCITIES):
                for flap in range(2 * before[height, velocity]):
                    bird.y, bird.velocity = height + TOP, velocity - 9
                    fly(game, rules[0], flap == 1)
                    if not crashed(bird, game, rules[0]):
                        alive[int(bird.y) - TOP, int(bird.velocity) + 9] = True
    return game.status.score


def started(seed, **keywords):
    env = gymnasium.make(ENV, **keywords).unwrapped
    env.reset(seed=seed)
    return env


def ghost_run(env, ticks):
    """Scroll the course with no bird, and yield the state after each tick."""
    for _ in range(ticks):
        scroll(env.states[0], env.game.rules[0])
        yield env.states[0]


@pytest.mark.parametrize("course", COURSES)
@pytest.mark.parametrize("seed", range(3))
def test_every_course_can_be_survived(course, seed):
    env = started(seed, course=course)
    assert search(env.states, env.game.rules, 1000) == 1000


def test_the_search_can_fail():
    env = started(0, pipe_gap=40)
    assert search(env.states, env.game.rules, 1000) < 10


@pytest.mark.parametrize(("course", "tops"), [("standard", range(100, 171, 10)), ("wide", range(80, 222))])
def test_gap_heights(course, tops):
    assert {int(game["pipes"]["gap_top"][2]) for game in ghost_run(started(0, course=course), 60_000)} == set(tops)


def test_rush_speeds_up_to_a_cap_keeps_its_spacing_and_scores_each_pipe_once():
    for game in ghost_run(started(0, course="rush"), 6000):
        score = game["status"]["score"]
        assert game["speed"] == pytest.approx(min(4 + 0.02 * score, 6))
        assert np.diff(game["pipes"]["x"]) == pytest.approx(150)
        assert abs(score - (game["distance"] - (288 - 48)) / 150 - 0.5) < 0.56 or score == 0
    assert game["speed"] == 6


def test_a_course_depends_only_on_the_seed_and_the_episodes_number():
    def third_course(ticks_in_earlier_episodes, seed=4):
        env = started(seed)
        for _ in range(2):
            list(ghost_run(env, ticks_in_earlier_episodes))
            env.reset()
        return [int(game["pipes"]["gap_top"][2]) for game in ghost_run(env, 500)]

    assert third_course(0) == third_course(700) != third_course(0, seed=5)
