"""The loop that runs any mode: its clock, and the keys that all of them share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection

from gym_arcade.ui.messages import FRAMES_PER_SECOND, Content, Hint, Key, Order, Update

SPEEDS = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 1.5, 2, 4, 8, 32, math.inf)
ACCELERATED = 4
FRAME = 1 / FRAMES_PER_SECOND
TIMING_SECONDS = 1.0


class Mode(ABC):
    ticks_per_second: float
    hints: tuple[Hint, ...] = ()
    steers_with_arrows = False

    def handle(self, key: Key) -> None:  # noqa: B027
        """React to a key."""

    @abstractmethod
    def tick(self) -> bool:
        """Let one tick's time pass, and tell whether the game moved."""

    @abstractmethod
    def content(self) -> Content: ...


Opening = Callable[..., AbstractContextManager[Mode]]
"""Loads a mode. It is pickled, so it is a `partial` of a module's function."""


def run_mode(window: Connection, opening: Opening, *args: Connection) -> None:
    """Run a mode until the window closes."""
    with opening(*args) as mode:
        FrameLoop(mode, window).run()


class FrameLoop:
    """Sends a frame at a steady rate, whatever the speed. A frame holds as many ticks as are due, or as fit."""

    def __init__(self, mode: Mode, window: Connection) -> None:
        self._mode, self._window = mode, window
        self._steps = {"-": -1, "[-]": -1, "=": 1, "+": 1, "[+]": 1}
        if not mode.steers_with_arrows:
            self._steps |= {"left": -1, "right": 1}
        speed = Hint(("-", "=") if mode.steers_with_arrows else ("left", "right"), "speed")
        self._hints = [*mode.hints, speed, Hint(("p",), "pause")]
        self._speed_index, self._paused, self._stale = SPEEDS.index(1), False, True
        self._owed = self._sending = 0.0
        self._rates = 0.0, 0.0
        self._count_afresh()

    def run(self) -> None:
        due = time.perf_counter()
        while True:
            while self._window.poll():
                message = self._window.recv()
                if isinstance(message, Order):
                    self._speed_index = SPEEDS.index(ACCELERATED if message is Order.ACCELERATE else 1)
                else:
                    self.handle(message)
            due = max(due + FRAME, time.perf_counter())
            self.play_frame(until=due - self._sending)
            self._send()
            if (delay := due - time.perf_counter()) > 0:
                time.sleep(delay)
                self._slept += delay

    def handle(self, key: Key) -> None:
        self._stale = True
        if key.down and key.name in self._steps:
            self._speed_index = min(max(self._speed_index + self._steps[key.name], 0), len(SPEEDS) - 1)
        elif key.down and key.name == "p":
            self._paused = not self._paused
        elif not (self._paused and key.down and key.name == "space"):
            self._mode.handle(key)

    def play_frame(self, until: float) -> None:
        if self._paused:
            return
        self._owed += min(SPEEDS[self._speed_index] * self._mode.ticks_per_second * FRAME, 1e9)
        while self._owed > 1 - 1e-9:
            moved, self._stale = self._mode.tick(), True
            self._ticks += moved
            self._owed -= 1
            if not moved or time.perf_counter() >= until:
                self._owed = 0.0 if self._owed > 1 - 1e-9 else self._owed  # the frame's other ticks are dropped

    def _send(self) -> None:
        began = time.perf_counter()
        if (elapsed := began - self._counting_since) >= TIMING_SECONDS:
            self._rates = self._ticks / elapsed, self._slept / self._ticks if self._ticks else 0.0
            self._count_afresh()
        content = self._mode.content() if self._stale else None
        self._window.send(Update(content, self._hints, self._paused, SPEEDS[self._speed_index], *self._rates))
        self._stale, self._sending = False, time.perf_counter() - began

    def _count_afresh(self) -> None:
        self._counting_since, self._ticks, self._slept = time.perf_counter(), 0, 0.0
