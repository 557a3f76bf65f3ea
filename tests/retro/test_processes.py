import gc
import os
import shutil
import signal
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError
from gymnasium.vector import AsyncVectorEnv

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.process import workers
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.workers import WorkerDied, start
from tests.retro.games import ARENA, arena_copy, make, make_vec

ID = "gym_arcade:gym_arcade/BossArena-v0"


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_a_second_environment_plays_as_the_first():
    with make(render_mode="rgb_array") as first, make(render_mode="rgb_array") as second:
        np.testing.assert_equal(first.reset(seed=1), second.reset(seed=1))
        for step in range(80):
            np.testing.assert_equal(first.step(step % 6), second.step(step % 6))
        assert np.array_equal(first.render(), second.render())
        worker = second.unwrapped._sessions[0].pid
    assert is_gone(worker)


def test_daemonic_workers_forked_beside_a_running_emulator_agree_with_make_vec(tmp_path):
    keywords = {"frame_skip": 30, "screen_size": (40, 60), "record": tmp_path}
    with make() as held:
        held.reset(seed=0)
        forked = AsyncVectorEnv([partial(gymnasium.make, ID, **keywords)] * 2, context="fork")
        with closing(forked), make_vec(2, **keywords) as native:
            np.testing.assert_equal(forked.reset(seed=5), native.reset(seed=5))
            for step in range(25):
                np.testing.assert_equal(forked.step([0, step % 8]), native.step([0, step % 8]))
        assert held.step(0)[4]["boss_hp"] == 240
    assert len(list(tmp_path.glob("*.bk2"))) == 8


def test_stable_baselines3_workers_run_beside_a_running_emulator():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    with make() as held, closing(vec_env.SubprocVecEnv([partial(gymnasium.make, ID)], "fork")) as envs:
        envs.seed(2)
        assert np.array_equal(envs.reset()[0], held.reset(seed=2)[0])
        assert np.array_equal(envs.step(np.array([5]))[0][0], held.step(5)[0])


def test_each_game_has_a_process_and_a_dead_one_is_an_error():
    with make_vec(2) as envs:
        envs.reset(seed=0)
        processes = [worker.pid for worker in envs.unwrapped._sessions]
        os.kill(processes[0], signal.SIGINT)
        envs.step([0, 0])
        os.kill(processes[1], signal.SIGKILL)
        for _ in range(2):
            with pytest.raises(WorkerDied, match="exit code -9"):
                envs.step([0, 0])
    assert all(map(is_gone, processes))
    with pytest.raises(ClosedEnvironmentError):
        envs.reset()


def test_a_users_own_file_is_run_apart_and_blamed_for_a_crash(tmp_path):
    with make() as shipped:
        assert not isinstance(shipped.unwrapped._sessions[0], workers.EmulatorWorker)
    with make(state=shutil.copy(ARENA / "CinderWarden.state", tmp_path / "Mine.state")) as env:
        os.kill(env.unwrapped._sessions[0].pid, signal.SIGABRT)
        with pytest.raises(WorkerDied, match=r"^Mine.state crashes the emulator"):
            env.reset()


def test_a_long_series_of_frames_is_no_hang(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_A_FRAME", 0.2)
    with closing(start(Emulator, ARENA / "rom.gba", untrusted=["rom.gba"])) as emulator:
        emulator.press(frames=20_000)
        assert emulator.screen().any()


@pytest.mark.parametrize(
    ("count", "keywords", "limit"),
    [
        (1024, {}, "num_envs must be a whole number from 1 to 256"),
        (1, {"screen_size": (4096, 4096), "frame_stack": 64}, "one observation would take 1,024 MiB"),
        (
            1,
            {"screen_size": (4096, 4096), "frame_stack": 64, "vectorization_mode": "sync"},
            "one observation would take 1,024 MiB",
        ),
        (256, {"screen_size": (4096, 4096)}, "one batch of observations would take 8,192 MiB"),
        (4, {"vectorization_mode": "sync"}, "emulators; close some first"),
    ],
)
def test_a_size_past_a_limit_is_refused_before_the_workers_start(monkeypatch, count, keywords, limit):
    monkeypatch.setattr(workers, "MAX_WORKERS", 2 + sum(worker.close.alive for worker in workers.EmulatorWorker._made))
    with pytest.raises(InvalidInput, match=limit):
        make_vec(count, **keywords)
    gc.collect()


@pytest.mark.parametrize(("limit", "expected"), [(-1, [False] * 5), (2, [False, True, False, False, True])])
def test_a_vector_truncates_each_episode_at_its_time_limit(limit, expected):
    with make_vec(1, max_episode_steps=limit) as envs:
        envs.reset(seed=0)
        assert [envs.step([0])[3][0] for _ in expected] == expected


def test_a_state_holds_none_of_this_processs_freed_memory():
    with closing(Emulator(ARENA / "rom.gba")) as emulator:
        size, states = len(emulator.state()), set()
        for filler in b"abc":
            assert bytes([filler]) * size
            states.add(emulator.state())
    assert len(states) == 1


def test_a_fault_found_in_a_worker_reaches_the_user(tmp_path):
    folder = arena_copy(tmp_path, {"done": {"variables": {"player_hp": {"op": "positive"}}}})
    with pytest.raises(InvalidInput, match="done: is true as soon as"):
        make_vec(1, "RetroGame-v0", game=folder)


def test_a_refused_environment_frees_this_processs_emulator():
    with pytest.raises(InvalidInput) as refusal:
        make(screen_size=(4096, 4096), frame_stack=64)
    with make() as env:
        assert not isinstance(env.unwrapped._sessions[0], workers.EmulatorWorker), refusal


def test_the_reply_to_an_interrupted_call_is_not_taken_for_the_next():
    with closing(start(Emulator, ARENA / "rom.gba", untrusted=["rom.gba"])) as emulator:
        emulator.send("screen")
        assert emulator.frame_rate() == pytest.approx(59.7275, abs=1e-3)
