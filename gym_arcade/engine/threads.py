"""Runs a kernel over slices of a batch on several threads. numba's own `parallel` would abort forked workers."""

import os
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any


class Threads:
    """The calling thread and `count - 1` workers, which start on first use, and again after a fork or a copy."""

    def __init__(self, count: int, games: int) -> None:
        self._count, self._games = min(count, games), games
        self._edges = [games * part // self._count for part in range(self._count + 1)]
        self._inboxes: list[SimpleQueue] = []
        self._owner: int | None = None

    def run(self, kernel: Callable[..., None], *args: Any) -> None:
        """Call `kernel(first, stop, *args)` on slices that cover the batch, and wait for them all."""
        if self._count == 1:
            kernel(0, self._games, *args)
            return
        if self._owner != os.getpid():
            self._start()
        # A queue for each call, so that an interrupted call leaves no answer behind for the next.
        answers: SimpleQueue[BaseException | None] = SimpleQueue()
        for inbox, first, stop in zip(self._inboxes, self._edges[1:], self._edges[2:], strict=False):
            inbox.put((kernel, (first, stop, *args), answers))
        kernel(0, self._edges[1], *args)
        for error in [answers.get() for _ in self._inboxes]:
            if error:
                raise error

    def close(self) -> None:
        _dismiss(self._inboxes)
        self._owner = None

    def _start(self) -> None:
        self._owner = os.getpid()
        self._inboxes = [SimpleQueue() for _ in range(self._count - 1)]
        weakref.finalize(self, _dismiss, self._inboxes)
        for inbox in self._inboxes:
            threading.Thread(target=_work, args=(inbox,), name="gym_arcade", daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count, self._games)


def _work(inbox: SimpleQueue) -> None:
    for kernel, args, answers in iter(inbox.get, None):
        try:
            answer = kernel(*args)
        except BaseException as error:
            answer = error
        del args
        answers.put(answer)


def _dismiss(inboxes: list[SimpleQueue]) -> None:
    while inboxes:
        inboxes.pop().put(None)
