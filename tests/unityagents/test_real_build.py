"""`simulator=False`, against the stand-in player."""

import pytest

from gym_arcade.unityagents import (
    UnityActionException,
    UnityEnvironment,
    UnityEnvironmentException,
    UnityTimeOutException,
)
from tests.unity.stand_ins import API4_PLAYER, Build

BRAIN = "BananaBrain"


def test_the_courses_loop_drives_one_player_fast_and_in_real_time(tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    env = UnityEnvironment(str(build.path), seed=7, no_graphics=True, simulator=False)
    assert env.brains[BRAIN].vector_observation_space_size == 37
    assert "simulator" not in str(env)
    env.reset()
    for step in range(1, 300):
        info = env.step(step % 4)[BRAIN]
        assert info.vector_observations[0, 35:].tolist() == pytest.approx([step / 100, step % 4])
        assert (info.rewards, info.local_done) == ([[0, -1, 0, 1][step % 4]], [False])
    info = env.step(3)[BRAIN]
    assert (info.rewards, info.local_done, info.max_reached, env.global_done) == ([1], [True], [True], True)
    assert info.vector_observations[0, 35:].tolist() == [0, 0]  # a new world
    env.reset(train_mode=False)
    env.reset(train_mode=True)
    env.close()
    assert (build.noted("seed"), build.noted("training")) == ([7], [True, True, False, True])
    assert "-nographics" in build.noted("arguments")[0]
    assert not build.survivors()


def test_the_player_says_whether_it_has_a_camera(tmp_path):
    build = Build(tmp_path, API4_PLAYER, "player.x86_64", visual=True)
    env = UnityEnvironment(build.path, simulator=False)
    (picture,) = env.reset()[BRAIN].visual_observations
    env.close()
    assert picture[0, 5, 80].tolist() == pytest.approx([1, 0, 0], abs=0.02)
    with pytest.raises(UnityEnvironmentException, match="does not fit visual=False"):
        UnityEnvironment(build.path, simulator=False, visual=False)
    assert not build.survivors()


def test_failures_are_the_originals_exceptions(tmp_path):
    with pytest.raises(UnityEnvironmentException, match="no Unity player"):
        UnityEnvironment(tmp_path / "Banana", simulator=False)
    with pytest.raises(UnityTimeOutException, match="did not connect"):
        UnityEnvironment(Build(tmp_path, API4_PLAYER, fault=("start", "hang")).path, simulator=False, timeout=0.1)
    env = UnityEnvironment(Build(tmp_path, API4_PLAYER, fault=(2, "crash")).path, simulator=False)
    env.reset()
    env.step(0)
    with pytest.raises(UnityEnvironmentException, match="about to crash"):
        env.step(0)
    with pytest.raises(UnityActionException, match="call reset"):
        env.step(0)
    env.reset()
    assert env.step(3)[BRAIN].rewards == [1]
    env.close()
