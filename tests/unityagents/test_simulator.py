"""The course's interface on the simulator, against the original's recorded types and against our own ids."""

import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import gymnasium
import numpy as np
import pytest

from gym_arcade.engine.window import Window
from gym_arcade.unityagents import UnityActionException, UnityEnvironment, UnityEnvironmentException

BRAIN = "BananaBrain"
BUILDS = [("Banana.app", "Banana-v0"), ("VisualBanana.app", "BananaPixels-v1")]


def started():
    env = UnityEnvironment()
    env.reset()
    return env


def seen(info):
    return (info.visual_observations or [info.vector_observations])[0]


def layout(value):
    if isinstance(value, np.ndarray):
        assert value.dtype == np.float64 and value.flags.c_contiguous and value.flags.writeable
        return value.shape
    return [layout(item) for item in value] if type(value) is list else type(value)


@pytest.mark.parametrize("visual", [False, True])
def test_names_types_and_shapes_are_the_originals(visual):
    env = UnityEnvironment("...", 2, 6000, None, 0, False, False, visual=visual)
    assert env.brain_names == env.external_brain_names == list(env.brains) == [BRAIN]
    assert (env.number_brains, env.number_external_brains, env.academy_name, env.port) == (1, 1, "Academy", 6002)
    assert (env.curriculum.get_lesson_number, env.curriculum.get_config(), type(env.logfile_path)) == (0, {}, str)
    assert json.loads(json.dumps(vars(env.brains[BRAIN]))) == {  # JSON refuses NumPy's integers
        "brain_name": BRAIN,
        "vector_observation_space_size": 0 if visual else 37,
        "vector_observation_space_type": "continuous",
        "num_stacked_vector_observations": 1,
        "number_visual_observations": 1 if visual else 0,
        "camera_resolutions": [{"height": 84, "width": 84, "blackAndWhite": False}] if visual else [],
        "vector_action_space_size": 4,
        "vector_action_space_type": "discrete",
        "vector_action_descriptions": ["", "", "", ""],
    }
    assert BRAIN in str(env.brains[BRAIN]) in str(env)
    for report in (env.reset(), *(env.step(0) for _ in range(300))):
        assert list(report) == [BRAIN]
        assert {name: layout(value) for name, value in vars(report[BRAIN]).items()} == {
            "vector_observations": (1, 0 if visual else 37),
            "visual_observations": [(1, 84, 84, 3)] if visual else [],
            "rewards": [float],
            "local_done": [bool],
            "max_reached": [bool],
            "agents": [int],
            "memories": (0, 0),
            "previous_vector_actions": (1, 1),
            "text_observations": [str],
            "previous_text_actions": [str],
        }


@pytest.mark.parametrize(("file_name", "env_id"), BUILDS)
def test_it_plays_our_id_and_step_300_shows_the_next_world(file_name, env_id):
    env, ours = UnityEnvironment(file_name, seed=5), gymnasium.make(f"gym_arcade/{env_id}")
    infos, expected, rewards = [], [], []
    assert env.global_done is None
    for seed in (5, None):
        infos.append(env.reset()[BRAIN])
        expected.append(ours.reset(seed=seed)[0])
        rewards.append(0)
        for step in range(1, 301):
            assert env.global_done is False
            action = 0 if step % 10 < 7 else 3
            infos.append(info := env.step(action)[BRAIN])
            observation, reward, *_ = ours.step(action)
            expected.append(ours.reset()[0] if step == 300 else observation)
            rewards.append(reward)
            assert info.local_done == info.max_reached == [env.global_done] == [step == 300]
        with pytest.raises(UnityActionException, match="call reset"):
            env.step(0)
    # Compared only now, so that an array which a later step wrote over would show.
    for info, observation in zip(infos, expected, strict=True):
        assert np.array_equal(seen(info)[0], observation.transpose(1, 2, 0) / 255 if "Pix" in env_id else observation)
    assert [info.rewards[0] for info in infos] == rewards and any(rewards)


def test_a_reset_in_mid_episode_gives_300_more_steps():
    env = started()
    env.step(0)
    env.reset()
    assert [env.step(0)[BRAIN].local_done[0] for _ in range(300)].index(True) == 299


def test_seeds():
    worlds = [seen(UnityEnvironment(seed=seed).reset()[BRAIN]).tobytes() for seed in (0, 1, -1, 2**40, None, None)]
    assert len(set(worlds)) == 6
    assert seen(UnityEnvironment().reset()[BRAIN]).tobytes() == worlds[0]


@pytest.mark.parametrize(
    ("file_name", "cameras"),
    [
        (None, 0),
        ("...", 0),
        ("/data/Banana_Linux_NoVis/Banana.x86_64", 0),
        ("/home/soccer_fan/p2_reacher/Banana.app", 0),
        ("VisualBanana_Linux/Banana.x86_64", 1),
        (Path("visual_banana/Banana"), 1),
        (PureWindowsPath(r"C:\VISUALBANANA_Windows_x86\Banana.exe"), 1),
    ],
)
def test_the_name_picks_the_build_and_the_keyword_overrides_it(file_name, cameras):
    assert UnityEnvironment(file_name).brains[BRAIN].number_visual_observations == cameras
    assert UnityEnvironment(file_name, visual=not cameras).brains[BRAIN].number_visual_observations == 1 - cameras


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"file_name": "Reacher.app"}, "course's Reacher"),
        ({"file_name": "banana_project/Tennis_Linux/Tennis.x86_64"}, "course's Tennis"),
        ({"file_name": r"crawler_windows\run.exe"}, "course's Crawler"),
        ({"file_name": "visual/SOCCER"}, "course's Soccer"),
        ({"curriculum": "lessons.json"}, "leave curriculum out"),
        ({"seed": 0.5}, "seed must be"),
        ({"visual": "no"}, "visual must be"),
        ({"simulator": "False"}, "simulator must be"),
        ({"simulator": False, "docker_training": True}, "xvfb-run"),
    ],
)
def test_what_cannot_be_had_is_refused(keywords, cause):
    with pytest.raises(UnityEnvironmentException, match=cause):
        UnityEnvironment(**keywords)


def assert_acts_as(number, actions):
    env, twin = started(), started()
    for action in actions:
        info = env.step(action)[BRAIN]
        assert info.previous_vector_actions.tolist() == [[number]]
        assert np.array_equal(seen(info), seen(twin.step(number)[BRAIN]))


def test_any_form_of_one_number_is_an_action():
    scalars = [kind(2) for kind in (int, float, *(np.dtype(code).type for code in "bBhHiIlLqQefdg"))]
    forms = [form for one in scalars for form in (one, [one], (one,), [[one]], np.array(one), [np.array([one])])]
    assert_acts_as(2, [*forms, *({BRAIN: form} for form in forms)])
    assert_acts_as(0, [None, {}])


def test_any_torch_scalar_is_an_action():
    torch = pytest.importorskip("torch")
    kinds = (torch.uint8, torch.int32, torch.int64, torch.float16, torch.bfloat16, torch.float32)
    scalars = [torch.tensor(3.0, requires_grad=True), *(torch.tensor(3, dtype=kind) for kind in kinds)]
    assert_acts_as(3, [form for one in scalars for form in (one, [one], one.view(1, 1), {BRAIN: one})])


def test_a_wrong_call_costs_nothing():
    env = UnityEnvironment()
    with pytest.raises(UnityActionException, match="call reset"):
        env.step(0)
    env.reset(config={}, lesson=0)
    with pytest.raises(UnityEnvironmentException, match="no reset parameters"):
        env.reset(config={"gravity": 1})
    for action, cause in [
        *((wrong, "from 0 to 3") for wrong in (4, -1, 0.5, np.nan, "1", object())),
        *((wrong, "give one action") for wrong in ([], [0, 1], np.zeros((1, 4)))),
        ({"TennisBrain": 0}, "no brain 'TennisBrain'"),
    ]:
        with pytest.raises(UnityActionException, match=cause):
            env.step(action)
    with pytest.raises(UnityActionException, match="memory must be numbers"):
        env.step(0, "remember")
    assert np.array_equal(seen(env.step(0)[BRAIN]), seen(started().step(0)[BRAIN]))


def test_memory_and_text_come_back():
    env = started()
    for memory, text in [([1, 2], "hi"), ({BRAIN: np.array([[1, 2]])}, {BRAIN: ["hi"]})]:
        info = env.step(0, memory, text)[BRAIN]
        assert (info.memories.tolist(), info.previous_text_actions) == ([[1, 2]], ["hi"])
    info = env.step(0, {}, {})[BRAIN]
    assert (info.memories.shape, info.previous_text_actions) == ((0, 0), [""])


def test_a_closed_environment_refuses_every_call_and_another_works():
    env = started()
    env.close()
    for call in (env.reset, env.step, env.close):
        with pytest.raises(UnityEnvironmentException, match="closed"):
            call()
    assert started().step()[BRAIN].local_done == [False]


@pytest.mark.parametrize("file_name", dict(BUILDS))
def test_a_window_lasts_for_one_watched_episode_and_changes_nothing(monkeypatch, file_name):
    pytest.importorskip("pygame")
    events = []
    monkeypatch.setattr(Window, "show", lambda self, frame: events.append(frame.shape[-1]))
    monkeypatch.setattr(Window, "close", lambda self: events.append("closed"))
    env, unwatched = UnityEnvironment(file_name), UnityEnvironment(file_name, no_graphics=True)
    assert np.array_equal(*(seen(one.reset(train_mode=False)[BRAIN]) for one in (env, unwatched)))
    for _ in range(300):
        assert np.array_equal(*(seen(one.step(0)[BRAIN]) for one in (env, unwatched)))
    assert events == [3] * 301 + ["closed"]
    events.clear()
    env.reset(train_mode=False)
    env.reset(train_mode=True)
    env.step(0)
    assert events == [3, "closed"]


NOTEBOOK = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))  # which makes their import fail
from gym_arcade.unityagents import UnityEnvironment

for name in ("Banana.app", "Banana.app", "VisualBanana.app"):
    env = UnityEnvironment(file_name=name)
    env.reset(train_mode=False)
    print([env.step(0)["BananaBrain"].local_done[0] for _ in range(300)].index(True))
    env.close()
"""
EXTRAS = "pygame imageio_ffmpeg torch stable_baselines3 sb3_contrib tensorboard matplotlib stable_retro grpc ray"


@pytest.mark.parametrize(
    ("missing", "reason"), [(f"{EXTRAS} pure_protobuf mlagents_envs", '".[play]"'), ("", "no display")]
)
def test_it_says_once_what_it_is_and_plays_on_with_no_extras_or_no_display(missing, reason):
    if not missing:
        pytest.importorskip("pygame")
        if sys.platform != "linux":
            pytest.skip("only Linux can be without a display")
    hidden = ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
    variables = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-c", NOTEBOOK, *missing.split()]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["299"] * 3
    assert [done.stderr.count(text) for text in ("simulator of Banana", "of VisualBanana", reason)] == [1, 1, 1]


def test_networks_trained_in_the_real_player_score_as_their_authors_report(reference_data):
    folder, errors = reference_data / "banana" / "agents", []
    for agent in json.loads((folder / "index.json").read_text()):
        weights, env, total = dict(np.load(folder / agent["file"])), UnityEnvironment(), 0
        for _ in range(20):
            info = env.reset()[BRAIN]
            while not info.local_done[0]:
                values = weights["w0"] @ info.vector_observations[0] + weights["b0"]
                for layer in range(1, len(weights) // 2):
                    values = weights[f"w{layer}"] @ np.maximum(values, 0) + weights[f"b{layer}"]
                info = env.step(values.argmax())[BRAIN]
                total += info.rewards[0]
        errors.append(total / 20 - agent["reported"])
    assert len(errors) == 8 and abs(np.mean(errors)) < 1.5
