"""Shares a batch among threads. numba's own `parallel` would abort forked workers.

Waking a thread takes as long as stepping a small batch. So threads claim short runs of games from a shared tally,
which lets the caller do the work of one that is late, and between steps they spin for a moment before they sleep.
"""

import os
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np
from numba import extending, types

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument

CLAIMED, DONE = 0, 1
RUNS_A_THREAD = 16
PATIENCE = 500_000  # spins: about a fifth of a millisecond


def shared(work: Callable[..., None]) -> Callable[..., None]:
    """From a kernel `work(first, stop, *args)`, the function to compile for `Threads.run`."""

    def take_part(tally: np.ndarray, next_tally: np.ndarray, games: int, run: int, leads: bool, *args: Any) -> None:
        first = _add(tally, CLAIMED, run)
        while first < games:
            stop = min(first + run, games)
            work(first, stop, *args)
            _add(tally, DONE, stop - first)
            first = _add(tally, CLAIMED, run)
        if leads:
            while _read(tally, DONE) < games:
                pass
        else:
            # Wait here, without the GIL, until the next step has let go of it.
            for _ in range(PATIENCE):
                if _read(next_tally, CLAIMED):
                    break

    return take_part


class Threads:
    """The calling thread and its helpers, which start on first use, and again after a fork or a copy."""

    def __init__(self, count: int, games: int) -> None:
        self.count, self._games = min(count, games, os.cpu_count() or 1), games
        self._run = max(1, games // (self.count * RUNS_A_THREAD))
        self._next_tally = np.zeros(2, np.int64)
        self._inboxes: list[SimpleQueue] = []
        self._owner: int | None = None

    def run(self, take_part: Callable[..., None], *args: Any) -> None:
        """Return when every game has been worked on once."""
        tally, self._next_tally = self._next_tally, np.zeros(2, np.int64)
        job = tally, self._next_tally, self._games, self._run
        if self._owner == os.getpid():
            for inbox in self._inboxes:
                if inbox.empty():
                    inbox.put((take_part, (*job, False, *args)))
        take_part(*job, True, *args)
        # Only now, so that no helper is left playing games if the first call is interrupted while it compiles.
        if self._owner != os.getpid():
            self._start()

    def close(self) -> None:
        _dismiss(self._inboxes)
        self._owner = None

    def _start(self) -> None:
        self._owner = os.getpid()
        self._inboxes = [SimpleQueue() for _ in range(self.count - 1)]
        weakref.finalize(self, _dismiss, self._inboxes)
        for inbox in self._inboxes:
            threading.Thread(target=_help, args=(inbox,), name="gym_arcade", daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count, self._games)


def _help(inbox: SimpleQueue) -> None:
    for take_part, args in iter(inbox.get, None):
        take_part(*args)


def _dismiss(inboxes: list[SimpleQueue]) -> None:
    while inboxes:
        inboxes.pop().put(None)


def _entry(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


@intrinsic
def _add(typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Atomically add to an entry, and give its value from before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", _entry(context, builder, signature, args), args[2], "acq_rel")

    return types.int64(array, types.intp, types.int64), generate


@intrinsic
def _read(typing: Any, array: Any, index: Any) -> Any:
    """An entry as other threads have left it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_entry(context, builder, signature, args), "acquire", 8)

    return types.int64(array, types.intp), generate
