"""Sweeps on a real Ray, on loopback."""

import ipaddress
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from gym_arcade.cli import main
from gym_arcade.runs import RunFolder, Training
from gym_arcade.runs.files import read_arrays
from gym_arcade.runs.sweep.cluster import on_loopback

pytest.importorskip("ray")

SWEEP = [sys.executable, "-m", "gym_arcade", "sweep"]
BRIEF = ["--cap", "5", "--selection.games", "2", "--selection.cap", "5", "--eval-episodes", "2", "--json"]
# A table this coarse never masters the game, so only `steps` or `seconds` ends its run.
ENDLESS = ["flappy-qtable", "--agent.grid-x", "100", "--agent.grid-y", "100", "--steps", str(10**14), *BRIEF]
# The first trial warms the worker up, so that the second's time goes on training.
QUICK_THEN_SLOW = [*ENDLESS, "--seeds", 1, "--grid", "seconds=0.1,12"]
# A network of its own, where a stray call reaches nothing, with an outside address for Ray to prefer.
SEALED = "ip link set lo up && ip link add out type veth && ip addr add 192.0.2.2/24 dev out && ip link set out up"
SEALED = ["unshare", "--map-root-user", "--net", "sh", "-c", SEALED + ' && ip route add default dev out && "$@"', "-"]


@pytest.fixture
def start():
    started = []

    def start(*options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([*SWEEP, *map(str, options)], text=True, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for sweep in started:
        with suppress(ProcessLookupError):
            os.killpg(sweep.pid, signal.SIGKILL)
        sweep.communicate()


def quick_and_slow(out):
    return [RunFolder(out / f"flappy-qtable-seconds={seconds}-seed1") for seconds in (0.1, 12)]


def saved_curve(folder):
    """Less its last point, to which a trial may yet add a score."""
    return [tuple(point) for point in read_arrays(folder.checkpoint_file)[1]["curve"][:-1]]


def wait_for(condition, sweep=None):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert sweep is None or sweep.poll() is None, sweep.communicate()
        time.sleep(0.05)
    return found


def trials_of(sweep):
    printed, complaint = sweep.communicate(timeout=300)
    assert sweep.returncode == 0, complaint
    return json.loads(printed)["trials"]


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def processes_naming(text):
    return subprocess.run(["grep", "-ls", text, *Path("/proc").glob("[0-9]*/environ")], capture_output=True).stdout


def test_a_private_ray_stays_on_loopback_and_trains_what_train_would(tmp_path):
    if not all(map(shutil.which, ("strace", "unshare", "ip"))) or subprocess.run([*SEALED, "true"]).returncode:
        pytest.skip("needs strace, iproute2 and the right to make a network namespace")
    trace, home = tmp_path / "trace", tmp_path / "home"
    home.mkdir()
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg", "-o", trace]
    options = ["flappy-dqn", "--seeds", "2", "--grid", "gamma=0.9,0.99", "--steps", "6000", "--out", tmp_path / "out"]
    options += ["--agent.learning-starts", "1000", "--workers", "1", *BRIEF]
    # Even a user's own wish for statistics or another cluster does not reach the private one.
    hostile = {"RAY_USAGE_STATS_ENABLED": "1", "RAY_ADDRESS": "127.0.0.1:1"}
    env = os.environ | hostile | {"HOME": str(home), "XDG_CACHE_HOME": str(Path.home() / ".cache")}
    printed = subprocess.run([*SEALED, *strace, *SWEEP, *options], env=env, stdout=subprocess.PIPE, check=True).stdout

    hosts = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text())
    assert len(hosts) > 10
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts), set(hosts)
    assert "htons(53)" not in trace.read_text()  # a resolver on loopback would pass a question on
    assert not list(home.iterdir())

    trials = json.loads(printed)["trials"]
    assert [(trial["seed"], trial["values"]["agent.gamma"]) for trial in trials] == [
        (seed, gamma) for seed in (1, 2) for gamma in (0.9, 0.99)
    ]
    last = RunFolder(trials[-1]["folder"])  # by then the worker has run three others
    Training(last.read().settings, 2, tmp_path / "alone").run()
    swept, alone = (read_arrays(folder.agent_file("last"))[0] for folder in (last, RunFolder(tmp_path / "alone")))
    assert all(np.array_equal(swept[name], alone[name]) for name in alone)
    main(["eval", str(last.path), "--episodes", "2"])
    main(["report", str(tmp_path / "out"), "--out", str(tmp_path / "report.html")])
    assert "gamma=0.99" in (tmp_path / "report.html").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_goes_on_without_redoing_finished_trials(how, start, tmp_path, monkeypatch):
    mark = secrets.token_hex()
    monkeypatch.setenv("SWEEP_UNDER_TEST", mark)
    options = [*QUICK_THEN_SLOW, "--workers", 1, "--out", tmp_path]
    quick, slow = quick_and_slow(tmp_path)
    sweep = start(*options)
    wait_for((slow.record_file if how == signal.SIGINT else slow.checkpoint_file).exists, sweep)
    if how == signal.SIGINT:
        os.killpg(sweep.pid, how)  # as a terminal does
        complaint = sweep.communicate(timeout=60)[1]
        assert sweep.returncode == 130 and "1 of 2 trials left" in complaint and "Traceback" not in complaint
        wait_for(lambda: not processes_naming(mark))
    else:
        sweep.kill()
        sweep.wait()
    finished, saved = files_of(quick.path), saved_curve(slow)

    assert [trial["done"] for trial in trials_of(start(*options))] == [True, True]
    assert files_of(quick.path) == finished
    assert slow.read().progress.leg == 1
    assert slow.curve()[: len(saved)] == saved


def test_a_faulty_trial_is_named_and_spares_the_others(start, tmp_path):
    sweep = start(*ENDLESS, "--seconds", 0.1, "--seeds", 1, "--grid", "env_kwargs.course=rash,rush", "--out", tmp_path)
    printed, complaint = sweep.communicate(timeout=300)
    assert [trial["done"] for trial in json.loads(printed)["trials"]] == [False, True]
    assert sweep.returncode == 1 and "course=rash-seed1: course must be" in complaint.splitlines()[-1]


@pytest.fixture
def cluster(monkeypatch):
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, on_loopback(), monkeypatch.context() as scoped:
        scoped.setenv("RAY_TMPDIR", scratch)
        scoped.setenv("RAY_worker_niceness", "0")
        scoped.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "resources": {"TPU": 0}})
        yield cluster
        cluster.shutdown()


def test_a_killed_nodes_trial_goes_on_from_its_checkpoint_on_another(cluster, start, tmp_path):
    doomed = cluster.add_node(num_cpus=1, resources={"TPU": 0})
    sweep = start(*QUICK_THEN_SLOW, "--out", tmp_path, "--address", cluster.address)
    quick, slow = quick_and_slow(tmp_path)
    wait_for(slow.record_file.exists, sweep)
    assert quick.score_file.exists()  # one core runs one trial at a time
    wait_for(slow.checkpoint_file.exists, sweep)
    cluster.remove_node(doomed, allow_graceful=False)
    saved = saved_curve(slow)
    cluster.add_node(num_cpus=1, resources={"TPU": 0})

    assert [trial["done"] for trial in trials_of(sweep)] == [True, True]
    assert [folder.read().progress.leg for folder in (quick, slow)] == [0, 1]
    assert slow.curve()[: len(saved)] == saved
