import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from gym_arcade.cli import main
from tests.retro.games import ARENA, BOSS_HP, arena_copy, make, stand_in_for_aria

TO_THE_FIGHT = ["--script", str(ARENA / "source" / "start-inputs.txt")]


def test_capture_from_a_save_finds_the_bosss_slot_and_keeps_an_earlier_state(tmp_path, user_data, capsys):
    state = stand_in_for_aria(user_data) / "CreakingSkull.state"
    before = state.read_bytes()
    (tmp_path / "level 3.sav").write_bytes(b"\3".ljust(2**15, b"\xff"))
    command = ["retro", "capture", "AriaOfSorrow", "--sav", str(tmp_path / "level 3.sav"), *TO_THE_FIGHT]
    with pytest.raises(SystemExit, match="already exists"):
        main(command)
    assert state.read_bytes() == before
    main([*command, "--force"])
    assert "creaking_skull in slot 32, with 240 HP" in capsys.readouterr().out
    with make("AriaOfSorrow-v0") as env:
        assert env.reset()[1] == {"boss_hp": 240, "player_hp": 120, "won": False}


@pytest.mark.parametrize(
    ("options", "reason"),
    [([], "no living boss"), (["--name", "../out"], "a state's name"), (["--sav", __file__], "no raw save")],
)
def test_a_wrong_capture_saves_nothing(tmp_path, user_data, options, reason):
    (tmp_path / "title.txt").write_text("wait 120")
    with pytest.raises(SystemExit, match=reason):
        main(["retro", "capture", "BossArena", "--script", str(tmp_path / "title.txt"), *options])
    assert not user_data.exists()


def test_the_first_state_becomes_the_default(tmp_path):
    folder = arena_copy(tmp_path, {})
    (folder / "metadata.json").write_text('{"note": "mine"}')
    main(["retro", "capture", str(folder), *TO_THE_FIGHT])
    main(["retro", "capture", str(folder), "--name", "Second", *TO_THE_FIGHT])
    assert json.loads((folder / "metadata.json").read_text()) == {"note": "mine", "default_state": "Start"}


@pytest.fixture
def keyboard(tmp_path):
    """Starts a command on a virtual screen, and gives it with a function that types into it."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    pytest.importorskip("pygame")
    log = tmp_path / "output.txt"
    processes = [
        subprocess.Popen(["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "320x240x24"], stdout=subprocess.PIPE)
    ]
    screen = os.environ | {"DISPLAY": f":{int(processes[0].stdout.readline())}", "SDL_VIDEODRIVER": "x11"}

    def start(*args):
        command = [sys.executable, "-m", "gym_arcade", "retro", *args]
        processes.append(process := subprocess.Popen(command, env=screen, stdout=log.open("w")))

        def press(*keys, until=""):
            """Keys are lost until the window opens, and a game takes them only when it is ready."""
            for _ in range(200):
                subprocess.run(["xdotool", "key", *keys], env=screen, check=True)
                if until in log.read_text():
                    return
                time.sleep(0.2)
            pytest.fail(f"{until!r} never came in:\n{log.read_text()}")

        return process, press

    yield start
    for process in reversed(processes):
        process.terminate()
        process.communicate()


def test_capture_by_keyboard_plays_on_until_there_is_a_boss(keyboard, user_data):
    command, press = keyboard("capture", "BossArena")
    press("F5", until="Not saved: this moment has no living boss")
    press("Return", "F5", until="state='Capture1'")
    assert command.wait(30) == 0
    with make(state="Capture1") as env:
        assert env.reset()[1]["boss_hp"] == 240


def test_search_by_keyboard_writes_the_pick(keyboard, tmp_path):
    folder = arena_copy(tmp_path)
    command, press = keyboard("search", str(folder), "--name", "most", "--pick", "1")
    press("F8", until="Started over")
    press("space", "2", "4", "9", "BackSpace", "0", "F5", "F4", "Escape")
    assert command.wait(30) == 0
    assert json.loads((folder / "data.json").read_text())["info"]["most"] == {"address": BOSS_HP, "type": "<i2"}
