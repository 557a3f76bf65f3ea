"""A run's time, which leaves out starting up, compiling, and waiting for the user."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Clock:
    def __init__(self) -> None:
        self.counted = 0.0
        """The seconds up to its last stop."""
        self._since: float | None = None
        self._stops = 1

    @property
    def seconds(self) -> float:
        since = self._since
        return self.counted + (0 if since is None else time.perf_counter() - since)

    @contextmanager
    def running(self) -> Iterator[None]:
        from numba.core import event  # Only now, so that commands start quickly.

        stop, go = self._stop, self._go

        class WhileCompiling(event.Listener):
            on_start, on_end = staticmethod(stop), staticmethod(go)

        # numba takes this lock to compile a kernel, or to load one from its cache.
        with event.install_listener("numba:compiler_lock", WhileCompiling()):
            go()
            try:
                yield
            finally:
                stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        try:
            yield
        finally:
            self._go()

    def _stop(self, *event: Any) -> None:
        self._since, self.counted, self._stops = None, self.seconds, self._stops + 1

    def _go(self, *event: Any) -> None:
        self._stops -= 1
        if not self._stops:
            self._since = time.perf_counter()
