"""Builds whose executable is a stand-in player, and ways to see what became of it."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
API4_PLAYER, MLAGENTS_PLAYER = HERE / "api4_player.py", HERE / "mlagents" / "mlagents_player.py"


class Build:
    """A script that runs a stand-in with these options. Every launch writes to one journal."""

    def __init__(self, folder, player, name="Banana.x86_64", **options):
        if os.name != "posix":
            pytest.skip("the stand-in players are started by a shell script")
        self.path, self._journal = folder / name, folder / "journal.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, str(player), json.dumps({"journal": str(self._journal), **options})]
        self.path.write_text(f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(HERE))} exec {shlex.join(command)} "$@"\n')
        self.path.chmod(0o755)

    def noted(self, key):
        entries = map(json.loads, self._journal.read_text().splitlines())
        return [entry[key] for entry in entries if key in entry]

    def survivors(self, patience=0.0):
        """The players, and their children, that still run."""
        deadline = time.monotonic() + patience
        while (living := [pid for pid in self.noted("pid") if _runs(pid)]) and time.monotonic() < deadline:
            time.sleep(0.02)
        return living


def _runs(pid):
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False
