import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.engine.records import fields_of
from tests.banana.stage import BLUE, RESTING, YELLOW, empty_arena, look, make, put, readings, to_boxes

ANGLES = np.radians([20, 90, 160, 45, 135, 70, 110])


def slow_rays(game):
    """Find each touch by search, in 3-D. Along a line, the distance to a box falls and then rises."""
    agent, yaw = game.agent, np.radians(game.agent.yaw)
    right, forward = np.array([np.cos(yaw), 0, -np.sin(yaw)]), np.array([np.sin(yaw), 0, np.cos(yaw)])
    origin = np.array([agent.x, agent.y, agent.z])
    directions = np.outer(np.cos(ANGLES), right) + np.outer(np.sin(ANGLES), forward)

    def clearance(travel):
        return to_boxes(origin + travel[..., None] * directions[:, None], game.bananas) - 0.5

    def first(holds, shape):
        low, high = np.zeros(shape), np.full(shape, 50.0)
        for _ in range(24):
            middle = (low + high) / 2
            found = holds(middle)
            low, high = np.where(found, low, middle), np.where(found, middle, high)
        return high

    def at_wall(travel):
        return np.abs(origin + travel[:, None] * directions).max(axis=1) + 0.5 > 49.5 + 1e-9

    closest = first(lambda travel: clearance(travel + 1e-6) >= clearance(travel), (7, 60))
    bananas = first(lambda travel: clearance(np.minimum(travel, closest)) <= 0, (7, 60))
    bananas[(clearance(closest) > 0) | (clearance(0 * closest) < 0)] = np.inf
    walls = np.where(at_wall(np.full(7, 50.0)), first(at_wall, 7), np.inf)
    distances = np.column_stack([bananas[:, :30].min(axis=1), walls, bananas[:, 30:].min(axis=1), np.full(7, 50.1)])
    seen = distances.argmin(axis=1)
    return np.column_stack([np.eye(4)[seen], np.where(seen == 3, 0, distances.min(axis=1) / 50)])


def test_rays_agree_with_a_search_during_play():
    env, random = make(), np.random.default_rng(0)
    for seed in range(10):
        observation, _ = env.reset(seed=seed)
        for _ in range(12):
            np.testing.assert_allclose(readings(observation), slow_rays(fields_of(env.unwrapped.states)), atol=2e-5)
            for action in random.choice(4, 7, p=[0.7, 0.1, 0.1, 0.1]):
                observation, *_ = env.step(action)


@given(st.integers(0, 2**32), st.sampled_from([3, 10, 30]))
def test_rays_agree_with_a_search_among_crowded_and_falling_bananas(seed, spread):
    random = np.random.default_rng(seed)
    x, z = random.uniform(-48.7, 48.7, 2)
    env, game = empty_arena(x, z, random.integers(360), random.choice([1, 1.6, 2]))
    for slot in range(60):
        height = random.choice([RESTING, random.uniform(RESTING, 4)])
        put(game, slot, *random.normal((x, z), spread), random.uniform(0, 360), height)
    np.testing.assert_allclose(readings(look(env)), slow_rays(game), atol=2e-5)


@pytest.mark.parametrize("yaw", [0, 90, 180, 270])
def test_rays_run_along_a_wall_that_the_agent_touches(yaw):
    env, game = empty_arena(49, -49, yaw)
    put(game, YELLOW, 48, -30)
    put(game, BLUE, 30, -48.5)
    np.testing.assert_allclose(readings(look(env)), slow_rays(game), atol=2e-5)


@pytest.mark.parametrize(
    ("x", "z", "expected"),
    [
        (0, 10, [1, 0, 0, 0, (10 - 1.4505 - 0.5) / 50]),
        (0.543 + 0.3, 10, [1, 0, 0, 0, (10 - 1.4505 - 0.4) / 50]),
        (0.543 + 0.51, 10, [0, 0, 0, 1, 0]),
        (0, 51.9, [1, 0, 0, 0, (51.9 - 1.4505 - 0.5) / 50]),
        (0, 52, [0, 0, 0, 1, 0]),
        (0, 1.9, [0, 0, 0, 1, 0]),
    ],
    ids=["head on", "a corner", "passed by", "just in range", "out of range", "overlapping"],
)
def test_the_forward_ray(x, z, expected):
    env, game = empty_arena(z=-20)
    put(game, YELLOW, x, z - 20)
    np.testing.assert_allclose(look(env)[5:10], expected, atol=1e-6)


def test_the_first_ray_points_right():
    env, game = empty_arena()
    put(game, BLUE, 20 * np.cos(ANGLES[0]), 20 * np.sin(ANGLES[0]))
    assert readings(look(env))[:, 2].tolist() == [1, 0, 0, 0, 0, 0, 0]
