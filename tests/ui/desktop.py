"""A virtual screen, with a real keyboard and mouse, for commands to open their windows on."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import pytest
from PIL import ImageGrab

PATIENCE = 60  # seconds; a first start compiles


class Desktop:
    def __init__(self, display):
        self.display, self.commands = display, []
        self.environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}

    def start(self, *args):
        """Run gym-arcade, and point at its window, which gives that the keyboard."""
        command = [sys.executable, "-m", "gym_arcade", *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        process = subprocess.Popen(command, env=self.environment, preexec_fn=heed_ctrl_c, **pipes)
        self.commands.append(process)
        self.window = self.until(lambda: self.xdotool("search", "--onlyvisible", "--class", ".")).split()[-1]
        self.xdotool("mousemove", "--window", self.window, 5, 5)
        return process

    def xdotool(self, *args):
        return subprocess.run(["xdotool", *map(str, args)], env=self.environment, capture_output=True, text=True).stdout

    def press(self, *keys):
        self.xdotool("key", *keys)

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display))

    def places_of(self, colour):
        """The (x, y) of each pixel of that colour."""
        return np.argwhere((self.screenshot() == colour).all(axis=2))[:, ::-1]

    def click(self, position):
        self.xdotool("mousemove", *map(int, position), "click", 1, "mousemove", "--window", self.window, 5, 5)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if self.commands[-1].poll() is not None:
                pytest.fail(f"the command ended early:\n{self.commands[-1].communicate()[0]}")
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.2)
        return result


@contextmanager
def virtual_desktop(size="1024x640"):
    command = ["Xvfb", "-noreset", "-nolisten", "tcp", "-displayfd", "1", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        desktop = Desktop(f":{int(server.stdout.readline())}")
        try:
            yield desktop
        finally:
            for process in desktop.commands:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
                process.kill()
            server.terminate()
