import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.retro.games import AIRSTRIKER

PAGE = Path(__file__).parents[2] / "docs" / "adding-a-retro-game.md"


def test_the_walkthrough_finds_what_stable_retros_authors_found(tmp_path):
    pytest.importorskip("stable_baselines3")
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["bash", "-ec", commands], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "has no faults" in run.stdout and "warning" not in run.stdout
    assert (tmp_path / "shooter.zip").exists()

    def places(folder):
        variables = json.loads((folder / "data.json").read_text())["info"]
        return [(variables[name]["address"], variables[name]["type"][-1]) for name in ("lives", "score")]

    assert places(tmp_path / "Shooter-Genesis") == places(AIRSTRIKER)
