import pickle
from contextlib import closing
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.utils.env_checker import check_env

from gym_arcade.errors import InvalidInput
from gym_arcade.traits import traits_of
from gym_arcade.unity.banana import BananaUnityVectorEnv
from gym_arcade.unity.player import PlayerError
from gym_arcade.wrappers import FrameStack
from tests.unity.api4_player import NEXT_WORLD
from tests.unity.stand_ins import API4_PLAYER, Build

ID = "BananaUnity-v0"


@pytest.fixture
def build(tmp_path):
    return Build(tmp_path, API4_PLAYER)


def test_an_episode_is_300_steps_and_never_shows_the_next_world(opened, build):
    env = opened(ID, build)
    for _ in range(2):
        assert env.reset()[1] == {"score": 0}
        for step in range(1, 300):
            before, reward, terminated, truncated, info = env.step(step % 4)
            assert before[35:].tolist() == pytest.approx([step / 100, step % 4])
            assert (reward, terminated, truncated) == ([0, -1, 0, 1][step % 4], False, False)
        final, *rest = env.step(3)
        assert rest == [1, False, True, {"score": info["score"] + 1}]
        assert NEXT_WORLD not in final
        assert np.array_equal(final, before)
        assert not np.shares_memory(final, before)
        with pytest.raises(ResetNeeded):
            env.step(0)
    assert len(build.noted("pid")) == 1


def test_each_seed_is_honoured_and_only_a_second_one_costs_a_launch(opened, build):
    env = opened(ID, build)
    first, later, other, again, later_again = (env.reset(seed=seed)[0].tolist() for seed in (7, None, 2**63, 7, None))
    assert (first, later) == (again, later_again)
    assert first != later != other != first
    assert build.noted("seed")[::2] == [7, 7]
    assert build.survivors() == build.noted("pid")[2:]


def test_a_visual_player_is_replaced_between_episodes_and_a_seeded_run_repeats(opened, tmp_path, monkeypatch):
    monkeypatch.setattr("gym_arcade.unity.banana.PICTURES_PER_PLAYER", 6)
    build = Build(tmp_path, API4_PLAYER, visual=True)
    env, launches = opened(ID, build, no_graphics=False), []
    for seed, steps in [(2**40, 2), (None, 9), (None, 4), (None, 0), (None, 0), (2**40, 5), (None, 0)]:
        env.reset(seed=seed)
        for _ in range(steps):
            env.step(0)
        launches.append(len(build.noted("pid")))
    assert launches == [1, 1, 2, 2, 3, 4, 5]
    assert build.survivors() == build.noted("pid")[-1:]
    seeds = build.noted("seed")
    assert len(set(seeds[:3])) == 3 and seeds[3:] == seeds[:2]


def test_a_player_with_no_camera_is_kept(opened, build, monkeypatch):
    monkeypatch.setattr("gym_arcade.unity.banana.PICTURES_PER_PLAYER", 1)
    env = opened(ID, build)
    for _ in range(3):
        env.reset()
        env.step(0)
    assert len(build.noted("pid")) == 1


def test_unseeded_players_differ(opened, build):
    assert opened(ID, build).reset()[0].tolist() != opened(ID, build).reset()[0].tolist()


@pytest.mark.parametrize(("visual", "built_in"), [(False, "Banana-v0"), (True, "BananaPixels-v1")])
def test_spaces_and_stacks_are_those_of_the_built_in_game(opened, tmp_path, visual, built_in):
    build = Build(tmp_path, API4_PLAYER, visual=visual)
    plain, stacked = opened(ID, build), opened(ID, build, frame_stack=3)
    wrapped = FrameStack(plain, 3)
    assert np.array_equal(wrapped.reset(seed=1)[0], stacked.reset(seed=1)[0])
    for action in (0, 1, 2, 3):
        assert np.array_equal(wrapped.step(action)[0], stacked.step(action)[0])
    for depth, env in ((1, plain), (3, stacked)):
        simulated = gymnasium.make(f"gym_arcade/{built_in}", frame_stack=depth)
        assert (env.observation_space, env.action_space) == (simulated.observation_space, simulated.action_space)
        assert env.unwrapped.frame_stack == depth
        assert traits_of(env) == replace(traits_of(simulated), costs_process=True, copies=4, own_window=True)
    assert traits_of(opened(ID, build, num_envs=1)) == traits_of(plain)


def test_the_visual_build_gets_graphics_and_gives_upright_rgb(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER, visual=True)
    env = opened(ID, build)
    picture, _ = env.reset(seed=0)
    assert picture[:, 5, 80].tolist() == pytest.approx([255, 0, 0], abs=4)
    assert picture[:2, 80, 5].tolist() == pytest.approx([0, 0], abs=4)
    assert "-nographics" not in build.noted("arguments")[-1]
    finals = [env.step(0)[0] for _ in range(300)][-2:]
    assert np.array_equal(*finals)
    filmed = opened(ID, build, render_mode="rgb_array")
    assert np.array_equal(filmed.reset(seed=0)[0], filmed.render().transpose(2, 0, 1))
    with pytest.raises(InvalidInput, match="sees nothing without graphics"):
        opened(ID, build, no_graphics=True)


def test_gymnasiums_play_drives_the_visual_build(opened, tmp_path):
    pygame = pytest.importorskip("pygame")
    from gymnasium.utils.play import play

    def press_and_then_quit(before, after, action, *rest):
        taken.append(action)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE if action else pygame.K_LEFT))

    taken = []
    play(opened(ID, Build(tmp_path, API4_PLAYER, visual=True), render_mode="rgb_array"), callback=press_and_then_quit)
    assert taken == [0, 2]


@pytest.mark.parametrize(
    ("keywords", "headless", "training"),
    [({}, True, True), ({"no_graphics": False}, False, True), ({"render_mode": "human"}, False, False)],
)
def test_window_and_speed(opened, build, keywords, headless, training):
    opened(ID, build, **keywords).reset()
    assert ("-nographics" in build.noted("arguments")[0], build.noted("training")) == (headless, [training])


def test_gymnasium_accepts_it_and_a_copy_has_its_own_player(opened, build):
    env = opened(ID, build).unwrapped
    check_env(env)
    with pickle.loads(pickle.dumps(env)) as copy:
        assert np.array_equal(copy.reset(seed=3)[0], env.reset(seed=3)[0])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_several_run_at_once(opened, build, mode):
    alone = opened(ID, build).reset(seed=6)[0]
    envs = opened(ID, build, num_envs=2, vectorization_mode=mode)
    assert np.array_equal(envs.reset(seed=5)[0][1], alone)
    assert envs.step([1, 3])[1].tolist() == [-1, 1]
    envs.close()
    assert len(build.survivors()) == 1


def test_a_wrong_action_or_seed_costs_nothing(opened, build):
    env = opened(ID, build).unwrapped
    env.reset()
    for action in (4, -1, 0.5, "1", None, [0, 1]):
        with pytest.raises(InvalidInput, match="from 0 to 3"):
            env.step(action)
    with pytest.raises(InvalidInput, match="seed"):
        env.reset(seed=-1)
    assert env.step(np.array(2))[0][35:].tolist() == pytest.approx([0.01, 2])
    env.close()
    with pytest.raises(ClosedEnvironmentError):
        env.reset()


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"worker_id": 1}, "keyword argument 'worker_id'"),
        ({"frame_stack": 0}, "frame_stack"),
        ({"timeout": float("nan")}, "timeout"),
        ({"no_graphics": "no"}, "no_graphics"),
        ({"no_graphics": True, "render_mode": "human"}, "needs graphics"),
        ({"render_mode": "rgb_array"}, "sends no pictures"),
    ],
)
def test_wrong_keywords(opened, build, keywords, cause):
    with pytest.raises(InvalidInput, match=cause):
        opened(ID, build, **keywords)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "/communicator_objects.UnityToExternalProto/Exchange"}, "open it with MLAgents-v0"),
        ({"version": "API-5"}, "speaks 'API-5'"),
        ({"size": 33}, "not one of Udacity's Banana builds"),
        ({"garble": 0}, "observation that cannot be read"),
    ],
)
def test_another_kind_of_player_is_named(opened, tmp_path, options, cause):
    build = Build(tmp_path, API4_PLAYER, **options)
    with pytest.raises(PlayerError, match=f"(?s){cause}.*the stand-in has started"):
        opened(ID, build).reset()
    assert not build.survivors()


def test_a_vector_has_a_time_limit_and_a_limit_on_its_players(build, tmp_path):
    with pytest.raises(InvalidInput, match="num_envs must be a whole number from 1 to 256"):
        BananaUnityVectorEnv(1024, file_name=build.path)
    assert not (tmp_path / "journal.jsonl").exists()
    with closing(
        BananaUnityVectorEnv(1, max_episode_steps=1, autoreset_mode="same_step", file_name=build.path)
    ) as envs:
        envs.reset(seed=0)
        *_, truncated, infos = envs.step([3])
    assert truncated[0] and infos["final_info"]["score"][0] == 1
