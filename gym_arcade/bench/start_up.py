"""Whole processes, from launch to exit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median

from gym_arcade.bench.figures import Figure
from gym_arcade.bench.games import built_in_ids
from gym_arcade.errors import ArcadeError

FIRST_STEP = "import gymnasium; env = gymnasium.make('gym_arcade:{}'); env.reset(); env.step(0)"
COMMANDS = ["list", "train", "sweep", "eval", "play", "watch", "record", "report", "bench", "retro", "retro check"]
COMMAND_LINES = ["--help", "list", *(f"{command} --help" for command in [*COMMANDS, "train flappy-dqn"])]
COMMAND_LINES += [f"eval {agent} --episodes 1 --cap 1" for agent in ("flappy-evolve", "flappy-dqn")]


def figures(seconds: float) -> Iterator[Figure]:
    for env_id in built_in_ids():
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (timed("-c", FIRST_STEP.format(env_id), NUMBA_CACHE_DIR=cache) for _ in range(4))
        yield Figure(f"{env_id} to its first step, compiling", cold, "s")
        yield Figure(f"{env_id} to its first step, cached", median(warm), "s")
    for line in COMMAND_LINES:
        yield Figure(f"gym-arcade {line}", median(timed("-m", "gym_arcade", *line.split()) for _ in range(5)), "s")


def timed(*args: str, **variables: str) -> float:
    """The seconds that Python takes with these arguments and environment variables."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *args], env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise ArcadeError(f"python {' '.join(args)} failed: {done.stderr.strip().splitlines()[-1]}")
    return time.perf_counter() - start
