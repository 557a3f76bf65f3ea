"""Sweeps on a real Ray cluster, on loopback."""

import ipaddress
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from gym_arcade.runs import RunFolder
from tests.runs.sweep.commands import ENDLESS, ROOT, saved_curve, sweeping, trials_of, wait_for
from tests.runs.sweep.loopback import DRIVER, NODE, private_cluster

pytest.importorskip("ray")

# A network of its own, where a stray call reaches nothing, with an outside address for Ray to prefer.
SEALED = "ip link set lo up && ip link add out type veth && ip addr add 192.0.2.2/24 dev out && ip link set out up"
SEALED = ["unshare", "--map-root-user", "--net", "sh", "-c", SEALED + ' && ip route add default dev out && "$@"', "-"]
# Ray takes a node's word for its GPUs, so none is needed. The script's learner notes which a trial is shown.
SCRIPT = """
import os, pathlib
from gym_arcade.agents.flappy.qtable import QTable
from gym_arcade.agents.settings import QTableSettings
from gym_arcade.runs import Selection, Settings
from gym_arcade.runs.sweep import Sweep
from tests.runs.sweep.loopback import NODE, private_cluster
from dataclasses import dataclass

out = pathlib.Path(os.environ["OUT"])

class Spy(QTable):
    def train(self, report, *more):
        with (out / "seen").open("a") as seen:
            print(os.environ["CUDA_VISIBLE_DEVICES"], file=seen)
        return super().train(report, *more)

@dataclass(frozen=True)
class SpySettings(QTableSettings):
    learner = Spy

settings = Settings("spy", "FlappyBirdFeatures-v0", SpySettings(), 1000, cap=5, selection=Selection(games=2))
with private_cluster() as cluster:
    cluster.add_node(num_cpus=1, num_gpus=1, **NODE)
    for gpus in (0, 0.5):
        sweep = Sweep(settings, [1], out / str(gpus), eval_episodes=2)
        sweep.run(cluster.address, gpus=gpus)
        assert sweep.trials[0].done, sweep.faults
"""


def test_a_trial_sees_only_the_gpu_that_it_asked_for_and_nothing_leaves_loopback(tmp_path):
    if not all(map(shutil.which, ("strace", "unshare", "ip"))) or subprocess.run([*SEALED, "true"]).returncode:
        pytest.skip("needs strace, iproute2 and the right to make a network namespace")
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg", "-o", trace]
    env = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"} | {"OUT": str(tmp_path)}
    subprocess.run([*SEALED, *strace, sys.executable, "-c", SCRIPT], env=env, cwd=ROOT, check=True)

    assert (tmp_path / "seen").read_text().split() == ["-1", "0"]
    hosts = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text())
    assert len(hosts) > 10
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts), set(hosts)
    assert "htons(53)" not in trace.read_text()  # a resolver on loopback would pass a question on


def test_a_trial_outlives_sigterm_and_a_killed_node(tmp_path):
    quick, slow = (RunFolder(tmp_path / f"flappy-qtable-seconds={seconds}-seed1") for seconds in (0.1, 14))
    with private_cluster() as cluster:
        options = [*ENDLESS, "--seeds", 1, "--grid", "seconds=0.1,14", "--out", tmp_path, "--address", cluster.address]
        doomed = cluster.add_node(num_cpus=1, **NODE)
        with sweeping(*options, program=DRIVER) as sweep:
            wait_for(slow.record_file.exists, sweep)
            assert quick.score_file.exists()  # one core runs one trial at a time
            sweep.send_signal(signal.SIGTERM)
            assert [trial["done"] for trial in trials_of(sweep, 130)] == [True, False]
        stopped = slow.checkpoint_file.stat().st_mtime_ns

        with sweeping(*options, program=DRIVER) as sweep:
            wait_for(lambda: slow.checkpoint_file.stat().st_mtime_ns > stopped, sweep)
            cluster.remove_node(doomed, allow_graceful=False)
            saved = saved_curve(slow)
            cluster.add_node(num_cpus=1, **NODE)
            assert [trial["done"] for trial in trials_of(sweep)] == [True, True]
    assert [folder.read().progress.leg for folder in (quick, slow)] == [0, 2]
    assert slow.curve()[: len(saved)] == saved
