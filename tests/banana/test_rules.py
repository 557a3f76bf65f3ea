import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.banana import rules
from tests.banana.stage import BACKWARD, BLUE, FORWARD, LEFT, RESTING, RIGHT, YELLOW, empty_arena, make, put, to_boxes


def test_worlds_are_uniform():
    envs = gymnasium.make_vec("gym_arcade/Banana-v0", 2000)
    envs.reset(seed=0)
    agents, bananas = envs.states["agent"], envs.states["bananas"]
    yaws = np.degrees(np.arctan2(bananas["sin"], bananas["cos"]))
    for values, low, high in [
        (agents["x"], -45, 45),
        (agents["z"], -45, 45),
        (agents["yaw"], 0, 359),
        (bananas["x"][:, :60], -45, 45),
        (bananas["z"][:, :60], -45, 45),
        (yaws[:, :60], -180, 180),
    ]:
        shares = np.sort((values.ravel() - low) / (high - low))
        assert shares[0] >= 0 and shares[-1] <= 1
        assert np.abs(shares - np.linspace(0, 1, len(shares))).max() < 2 / np.sqrt(len(shares))  # Kolmogorov-Smirnov
    assert (agents["y"] == 2).all()
    np.testing.assert_allclose(bananas["y"][:, :60], RESTING)


@pytest.mark.parametrize(("action", "yaw"), [(LEFT, 340), (RIGHT, 40)])
def test_a_turn_is_thirty_degrees(action, yaw):
    env, game = empty_arena(yaw=10)
    env.step(action)
    assert (game.agent.yaw, game.agent.x, game.agent.z) == (yaw, 0, 0)


def test_a_turn_leaves_the_agent_sliding():
    env, game = empty_arena()
    env.step(FORWARD)
    right, forward = env.step(RIGHT)[0][35:]
    assert game.agent.x == 0
    assert right / forward == pytest.approx(-np.tan(np.radians(30)))


@pytest.mark.parametrize("yaw", [0, 30, 135, 180, 270, 299])
def test_a_wall_stops_the_corner_of_the_box_and_costs_nothing(yaw):
    env, game = empty_arena(yaw=yaw)
    assert sum(env.step(BACKWARD)[1] for _ in range(100)) == 0
    corners = complex(game.agent.x, game.agent.z) + np.exp(-1j * np.radians(yaw)) * (0.5 + 0.5j) * 1j ** np.arange(4)
    assert np.abs(corners.view(float)).max() == pytest.approx(49.5)


@pytest.mark.parametrize(("slot", "points"), [(0, 1), (29, 1), (30, -1), (59, -1)])
def test_a_banana_scores_once(slot, points):
    env, game = empty_arena()
    put(game, slot, 0, 5)
    steps = [env.step(FORWARD) for _ in range(10)]
    assert [reward for _, reward, *_ in steps if reward] == [points]
    assert steps[-1][4] == {"score": points}


def test_bananas_touched_together_add_up():
    env, game = empty_arena()
    for slot in (YELLOW, YELLOW + 1, YELLOW + 2, BLUE):
        put(game, slot, 0, 1)
    assert env.step(LEFT)[1] == 2


def test_a_touched_banana_falls_from_three_units_up_somewhere_else():
    env, game = empty_arena()
    put(game, YELLOW, 0, 1)
    heights = []
    for _ in range(10):
        env.step(LEFT)
        heights.append(game.bananas.y[YELLOW])
    free_fall = RESTING + 3 - 9.81 / 2 * (np.arange(1, 11) / 10) ** 2
    np.testing.assert_allclose(heights, np.maximum(free_fall, RESTING), atol=0.08)
    assert heights[-1] == pytest.approx(RESTING)
    assert 1 < max(abs(game.bananas.x[YELLOW]), abs(game.bananas.z[YELLOW])) <= 45


def test_the_agent_passes_under_a_banana_in_the_air():
    env, game = empty_arena()
    put(game, YELLOW, 0, 0, y=2.1)
    assert env.step(FORWARD)[1] == 0


def touch(env):
    rules.collect(env.states[0], np.uint64(1 << YELLOW))
    return env.states["status"]["score"][0]


def test_an_impact_takes_a_third_of_the_speed_toward_the_banana():
    env, game = empty_arena()
    put(game, YELLOW, 0, 1.04, yaw=90)
    game.agent.velocity_x, game.agent.velocity_z = 2, 9
    assert touch(env) == 1
    assert (game.agent.velocity_x, game.agent.velocity_z) == pytest.approx((2, 6))


def test_touching_agrees_with_the_distance_between_the_boxes():
    random, side = np.random.default_rng(0), np.linspace(-0.5, 0.5, 101)
    square = (np.outer(1j ** np.arange(4), side + 0.5j)).ravel()
    env, game = empty_arena()
    touches = []
    for _ in range(400):
        game.status.score, game.agent.yaw = 0, random.integers(360)
        put(game, YELLOW, *random.uniform(-2, 2, 2), yaw=random.uniform(0, 360))
        outline = square * np.exp(-1j * np.radians(game.agent.yaw))
        points = np.column_stack([outline.real, np.ones(len(outline)), outline.imag])
        gap = to_boxes(points[:, None], game.bananas)[:, YELLOW].min()
        touches.append(touch(env))
        assert gap < 0.04 if touches[-1] else gap > 0.02
    assert 100 < sum(touches) < 300


@given(st.integers(0, 359), st.floats(1, 4))
def test_no_banana_is_missed_at_top_speed(yaw, distance):
    env, game = empty_arena(yaw=yaw, y=1.9)
    sin, cos = np.sin(np.radians(yaw)), np.cos(np.radians(yaw))
    game.agent.velocity_x, game.agent.velocity_z = 12.4 * sin, 12.4 * cos
    put(game, YELLOW, distance * sin, distance * cos, yaw)
    four_ticks = 4 * 0.02 * 12.4  # touches are found before each tick's move
    reward = env.step(FORWARD)[1]
    gap = distance - 0.5 - 1.4505 - four_ticks
    assert gap < 0.03 if reward else gap > 0.01


@given(st.integers(0, 2**32), st.lists(st.integers(0, 3), max_size=40))
def test_a_world_depends_only_on_the_seed_and_the_episodes_number(seed, actions):
    idle, busy = make(), make()
    first, _ = idle.reset(seed=seed)
    busy.reset(seed=seed)
    busy.unwrapped.states["bananas"]["x"] = busy.unwrapped.states["agent"]["x"]
    busy.unwrapped.states["bananas"]["z"] = busy.unwrapped.states["agent"]["z"]
    for action in [FORWARD, *actions]:
        busy.step(action)
    second, _ = idle.reset()
    np.testing.assert_array_equal(busy.reset()[0], second)
    assert not np.array_equal(first, second)
    for action in actions:
        np.testing.assert_array_equal(busy.step(action)[0], idle.step(action)[0])
