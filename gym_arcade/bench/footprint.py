"""What the games cost besides steps: the time to start, and memory over a long run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median

from gym_arcade.bench.figures import Figure
from gym_arcade.registration import BUILT_IN

FIRST_STEP = "import gymnasium; env = gymnasium.make('gym_arcade:{}'); env.reset(); env.step(0)"
GROWTH = """
import resource, sys, gymnasium
envs = gymnasium.make_vec('gym_arcade:{}', 64, autoreset_mode='SameStep')
envs.reset(seed=0)
actions = [envs.action_space.sample() for _ in range(97)]
def peak_after(steps):
    for step in range(steps // 64):
        envs.step(actions[step % 97])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10)
settled = peak_after(100_000)
print(peak_after(10_000_000) - settled)
"""


def start_up(seconds: float) -> Iterator[Figure]:
    """Whole processes, from launch to exit."""
    for env_id in BUILT_IN:
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (_timed("-c", FIRST_STEP.format(env_id), NUMBA_CACHE_DIR=cache) for _ in range(4))
        yield Figure(f"{env_id} to its first step, compiling", cold, "s")
        yield Figure(f"{env_id} to its first step, cached", median(warm), "s")
    for command in ("--help", "list"):
        yield Figure(f"gym-arcade {command}", median(_timed("-m", "gym_arcade", command) for _ in range(3)), "s")


def memory(seconds: float) -> Iterator[Figure]:
    for env_id in BUILT_IN[:3]:
        yield Figure(f"{env_id}, growth over 10M steps", float(_python("-c", GROWTH.format(env_id))), "MB")


def _timed(*args: str, **variables: str) -> float:
    start = time.perf_counter()
    _python(*args, **variables)
    return time.perf_counter() - start


def _python(*args: str, **variables: str) -> bytes:
    return subprocess.check_output([sys.executable, *args], env=os.environ | variables)
