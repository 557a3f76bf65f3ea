"""Sweeps as whole commands."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from gym_arcade.runs.files import read_arrays

ROOT = Path(__file__).parents[3]
ARCADE = [sys.executable, "-m", "gym_arcade"]
BRIEF = ["--cap", "5", "--selection.games", "2", "--selection.cap", "5", "--eval-episodes", "2", "--json"]
# A table this coarse never masters the game, so only `steps` or `seconds` ends its run.
ENDLESS = ["flappy-qtable", "--agent.grid-x", "100", "--agent.grid-y", "100", "--steps", str(10**14), *BRIEF]


@contextmanager
def sweeping(*options, program=ARCADE, **more):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT} | more
    with subprocess.Popen([*program, "sweep", *map(str, options)], start_new_session=True, **how) as sweep:
        try:
            yield sweep
        finally:
            with suppress(ProcessLookupError):
                os.killpg(sweep.pid, signal.SIGKILL)


def trials_of(sweep, status=0):
    printed, complaint = sweep.communicate(timeout=300)
    assert sweep.returncode == status, complaint
    return json.loads(printed)["trials"]


def wait_for(condition, sweep=None):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert sweep is None or sweep.poll() is None, sweep.communicate()
        time.sleep(0.05)
    return found


def saved_curve(folder):
    """Less its last point, to which an evaluation may yet add a score."""
    return [tuple(point) for point in read_arrays(folder.checkpoint_file)[1]["curve"][:-1]]
