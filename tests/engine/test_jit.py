import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gym_arcade

PROGRAM = """
from gym_arcade.probe import answer
print(answer(), sum(answer.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with a kernel whose constant lives in another file."""
    copy = shutil.copytree(Path(gym_arcade.__file__).parent, tmp_path / "gym_arcade")
    (copy / "constant.py").write_text("VALUE = 1\n")
    imports = "from gym_arcade.constant import VALUE\nfrom gym_arcade.engine.jit import kernel\n"
    (copy / "probe.py").write_text(imports + "@kernel\ndef answer():\n    return VALUE\n")
    return copy


def run(package, cache):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output(
        [sys.executable, "-c", PROGRAM], cwd=package.parent, env=variables, text=True
    ).split()


def test_code_is_cached_until_a_file_that_it_imports_changes(package, tmp_path):
    before = set(package.rglob("*"))
    assert [run(package, tmp_path / "cache") for _ in range(2)] == [["1", "0"], ["1", "1"]]
    (package / "constant.py").write_text("VALUE = 2\n")
    assert run(package, tmp_path / "cache") == ["2", "0"]
    assert set(package.rglob("*")) == before  # so a read-only install works


def test_runs_with_nowhere_to_cache(package, tmp_path):
    (tmp_path / "file").touch()
    assert run(package, tmp_path / "file" / "cache") == ["1", "0"]
