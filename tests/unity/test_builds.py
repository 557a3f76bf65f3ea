import os

import pytest

from gym_arcade.errors import InvalidInput
from gym_arcade.unity import builds

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these builds need POSIX permissions")
LINUX = ["Banana_Linux/Banana.x86_64", "Banana_Linux/Banana.x86", "Banana_Linux/Banana_Data/level0"]
MAC = ["Banana.app/Contents/MacOS/banana", "Banana.app/Contents/MacOS/.DS_Store", "__MACOSX/Banana.app/x"]
WINDOWS = ["Win/Banana.exe", "Win/UnityCrashHandler64.exe", "Win/UnityPlayer.dll"]


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    def write(names, system="Linux", mode=0o755):
        monkeypatch.setattr(builds, "THIS_SYSTEM", system)
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch(mode)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return write


@pytest.mark.parametrize(
    ("system", "files", "names"),
    [
        ("Linux", LINUX, [LINUX[0], "Banana_Linux", "~/Banana_Linux/", "Banana_Linux/Banana", "."]),
        ("Linux", [f"my [v1.app] {name}" for name in LINUX], ["my [v1.app] Banana_Linux"]),
        ("macOS", MAC, [MAC[0], "Banana.app", "Banana.app/", "Banana", "."]),
        ("Windows", WINDOWS + LINUX, [WINDOWS[0], "Win", "Win/Banana", "."]),
    ],
)
def test_every_way_of_naming_a_build_finds_its_program(lay_out, tmp_path, system, files, names):
    lay_out(files, system)
    assert {builds.find_executable(name) for name in names} == {tmp_path / files[0]}


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        ([], "Banana.x86_64", "no Unity player at"),
        ([], "~nobody-at-all/Banana", "no Unity player at"),
        (["empty/notes.txt"], "empty", "no Unity player at"),
        (["a.x86_64", "b.x86_64"], ".", r"several players \(a.x86_64, b.x86_64\)"),
        (LINUX, "Banana_Linux", r"not executable; run: chmod \+x .*Banana.x86_64"),
        (WINDOWS, "Win", "a Windows build, and you need the Linux one"),
        (MAC, "Banana.app", "a macOS build"),
        (["Banana.zip"], "Banana.zip", "unzip it"),
        ([], None, "file_name must be"),
        ([], "", "file_name must be"),
    ],
)
def test_what_is_wrong_with_a_build_is_named(lay_out, files, name, cause):
    lay_out(files, mode=0o644)
    with pytest.raises(InvalidInput, match=cause):
        builds.find_executable(name)
