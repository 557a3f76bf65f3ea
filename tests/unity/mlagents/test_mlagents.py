import gc

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from gymnasium.utils.env_checker import check_env

from gym_arcade.errors import InvalidInput
from gym_arcade.unity.player import PlayerError
from tests.unity.stand_ins import API4_PLAYER, MLAGENTS_PLAYER, Build

pytest.importorskip("mlagents_envs", reason="mlagents-envs has a virtual environment of its own")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mlagents_envs")

ID = "MLAgents-v0"
PICTURE = np.arange(6 * 8 * 3).reshape(6, 8, 3).transpose(2, 0, 1)
STICK = Box(-1, 1, (2,), np.float32)


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_gymnasium_accepts_it(opened, tmp_path, caplog):
    check_env(opened(ID, Build(tmp_path, MLAGENTS_PLAYER)).unwrapped, skip_render_check=True, skip_close_check=True)
    assert not caplog.records


@pytest.mark.parametrize("options", [{}, {"apart": True, "new_ids": True}])
def test_an_interruption_is_a_truncation(opened, tmp_path, options):
    env = opened(ID, Build(tmp_path, MLAGENTS_PLAYER, lengths=[3], **options))
    for episode in range(2):
        assert env.reset()[0][1:3].tolist() == [episode, 0]
        for step in (1, 2, 3):
            observation, reward, terminated, truncated, _ = env.step(2)
            assert (*observation[[1, 2, 4]], reward) == (episode, step, 2, 1)
            assert (terminated, truncated) == (step == 3 and episode == 0, step == 3 and episode == 1)
        with pytest.raises(ResetNeeded):
            env.step(0)


@pytest.mark.parametrize(
    ("continuous", "branches", "space", "action", "received", "wrong"),
    [
        (0, [3], Discrete(3), 2, [2], [3, -1, 0.5, "1", None, [1, 1]]),
        (0, [3, 2], MultiDiscrete([3, 2]), [2, 1], [2, 1], [1, [1, 2], [[1], [1, 1]]]),
        (2, [], STICK, [0.5, -7], [0.5, -1], [0.5, [np.nan, 0], [0, 0, 0]]),
        (
            *(2, [3], Dict(continuous=STICK, discrete=Discrete(3))),
            *({"continuous": [0.5, 0.25], "discrete": 2}, [0.5, 0.25, 2], [1, {"discrete": 1}]),
        ),
    ],
)
def test_actions(opened, tmp_path, continuous, branches, space, action, received, wrong):
    env = opened(ID, Build(tmp_path, MLAGENTS_PLAYER, continuous=continuous, branches=branches)).unwrapped
    assert env.action_space == space
    _, info = env.reset()
    assert list(info.get("action_mask", [])) == [index != 1 for index in range(sum(branches))]
    for mistake in wrong:
        with pytest.raises(InvalidInput):
            env.step(mistake)
    observation = env.step(action)[0]
    assert (observation[2], observation[4:].tolist()) == (1, received)


def test_sensors_of_every_kind(opened, tmp_path):
    sensors = ["png_last", "rays", "png_first", "table", "grid_last", "grid_first"]
    env = opened(ID, Build(tmp_path, MLAGENTS_PLAYER, sensors=sensors, noise=0.5))
    observation, _ = env.reset()
    assert observation in env.observation_space
    assert observation["vector"].tolist() == [0, 0, 0, 0.5, 0, 7, 8]
    assert observation["table_0"].tolist() == [[1, 2, 3], [4, 5, 6]]
    for number, dtype in enumerate([np.uint8, np.uint8, np.float32, np.float32]):
        assert np.array_equal(observation[f"image_{number}"], PICTURE)
        assert env.observation_space[f"image_{number}"].dtype == dtype


def test_a_lone_camera_is_a_box(opened, tmp_path):
    env = opened(ID, Build(tmp_path, MLAGENTS_PLAYER, sensors=["png_first"], blind=True))
    assert env.observation_space == Box(0, 255, (3, 6, 8), np.uint8)
    assert np.array_equal(env.reset()[0], PICTURE)


def test_seeds_and_settings_reach_every_launch(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER)
    env = opened(ID, build, parameters={"gravity": 2.5}, arguments=["--level", "a b"], no_graphics=True)
    first, other, again = (env.reset(seed=seed)[0][3] for seed in (7, 2**63, 7))
    assert first == again != other
    assert build.noted("seed")[1::2] == [7, 7]
    assert (build.noted("gravity"), build.noted("time_scale")) == ([2.5] * 4, [20] * 4)
    assert all({"a b", "-nographics"} <= set(arguments) for arguments in build.noted("arguments"))
    env.close()
    assert not build.survivors()
    opened(ID, build, render_mode="human")
    assert build.noted("time_scale")[-1] == 1


def test_one_behavior_of_several_is_chosen_by_name(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER, behaviors=["Goalie?team=0", "Striker?team=1"])
    for keywords in ({}, {"behavior": "Keeper"}):
        with pytest.raises(InvalidInput, match=r"Goalie\?team=0.*Striker\?team=1"):
            opened(ID, build, **keywords)
    assert not build.survivors()
    env = opened(ID, build, behavior="Striker")
    env.reset()
    assert env.step(2)[0][4] == 2


@pytest.mark.parametrize(
    "keywords",
    [
        *({"base_port": 1}, {"agents": 0}, {"behavior": 3}, {"time_scale": 0}, {"timeout": "9"}),
        *({"arguments": "-x"}, {"parameters": {"gravity": "low"}}, {"no_graphics": True, "render_mode": "human"}),
    ],
)
def test_wrong_keywords(opened, tmp_path, keywords):
    with pytest.raises(InvalidInput, match=next(iter(keywords))):
        opened(ID, Build(tmp_path, MLAGENTS_PLAYER), **keywords)


@pytest.mark.parametrize(
    ("player", "options", "cause"),
    [
        (API4_PLAYER, {}, "open Udacity's Banana with BananaUnity-v0"),
        (MLAGENTS_PLAYER, {"version": "2.0.0"}, "version is not compatible"),
        (MLAGENTS_PLAYER, {"noise": "nan"}, "NaN"),
        (MLAGENTS_PLAYER, {"fault": ["start", "exit"]}, "exited with code 3"),
        (MLAGENTS_PLAYER, {"fault": [1, "crash"]}, "died of signal 9"),
        (MLAGENTS_PLAYER, {"fault": [1, "hang"]}, "silent for 5 s"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_the_log(opened, tmp_path, player, options, cause):
    build = Build(tmp_path, player, **options)
    with pytest.raises(PlayerError, match=f"(?s){cause}.*the stand-in has started"):
        env = opened(ID, build, timeout=5 if "silent" in cause else 600)
        env.reset(), env.step(0)
    assert not build.survivors()


def test_a_forgotten_environment_takes_its_player_along(tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER, children=True)
    gymnasium.make(ID, file_name=build.path).reset()
    gc.collect()
    assert not build.survivors()
