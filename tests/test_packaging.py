"""What a wheel and an sdist hold, when they are built in a checkout that is littered with other people's games."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from itertools import product
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DECOY = b"not ours to ship"
DECOY_NAMES = ("rom.gba", "game.sfc", "rom.md", "game.zip", "game.7z", "gba_bios.bin", "Boss.state", "game.sav")
DECOY_FOLDERS = (
    ".",
    "gym_arcade",
    "gym_arcade/retro",
    "baselines/trained/flappy-ppo",
    "integrations",
    "integrations/AriaOfSorrow-GbAdvance",
    "integrations/BossArena-GbAdvance",
    "integrations/Theirs-Snes",
    "tests",
    "build/lib/gym_arcade/integrations/AriaOfSorrow-GbAdvance",
)
SHIPPED = (
    "gym_arcade/**/*.py",
    "gym_arcade/py.typed",
    "baselines/*.py",
    "baselines/trained/*/*",
    "integrations/AriaOfSorrow-GbAdvance/*.json",
    "integrations/AriaOfSorrow-GbAdvance/*.lua",
    "integrations/AriaOfSorrow-GbAdvance/rom.sha",
    "integrations/BossArena-GbAdvance/*.*",
)


def build(kind, source):
    script = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=source, check=True, capture_output=True)
    (archive,) = source.glob("dist/*.whl" if kind == "wheel" else "dist/*.tar.gz")
    return archive


def files_of_wheel(path):
    with zipfile.ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}


def files_of_sdist(path):
    with tarfile.open(path) as sdist:
        return {file.name.partition("/")[2]: sdist.extractfile(file).read() for file in sdist if file.isfile()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture(scope="module")
def littered(tmp_path_factory):
    """The decoys are also in the list of sources that an earlier build left, and in git, which plugins ask."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    checkout = tmp_path_factory.mktemp("checkout")
    for folder in ("gym_arcade", "baselines", "integrations"):
        shutil.copytree(ROOT / folder, checkout / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    decoys = [f"{folder}/{name}" for folder, name in product(DECOY_FOLDERS, DECOY_NAMES)]
    decoys.remove("integrations/BossArena-GbAdvance/rom.gba")
    write(checkout, dict.fromkeys(decoys, DECOY) | {"gym_arcade.egg-info/SOURCES.txt": "\n".join(decoys).encode()})
    for command in ("init", "add --force ."):
        subprocess.run(["git", *command.split()], cwd=checkout, check=True, capture_output=True)
    return checkout


@pytest.fixture(scope="module")
def wheel(littered):
    return files_of_wheel(build("wheel", littered))


def test_a_wheel_holds_every_module_and_agent_and_no_rom_but_ours(wheel):
    ours = {path.relative_to(ROOT).as_posix() for pattern in SHIPPED for path in ROOT.glob(pattern)}
    assert ours - {*wheel} - {name.removeprefix("gym_arcade/") for name in wheel} == set()
    assert [name for name, content in wheel.items() if content == DECOY] == []


def test_an_sdist_holds_no_rom_but_ours_and_builds_the_same_wheel(littered, wheel, tmp_path):
    sdist = files_of_sdist(build("sdist", littered))
    assert [name for name, content in sdist.items() if content == DECOY] == []
    write(tmp_path, sdist)
    assert files_of_wheel(build("wheel", tmp_path)) == wheel
