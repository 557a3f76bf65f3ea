import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_arcade.errors import InvalidInput
from gym_arcade.flappy.courses import COURSES

FEATURES, PIXELS, CLASSIC = (f"gym_arcade/FlappyBird{kind}-v0" for kind in ("Features", "Pixels", ""))
RANGES = {
    "pipe_gap": (30, 300),
    "pipe_spacing": (120.0, 280.0),
    "pipe_speed": (1.0, 6.0),
    "gravity": (0.1, 5.0),
    "flap_velocity": (-10.0, -1.0),
}


def started(env_id=FEATURES, **keywords):
    env = gymnasium.make(env_id, **keywords).unwrapped
    env.reset(seed=0)
    return env


def gap_of(pipes):
    return pipes[0].gap_bottom - pipes[0].gap_top


def within(low, high):
    return st.sampled_from([low, high]) | (st.integers if type(low) is int else st.floats)(low, high)


def test_the_bird_and_the_pipes_follow_the_formulas():
    env = started(gravity=0.5, flap_velocity=-6, pipe_speed=2.5, pipe_spacing=200, pipe_gap=140)
    for tick in range(1, 21):
        env.step(0)
        assert env.bird.y == 244 - 6 * tick + 0.5 * tick * (tick + 1) / 2
        assert [pipe.x for pipe in env.pipes] == [x - 2.5 * tick for x in (288, 488, 688)]
    env.step(1)
    assert (env.bird.velocity, gap_of(env.pipes)) == (-6, 140)


@pytest.mark.parametrize("speed", [1, 2.4, 3.3, 6])
@pytest.mark.parametrize("spacing", [None, 120, 280])
def test_each_pipe_scores_once_and_comes_back_off_the_screen(speed, spacing):
    env, passed = started(pipe_gap=300, pipe_speed=speed, pipe_spacing=spacing), 0
    for _ in range(1500):
        before = env.pipes
        assert not env.step(env.bird.y > 280)[2]
        assert env.score == passed
        passed += sum(old.x > 48 >= old.x - speed for old in before)
        if env.pipes[2].x > before[2].x:
            assert env.pipes[2].x >= 288
            assert env.pipes[2].x - env.pipes[1].x == pytest.approx(spacing or 150, abs=1e-9 if spacing else 20)
    assert passed >= 5


def test_each_reward_is_paid_for_its_event():
    rewards = {"death": -7.0, "too_high": -3.0, "point": 5.0, "alive": 0.0}
    env, paid, over = started(rewards=rewards, pipe_gap=300), set(), False
    for flaps in (lambda: env.score < 1 and env.bird.y > 280, lambda: True):
        while not over:
            before = env.score
            _, reward, over, *_ = env.step(flaps())
            event = "death" if over else "too_high" if env.bird.y < 0 else "point" if env.score > before else "alive"
            assert reward == rewards[event]
            paid.add(event)
        over = not env.reset()
    assert paid == set(rewards)
    assert started(rewards={"alive": 0}).rewards == {"death": -1, "too_high": -0.5, "point": 1, "alive": 0}


@settings(max_examples=120, deadline=None)
@given(st.fixed_dictionaries({name: within(*ends) for name, ends in RANGES.items()}), st.sampled_from([*COURSES]))
def test_features_stay_in_their_space_for_every_allowed_value(parameters, course):
    envs = gymnasium.make_vec(FEATURES, 32, course=course, **parameters)
    space, random = envs.single_observation_space, np.random.default_rng(0)
    assert space == gymnasium.make_vec(FEATURES).single_observation_space
    seen = [envs.reset(seed=0)[0]]
    for _ in range(300):  # Half of the birds aim for the gap, and the others flap from never to always.
        flaps = np.r_[seen[-1][:16, 5] > -np.linspace(0, 0.3, 16), random.random(16) < np.linspace(0, 1, 16) ** 2]
        seen.append(envs.step(flaps)[0])
    assert (space.low <= np.min(seen, (0, 1))).all() and (np.max(seen, (0, 1)) <= space.high).all()


def test_a_light_bird_cannot_fly_over_a_pipe():
    envs = gymnasium.make_vec(FEATURES, 500, course="wide", gravity=0.1, flap_velocity=-10, pipe_speed=6)
    envs.reset(seed=0)
    assert not any(envs.step(np.ones(500, int))[4]["score"].any() for _ in range(200))


@pytest.mark.parametrize("env_id", [FEATURES, PIXELS])
@pytest.mark.parametrize("name", [*RANGES, "rewards"])
def test_a_wrong_value_is_refused_by_name_at_every_door(env_id, name):
    env, envs = started(env_id), gymnasium.make_vec(env_id, 2)
    before = getattr(env, name)
    if name == "rewards":
        outside = [{"pipe": 1}, {"death": np.inf}, {"alive": None}, 1]
    else:
        outside = [RANGES[name][0] - 1, RANGES[name][1] + 1]
    for value in (*outside, np.nan, "1", True, [1, 2, 3], 10**400):
        for door in (
            lambda value: gymnasium.make(env_id, **{name: value}),
            lambda value: setattr(env, name, value),
            lambda value: env.reset(options={"score_limit": 3, name: value}),
            lambda value: envs.reset(options={name: value}),
            lambda value: envs.set_attr(name, [before, value]),
            lambda value: envs.set_attr(name, np.array([value, value])),
        ):
            with pytest.raises(InvalidInput, match=name):
                door(value)
    assert (getattr(env, name), *envs.get_attr(name), env.score_limit) == (before, before, before, 1000)


def test_a_change_starts_with_the_next_episode_and_lasts():
    env, twin = started(), started()
    env.gravity, env.pipe_gap = 2, 150
    assert data_equivalence([env.step(0) for _ in range(20)], [twin.step(0) for _ in range(20)])
    env = pickle.loads(pickle.dumps(env))
    for options in (None, {"pipe_speed": 3}, {}):
        env.reset(options=options)
        env.step(0)
        assert (env.bird.velocity, gap_of(env.pipes), env.pipes[0].x) == (-7, 150, 284 if options is None else 285)


def test_only_the_original_id_ignores_unknown_options():
    for env in (started(), gymnasium.make_vec(FEATURES, 2)):
        with pytest.raises(InvalidInput, match=r"'gap'.*pipe_gap"):
            env.reset(options={"gap": 120})
    classic = started(CLASSIC)
    classic.reset(options={"gap": 120, "pipe_gap": 120})
    assert gap_of(classic.pipes) == 100


@pytest.mark.parametrize("env_id", [FEATURES, PIXELS])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_games_of_a_batch_differ_as_those_of_a_sync_vector_do(env_id, mode):
    def story(envs):
        def steps():
            return [envs.step([tick % 9 == 0] * 3) for tick in range(70)], envs.render(), envs.get_attr("pipes")

        yield envs.reset(seed=0, options={"pipe_speed": 5}), steps()
        envs.set_attr("gravity", [0.5, 1, 2])
        envs.set_attr("score_limit", [None, 0, 5])
        envs.set_attr("rewards", {"alive": 0})
        yield steps()
        yield envs.reset(options={"pipe_gap": 200, "reset_mask": np.array([False, True, False])}), steps()
        envs.call("set_wrapper_attr", "pipe_spacing", 120)
        yield steps(), [envs.get_attr(name) for name in (*RANGES, "rewards", "score_limit", "bird", "score")]

    native = gymnasium.make_vec(env_id, 3, autoreset_mode=mode, render_mode="rgb_array", num_threads=2)
    sync = gymnasium.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, render_mode="rgb_array")
    assert data_equivalence([*story(native)], [*story(sync)], exact=True)
    native.call_on([1], "set_wrapper_attr", "pipe_gap", 90)
    native.set_attr("gravity", np.array([1.0, 2.0, 3.0]))
    twin = pickle.loads(pickle.dumps(native))
    assert (twin.get_attr("pipe_gap"), twin.get_attr("gravity")) == ((100, 90, 100), (1, 2, 3))


def test_a_snapshot_keeps_its_episodes_parameters_and_leaves_those_of_the_next():
    env = started()
    state = env.clone_state()
    env.reset(options={"pipe_gap": 150})
    env.restore_state(state)
    assert gap_of(env.pipes) == 100
    env.reset()
    assert gap_of(env.pipes) == 150
    started(gravity=1, rewards={}).restore_state(state)
    with pytest.raises(InvalidInput, match="gravity"):
        started(gravity=2).restore_state(state)


@pytest.mark.parametrize("gap", [30, 300])
def test_pictures_show_the_gap(gap):
    env = started(PIXELS, pipe_gap=gap, render_mode="rgb_array", screen_size=(512, 288))
    empty = env.render()[:404, 260]
    for _ in range(12):
        column = env.step(0)[0][-1, :404, 260]
    top, bottom = env.pipes[0].gap_top, min(env.pipes[0].gap_bottom, 404)
    for open_rows in (column == column[top], (env.render()[:404, 260] == empty).all(axis=1)):
        assert np.flatnonzero(open_rows).tolist() == [*range(top, bottom)]


def test_the_class_is_exported_without_slowing_the_import():
    code = "import sys, gym_arcade; assert 'numba' not in sys.modules; from gym_arcade import FlappyBirdEnv"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_subclass_is_written_as_for_the_original():
    from gym_arcade import FlappyBirdEnv

    class Heights(FlappyBirdEnv):
        def __init__(self, pipe_gap):
            self.pipe_gap = pipe_gap
            super().__init__((288, 512), False, False, False, pipe_gap, "red", "red", "rgb_array", None, 5)
            self.observation_space = gymnasium.spaces.Box(-512, 512, (1,))

        def reset(self, seed=None, options=None):
            self.features, info = super().reset(seed, options)
            return np.float32([self.pipes[0].gap_bottom - self.bird.y]), info

    env = Heights(120)
    assert env.reset(0)[0] == 160 + 120 - 244
    assert [*env.pipes[0], *env.bird[1:]] == [*env.features[:3], *env.features[9:]]
    assert (env.score_limit, env.score, env.render().shape) == (5, 0, (512, 288, 3))
