"""A player's life and death, which both protocols share."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import gymnasium
import pytest
from gymnasium.error import ResetNeeded

from gym_arcade.unity.player import PlayerError
from tests.unity.stand_ins import API4_PLAYER, Build

ID = "BananaUnity-v0"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@on_linux
def test_each_player_has_its_own_port_on_loopback_alone(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    opened(ID, build), opened(ID, build)
    assert len(set(build.noted("port"))) == 2
    tables = [table.read_text().splitlines()[1:] for table in Path("/proc/net").glob("tcp*")]
    listening = [row[1] for table in tables for row in map(str.split, table) if row[3] == "0A"]
    for port in build.noted("port"):
        hosts = {address.split(":")[0] for address in listening if address.endswith(f":{port:04X}")}
        assert hosts in ({"0100007F"}, {"0000000000000000FFFF00000100007F"})


def test_close_asks_the_player_to_quit_and_leaves_nothing(opened, tmp_path, monkeypatch):
    build, scratch = Build(tmp_path, API4_PLAYER, children=True), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for _ in range(2):
        env = opened(ID, build)
        env.reset()
        assert len(build.survivors()) == 3
        env.close()
        assert build.noted("command")[-1] == "quit"
        assert not build.survivors()
        assert not list(scratch.iterdir())


def test_a_player_that_will_not_quit_is_killed(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER, fault=["quit", "hang"])
    opened(ID, build).close()
    assert not build.survivors()


def test_a_forgotten_environment_takes_its_player_along(tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    gymnasium.make(ID, file_name=build.path).reset()
    gc.collect()
    assert not build.survivors()


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "os.kill(os.getpid(), 9)",
        "os.kill(os.getpid(), 9) if os.fork() else sys.stdin.read()",
        "(os.wait(), env.step(0)) if os.fork() else sys.exit()",
    ],
    ids=["exit", "killed", "killed, with a fork living on", "a fork exits first"],
)
def test_no_player_outlives_the_interpreter(tmp_path, ending):
    build = Build(tmp_path, API4_PLAYER, children=True)
    script = f"import os, sys, gymnasium; env = gymnasium.make('gym_arcade:{ID}', file_name=sys.argv[1]); env.reset()"
    with subprocess.Popen([sys.executable, "-c", f"{script}; {ending}", build.path], stdin=subprocess.PIPE) as python:
        assert python.wait(60) == (-9 if "kill" in ending else 0)
        assert len(build.noted("pid")) == 3
        assert not build.survivors(patience=10)


@on_linux
@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
def test_no_player_outlives_its_relay(opened, tmp_path, blow):
    build = Build(tmp_path, API4_PLAYER, fault=[1, "hang"])
    env = opened(ID, build)
    env.reset()
    threading.Timer(0.2, os.kill, (build.noted("relay")[0], blow)).start()
    with pytest.raises(PlayerError, match="lost its relay process"):
        env.step(0)
    assert not build.survivors(patience=10)


@pytest.mark.parametrize(
    ("fault", "timeout", "cause"),
    [
        (["start", "exit"], 600, "exited with code 3"),
        (["start", "hang"], 3, "did not connect within 3 s"),
        ([2, "hang"], 3, "was silent for 3 s"),
        ([2, "crash"], 600, "(?s)died of signal 9.*the academy is up"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_the_log(opened, tmp_path, fault, timeout, cause):
    build = Build(tmp_path, API4_PLAYER, fault=fault, children=True)
    with pytest.raises(PlayerError, match=cause) as caught:
        env = opened(ID, build, timeout=timeout)
        env.reset(), env.step(0), env.step(0)
    assert f"about to {fault[1]}" in str(caught.value)
    assert not build.survivors()


def test_a_file_that_is_no_program(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    build.path.write_bytes(b"MZ\x90\x00")
    with pytest.raises(PlayerError, match=r"could not be started \(Exec format error"):
        opened(ID, build)


def test_only_the_end_of_a_long_log_is_quoted(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    build.path.write_text("#!/bin/sh\nseq 100000\nprintf 'no libGL \\377' >&2\nexit 1\n")
    with pytest.raises(PlayerError, match="100000\n  no libGL") as caught:
        opened(ID, build)
    assert len(str(caught.value).splitlines()) < 20


def test_reset_replaces_a_player_that_died(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER)
    env = opened(ID, build)
    env.reset()
    os.kill(build.noted("pid")[0], signal.SIGKILL)
    with pytest.raises(PlayerError, match="died of signal 9"):
        env.step(0)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    assert env.step(3)[1] == 1


def test_reset_recovers_from_ctrl_c(opened, tmp_path):
    build = Build(tmp_path, API4_PLAYER, fault=[2, "hang"])
    env = opened(ID, build)
    env.reset(), env.step(0)
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1)).start()
            env.step(0)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert not build.survivors()
    assert env.reset()[0][35] == 0


def test_the_player_is_told_to_bypass_any_proxy(opened, tmp_path, monkeypatch):
    build = Build(tmp_path, API4_PLAYER)
    build.path.write_text('#!/bin/sh\necho "[$no_proxy]"\n')
    monkeypatch.setenv("no_proxy", "mine")
    with pytest.raises(PlayerError, match=r"\[mine,localhost,127.0.0.1\]"):
        opened(ID, build)
