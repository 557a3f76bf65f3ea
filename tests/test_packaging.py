import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("gym_arcade", "baselines", "integrations")
BUILD = "from setuptools import build_meta as backend; backend.build_sdist('dist'); backend.build_wheel('dist')"


def test_archives_hold_every_module_and_agent_and_no_rom_but_ours(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for stray in ("rom.gba", "Boss.state", "game.sav"):
        (tmp_path / "integrations" / "AriaOfSorrow-GbAdvance" / stray).write_bytes(b"not ours")
    subprocess.run([sys.executable, "-c", BUILD], cwd=tmp_path, check=True, capture_output=True)

    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as wheel, tarfile.open(*tmp_path.glob("dist/*.gz")) as sdist:
        in_wheel, in_sdist = set(wheel.namelist()), set(sdist.getnames())
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("gym_arcade/**/*.py")}
    agents = {f"gym_arcade/{path.relative_to(ROOT).as_posix()}" for path in ROOT.glob("baselines/trained/*/*")}
    assert not (modules | agents) - in_wheel
    for names in (in_wheel, in_sdist):
        games = {Path(name).parent.name for name in names if name.endswith((".gba", ".state", ".sav"))}
        assert games == {"BossArena-GbAdvance"}
