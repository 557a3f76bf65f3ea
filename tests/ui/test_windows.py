"""The commands themselves, in real windows."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from gym_arcade.cli import main
from gym_arcade.runs import RunFolder, Training, load_agent
from gym_arcade.ui.theme import BACKGROUND, GREEN, RED, TRACK, YELLOW
from tests.ui.folders import FLAPPY, write_run

EVOLVE = ["train", "flappy-evolve", "--watch", "--agent.population", "200", "--eval-episodes", "0"]


def sky(desktop):
    """The part of the picture that banners leave alone."""
    return desktop.screenshot()[130:400, 240:440]


def is_moving(desktop):
    before = sky(desktop)
    time.sleep(0.3)
    return (sky(desktop) != before).any()


def wait_for_game(desktop):
    desktop.until(lambda: (desktop.screenshot()[..., 2] > 200).sum() > 30_000)  # the sky


def click_button(desktop, colour):
    def find():
        places = desktop.places_of(colour)
        return places[(places[:, 1] > 555) & (places[:, 0] > 600)].tolist()

    desktop.click(np.mean(desktop.until(find), axis=0))


def curve_width(desktop):
    """How many columns of the chart have some of the blue line."""
    red, _, blue = desktop.screenshot()[135:315, 380:920].astype(int).transpose(2, 0, 1)
    return (blue - red > 90).any(axis=0).sum()


def finish(command):
    output = command.communicate(timeout=60)[0]
    assert command.returncode == 0, output
    return output


def test_a_race_by_keyboard(desktop):
    command = desktop.start("play", "--seed", 3)
    wait_for_game(desktop)
    start = sky(desktop)
    assert not is_moving(desktop)
    desktop.press("g", "space")
    desktop.until(lambda: is_moving(desktop))
    desktop.press("p")
    desktop.until(lambda: not is_moving(desktop))
    desktop.press("r")
    desktop.until(lambda: (sky(desktop) == start).all())

    desktop.xdotool("windowmove", desktop.window, 0, 0, "windowsize", desktop.window, 1024, 640)
    desktop.until(lambda: (desktop.screenshot()[-1] == BACKGROUND).all() and desktop.places_of(TRACK)[:, 1].max() > 615)
    desktop.press("Escape")
    assert finish(command) == ""


def test_watching_starts_by_itself_and_ends_quietly_on_ctrl_c(desktop, pilot_folder):
    command = desktop.start("watch", pilot_folder)
    wait_for_game(desktop)
    desktop.until(lambda: is_moving(desktop))
    command.send_signal(signal.SIGINT)
    assert (command.communicate(timeout=60)[0], command.returncode) == ("", 130)


def test_training_waits_for_start_and_stop_saves_it(desktop, tmp_path):
    folder = RunFolder(tmp_path / "run")
    command = desktop.start(*EVOLVE, "--seconds", 600, "--out", folder.path)
    wait_for_game(desktop)
    assert not (folder.path.exists() or curve_width(desktop))
    click_button(desktop, GREEN)
    desktop.until(folder.curve_file.exists)
    click_button(desktop, YELLOW)
    desktop.until(lambda: curve_width(desktop) > 200)
    click_button(desktop, RED)
    assert "stopped and saved" in finish(command)
    assert not folder.read().progress.finished
    assert load_agent(folder.path, "last").predict(np.zeros(6))[0] in (0, 1)


def test_a_watched_run_is_the_same_run_and_stays_open_when_done(desktop, tmp_path):
    folder = RunFolder(tmp_path / "watched")
    command = desktop.start(*EVOLVE, "--agent.generations", 3, "--out", folder.path)
    click_button(desktop, GREEN)
    wait_for_game(desktop)
    desktop.press(*["Right"] * 6)
    desktop.until(lambda: folder.record_file.exists() and folder.read().progress.finished)
    assert command.poll() is None
    desktop.press("Escape")
    assert "trained for" in finish(command)
    assert Training(folder.read().settings, 1, tmp_path / "headless").run().steps == folder.read().progress.steps
    watched, headless = (load_agent(tmp_path / name).learner.champion for name in ("watched", "headless"))
    assert (watched == headless).all()


def test_closing_the_window_saves_the_run(desktop, tmp_path):
    folder = RunFolder(tmp_path / "run")
    command = desktop.start("train", "flappy-qtable", "--watch", "--out", folder.path)
    click_button(desktop, GREEN)
    desktop.until(lambda: curve_width(desktop))
    desktop.press("Escape")
    assert "stopped and saved" in finish(command)
    assert load_agent(folder.path, "last").learner.table.any()


def test_closing_the_window_before_start_leaves_nothing(desktop, tmp_path):
    command = desktop.start(*EVOLVE, "--out", tmp_path / "run")
    desktop.until(lambda: len(desktop.places_of(GREEN)))
    desktop.press("Escape")
    assert finish(command) == ""
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("args", [["play", "Banana-v0"], ["watch", "pilot"], EVOLVE], ids=lambda args: args[0])
def test_with_no_display_a_command_points_to_record(args, pilot_folder):
    pytest.importorskip("pygame")
    bare = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "SDL_VIDEODRIVER")}
    bare |= {"WAYLAND_DISPLAY": "none", "XDG_RUNTIME_DIR": str(pilot_folder)}
    command = [sys.executable, "-m", "gym_arcade", *args]
    result = subprocess.run(command, env=bare, cwd=pilot_folder.parent, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "no display" in result.stderr
    assert "gym-arcade record" in result.stderr


def test_a_strangers_module_is_refused_in_one_line(tmp_path):
    pytest.importorskip("pygame")
    folder = write_run(tmp_path / "run", replace(FLAPPY, env="their_module:Game-v0"))
    with pytest.raises(SystemExit, match="pass --trust"):
        main(["watch", str(folder)])


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["Banana-v0", "--against", "pilot"], "only Flappy Bird has a race"),
        (["Bananas-v0"], "cannot make"),
        (["--against", "nobody"], "neither a run folder"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_a_wrong_play_command_is_refused(args, reason):
    with pytest.raises(SystemExit, match=reason):
        main(["play", *args])


@pytest.mark.parametrize("command", ["play", "watch"])
def test_help_does_not_wait_for_numba_or_pygame(command):
    script = f"import sys, gym_arcade.cli.{command}; assert not {{'numba', 'pygame', 'torch'}} & {{*sys.modules}}"
    subprocess.run([sys.executable, "-c", script], check=True)
