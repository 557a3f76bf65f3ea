"""What every registered id promises."""

import copy
import pickle
import warnings
from contextlib import ExitStack, closing
from importlib import import_module

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from gym_arcade.errors import InvalidInput
from gym_arcade.registration import ENVIRONMENTS, qualified
from gym_arcade.traits import frame_rate, traits_of
from gym_arcade.wrappers import VectorFrameStack


def ids_of(*families):
    return [name for name, entry in ENVIRONMENTS.items() if entry.env.partition(".")[0] in families]


BUILT_IN = [name for name in ENVIRONMENTS if name not in ids_of("retro", "unity")]
NATIVE_VECTOR = [*BUILT_IN, *ids_of("retro")]
every_id = pytest.mark.parametrize("env_id", ENVIRONMENTS)
built_in = pytest.mark.parametrize("env_id", BUILT_IN)


@pytest.fixture
def keywords(env_id, tmp_path, monkeypatch):
    """What an id needs in order to be made here: a stand-in player, say."""
    if env_id in BUILT_IN:
        return {}
    family = ENVIRONMENTS[env_id].env.partition(".")[0]
    return import_module(f"tests.{family}.conformance").keywords(env_id, tmp_path, monkeypatch)


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda env: stack.enter_context(closing(env))


@pytest.fixture
def make(env_id, keywords, opened):
    return lambda **more: opened(gymnasium.make(qualified(env_id), **keywords, **more))


@pytest.fixture
def make_vec(env_id, keywords, opened):
    return lambda *args, **more: opened(gymnasium.make_vec(qualified(env_id), *args, **keywords, **more))


def play(env, steps, seed=0):
    """Everything that an environment returns under seeded random actions."""
    env.action_space.seed(seed)
    results = []
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if not hasattr(env, "num_envs") and (results[-1][2] or results[-1][3]):
            results.append(env.reset())
    return results


def same(first, second):
    return data_equivalence(first, second, exact=True)


@every_id
def test_is_registered_bare_and_in_our_namespace(env_id):
    assert gymnasium.spec(env_id).entry_point == gymnasium.spec(f"gym_arcade/{env_id}").entry_point


@every_id
def test_passes_gymnasiums_checker(env_id, make):
    check_env(make().unwrapped, skip_render_check=env_id == "MLAgents-v0")


@every_id
def test_passes_sb3s_checker(make):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(make(), warn=False)


@every_id
def test_a_seed_repeats_and_observations_are_fresh_and_in_their_space(make):
    env = make()
    first, second = ([env.reset(seed=2**40), *play(env, 60)] for _ in range(2))
    assert same(first, second)
    assert all(result[0] in env.observation_space for result in first)
    assert not np.shares_memory(first[1][0], first[2][0])
    assert all(type(result[1]) is float for result in first if len(result) == 5)


@pytest.mark.parametrize("env_id", [name for name in ENVIRONMENTS if name != "MLAgents-v0"])
def test_refuses_wrong_actions(make):
    env = make().unwrapped
    env.reset(seed=0)
    for action in (env.action_space.n, -1, None, 0.7, "1", [0, 1], float("nan")):
        with pytest.raises(InvalidInput, match="action"):
            env.step(action)


@every_id
def test_refuses_wrong_keywords(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour'"):
        make(colour="blue")
    with pytest.raises(InvalidInput, match="render_mode"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        make(render_mode="ascii")


@pytest.mark.parametrize("env_id", NATIVE_VECTOR)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_native_vector_equals_sync_vector(env_id, mode, make_vec):
    count, steps, limit = (5, 130, 60) if env_id in BUILT_IN else (2, 25, 10)
    shared = {"max_episode_steps": limit, "frame_stack": 3}
    native = make_vec(count, autoreset_mode=mode, **shared)
    sync = make_vec(count, "sync", {"autoreset_mode": mode}, **shared)
    assert type(native.unwrapped) is not type(sync)
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert same(native.reset(seed=7), sync.reset(seed=7))
    random, endings = np.random.default_rng(0), 0
    for step in range(steps):
        actions = random.integers(native.single_action_space.n, size=count) * (random.random(count) < 0.3)
        ours, theirs = native.step(actions), sync.step(actions)
        assert same(ours, theirs)
        ended = ours[2] | ours[3]
        endings += ended.sum()
        if step == 3 or (mode is AutoresetMode.DISABLED and ended.any()):
            mask, seed = (np.arange(count) == 1, 99) if step == 3 else (ended, None)
            assert same(*(envs.reset(seed=seed, options={"reset_mask": mask}) for envs in (native, sync)))
    assert endings >= count


@pytest.mark.parametrize("env_id", NATIVE_VECTOR)
def test_vector_refuses_wrong_batches(make_vec):
    envs = make_vec(2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    for actions in ([0], [[0, 0]], [0, 10**6], [-1, 0], [0.5, 0], None, 0, [[0], [0, 1]], "01"):
        with pytest.raises(InvalidInput, match="actions"):
            envs.step(actions)
    for keywords in ({"seed": [1]}, {"seed": -1}, {"options": {"reset_mask": [0, 1]}}):
        with pytest.raises(InvalidInput):
            envs.reset(**keywords)
    envs.step([0, 0])
    with pytest.raises(ResetNeeded, match="reset_mask"):
        envs.step([0, 0])


@pytest.mark.parametrize("env_id", NATIVE_VECTOR)
def test_renders_the_same_frames_for_a_seed(make):
    env, window = make(render_mode="rgb_array"), make(render_mode="human")
    frames = []
    for _ in range(2):
        env.reset(seed=3)
        play(env, 10)
        frames.append(env.render())
    assert frames[0].dtype == np.uint8 and frames[0].shape[2] == 3 and frames[0].std() > 10
    assert same(*frames)
    assert same([env.reset(seed=3), *play(env, 2)], [window.reset(seed=3), *play(window, 2)])


@built_in
def test_gymnasiums_play_turns_keys_into_actions(env_id, make):
    pygame = pytest.importorskip("pygame")
    from gymnasium.utils.play import play

    env, taken = make(render_mode="rgb_array", **{"frame_skip": 4} if "Features" in env_id else {}), []
    key = pygame.K_SPACE if "Flappy" in env_id else pygame.K_DOWN

    def press_and_then_quit(before, after, action, *rest):
        taken.append(action)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE if action else key))

    play(env, callback=press_and_then_quit)
    assert taken == [0, 1]


@pytest.mark.parametrize("env_id", [name for name in ENVIRONMENTS if name != "FlappyBird-v0"])
def test_an_unknown_reset_option_is_refused(make, make_vec):
    for env in (make(), make_vec(1)):
        with pytest.raises(InvalidInput, match="no reset option 'level'"):
            env.reset(options={"level": 2})


def test_render_fps_is_whole_and_the_rate_stays_exact():
    for skip, whole in ((1, 30), (4, 8), (1000, 1)):
        env = gymnasium.Wrapper(gymnasium.make("FlappyBirdFeatures-v0", frame_skip=skip))
        assert (env.metadata["render_fps"], frame_rate(env)) == (whole, 30 / skip)
    env.metadata = env.metadata | {"render_fps": 5}
    assert frame_rate(env) == 5


@built_in
def test_a_vector_renders_each_game_as_a_single_would(make, make_vec):
    env, envs = make(render_mode="rgb_array"), make_vec(2, render_mode="rgb_array")
    env.reset(seed=6)
    envs.reset(seed=5)
    assert same(envs.render()[1], env.render())


@built_in
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_continues_the_same_game(clone, make, make_vec, opened):
    for env in (make(frame_stack=2, render_mode="rgb_array"), make_vec(4, num_threads=2, render_mode="rgb_array")):
        env.reset(seed=1)
        play(env, 20)
        env.render()
        twin = opened(clone(env))
        assert same(play(twin, 310), play(env, 310))


@built_in
@pytest.mark.parametrize("steps", [0, 5, 31, 300])
def test_a_snapshot_replays_the_same_steps_anywhere(steps, make, make_vec):
    env, other, envs = make(frame_stack=3).unwrapped, make(frame_stack=3).unwrapped, make_vec(3, frame_stack=3)
    observation, ended = env.reset(seed=1)[0], False
    while steps and not ended:
        observation, _, *endings, _ = env.step(0)
        steps, ended = steps - 1, any(endings)
    state = pickle.loads(pickle.dumps(env.clone_state()))

    def go_on(env):
        return [env.reset() if ended else env.step(0), *play(env, 70)]

    expected = go_on(env)
    for each in (env, other):
        assert same(each.restore_state(state), observation)
        assert same(go_on(each), expected)
    assert (envs.restore_state(state) == observation).all()
    assert (envs.step([0, 0, 0])[0] == expected[0][0]).all()


@built_in
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_batch_restores_some_games_and_leaves_the_rest(mode, make_vec):
    envs, twin = (make_vec(4, autoreset_mode=mode, max_episode_steps=10, frame_stack=2) for _ in range(2))
    for each in (envs, twin):
        each.reset(seed=0)
        play(each, 10)
    state, expected = envs.clone_state(), play(envs, 25)
    envs.restore_state(state)
    assert same(play(envs, 25), expected)
    before = play(twin, 25)[-1][0]
    observations = envs.restore_state(state[0], indices=[1, 3])
    assert same(observations[::2], before[::2]) and same(observations[1], twin.restore_state(state)[0])
    assert same(envs.step([0] * 4)[0][3], twin.step([0] * 4)[0][0])


@built_in
def test_a_snapshot_is_refused_under_another_id_or_other_keywords(env_id, make):
    env = make().unwrapped
    with pytest.raises(ResetNeeded):
        env.clone_state()
    for other in (make(frame_stack=5), *(gymnasium.make(qualified(name)) for name in BUILT_IN if name != env_id)):
        other.reset()
        with pytest.raises(InvalidInput, match="same id and keywords"):
            env.restore_state(other.unwrapped.clone_state())


@pytest.mark.parametrize("env_id", ["FlappyBirdFeatures-v0", "BossArena-v0"])
def test_native_vector_takes_what_a_sync_vector_takes(make_vec):
    native, sync = (make_vec(2, mode, max_episode_steps=9) for mode in (None, "sync"))
    for seed in (3, [4, 5], (6, None), np.array([7, 8]), range(2), None):
        assert same(native.reset(seed=seed, options={}), sync.reset(seed=seed, options={}))
    column = np.array([[1], [0]])
    for actions in (
        [1.0, 0.0],
        (True, False),
        column,
        np.float32(column),
        [[1], 0],
        range(2),
        np.array([1, 0], object),
    ):
        assert same(native.step(actions), sync.step(actions))
    assert same(native.step(iter([0, 1])), sync.step(iter([0, 1])))
    assert native.step([0, 0])[3].all() and sync.step([0, 0])[3].all()
    assert same(native.step([None, -1]), sync.step([None, -1]))  # both games restart, and ignore their actions


@pytest.mark.parametrize("env_id", NATIVE_VECTOR)
def test_native_vector_reaches_its_games_as_a_sync_vector_does(make_vec):
    def answers(envs):
        envs.reset(seed=0)
        envs.set_attr("mine", 1)
        yield envs.get_attr("mine")
        envs.set_attr("mine", ["a", "b"])
        yield envs.call("get_wrapper_attr", "mine")
        yield envs.call("set_wrapper_attr", "mine", 2), envs.call("set_wrapper_attr", "yours", 2, force=False)
        yield envs.call("mine"), envs.call("has_wrapper_attr", "mine"), envs.call("has_wrapper_attr", "yours")
        yield [envs.get_attr(name) for name in ("observation_space", "action_space", "render_mode", "frame_stack")]
        yield [picture.tobytes() for picture in envs.call("render")]
        yield [(observation.tobytes(), info) for observation, info in envs.call("reset", seed=4)]
        with pytest.raises(AttributeError, match="yours"):
            envs.get_attr("yours")
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("mine", [1, 2, 3])

    native, sync = (make_vec(2, mode, render_mode="rgb_array") for mode in (None, "sync"))
    assert list(answers(native)) == list(answers(sync))
    native.call_on([1], "set_wrapper_attr", "mine", 3)
    assert native.get_attr("mine") == (2, 3)
    with pytest.raises(InvalidInput, match="frame_stack"):
        native.set_attr("frame_stack", 2)


@built_in
def test_threads_change_nothing(make_vec):
    alone, together = make_vec(37), make_vec(37, num_threads=2)
    assert same(*([envs.reset(seed=2), *play(envs, 70)] for envs in (alone, together)))


@built_in
def test_works_in_worker_processes(env_id, make_vec, opened):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    native, workers = make_vec(2), make_vec(2, "async")
    assert same(*([envs.reset(seed=2), *play(envs, 70)] for envs in (native, workers)))
    sb3 = opened(vec_env.SubprocVecEnv([lambda: gymnasium.make(f"gym_arcade:{env_id}")] * 2, "fork"))
    sb3.seed(2)
    assert same(sb3.reset(), native.reset(seed=2)[0])
    assert same(sb3.step(np.array([1, 0]))[0], native.step([1, 0])[0])


@built_in
def test_works_under_stock_wrappers(make, make_vec):
    wrappers = gymnasium.wrappers
    env = wrappers.RecordEpisodeStatistics(wrappers.FrameStackObservation(wrappers.TimeLimit(make(), 20), 2))
    envs = wrappers.vector.RecordEpisodeStatistics(
        wrappers.vector.NormalizeObservation(make_vec(2, max_episode_steps=20))
    )
    env.reset(seed=0)
    envs.reset(seed=0)
    assert play(env, 20)[19][4]["episode"]["l"] == 20
    assert play(envs, 20)[19][4]["episode"]["l"].tolist() == [20, 20]


@built_in
def test_an_oversized_batch_is_refused_at_once(make_vec):
    with pytest.raises(InvalidInput, match="num_envs"):
        make_vec(10**9)
    with pytest.raises(InvalidInput, match="frame_stack"):
        make_vec(1, frame_stack=10**6)
    envs = make_vec(20_000, render_mode="rgb_array", frame_stack=1)
    envs.reset(seed=0)
    with pytest.raises(InvalidInput, match="a picture of every game"):
        envs.render()


@pytest.mark.parametrize("env_id", [name for name in BUILT_IN if "Pixels" in name])
def test_oversized_observations_are_refused_at_once(make, make_vec):
    with pytest.raises(InvalidInput, match="one observation"):
        make(screen_size=(4096, 4096), frame_stack=64)
    with pytest.raises(InvalidInput, match="one batch"):
        make_vec(2**20)
    with pytest.raises(InvalidInput, match="one batch"):
        VectorFrameStack(make_vec(4096), 64)


@built_in
def test_a_large_batch_is_seeded_as_singles_are(make, make_vec):
    env, envs = make(), make_vec(40)
    envs.reset()
    assert len(set(envs.unwrapped.states["stream"].tolist())) == 40
    assert same(envs.reset(seed=[None] * 20 + [*range(2**40, 2**40 + 20)])[0][-1], env.reset(seed=2**40 + 19)[0])
    for _ in range(25):
        assert same(envs.step(np.zeros(40, int))[0][-1], env.step(0)[0])


@built_in
def test_observing_changes_nothing(make):
    env = make(frame_stack=1).unwrapped
    env.reset(seed=0)
    frame = np.empty(env.observation_space.low.size, env.observation_space.dtype)
    for _ in range(25):
        observation = env.step(0)[0]
        env.states["status"]["reward"] = 0.1  # which lidar charges for when something is close
        before = env.states.tobytes()
        env.game.kernels.observe(env.states[0], env.game.rules[0], frame)
        assert (env.states.tobytes(), frame.tolist()) == (before, observation.ravel().tolist())


@built_in
def test_declares_its_traits_on_the_class_and_under_wrappers(env_id, make, make_vec):
    spec, env = gymnasium.spec(env_id), gymnasium.Wrapper(make())
    single, vector = (load_env_creator(entry).traits for entry in (spec.entry_point, spec.vector_entry_point))
    assert single == vector
    assert single.game == traits_of(env).game == traits_of(make_vec(2)).game == traits_of(make_vec(2, "sync")).game
    assert len(single.keys) == len(single.action_names) == env.action_space.n
    assert single.score_key in env.reset()[1]


@pytest.mark.parametrize("env_id", [name for name in BUILT_IN if "Flappy" in name])
def test_a_score_limit_can_be_set_in_mid_episode(make, make_vec):
    for env, action in ((make(score_limit=None).unwrapped, 0), (make_vec(1, score_limit=None), [0])):
        env.reset(seed=0)
        assert env.score_limit is None and not env.step(action)[3]
        with pytest.raises(InvalidInput, match="score_limit"):
            env.score_limit = -1
        env.score_limit = 0
        assert env.score_limit == 0 and env.step(action)[3]
