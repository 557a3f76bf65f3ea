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

from gym_arcade.engine.jit import INTERPRETED
from gym_arcade.engine.machine import usable_cores

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument

# A tally has a cache line for each thread's share of the games: how many are claimed, and how many are done.
CLAIMED, DONE, LINE = 0, 1, 8
RUNS_A_SHARE = 8
MOST_SPINS = 500_000  # about a fifth of a millisecond


def shared(work: Callable[..., None]) -> Callable[..., None]:
    """From a kernel `work(first, stop, *args)`, the function to compile for `Threads.run`. Thread 0 is the caller."""

    def take_part(tally: np.ndarray, next_tally: np.ndarray, games: int, thread: int, *args: Any) -> None:
        threads = len(tally) // LINE
        run = max(1, games // (threads * RUNS_A_SHARE))
        for turn in range(threads):  # its own share first, since that is in its core's cache
            share = (thread + turn) % threads
            start, end = games * share // threads, games * (share + 1) // threads
            first = start + _add(tally, share * LINE + CLAIMED, run)
            while first < end:
                stop = min(first + run, end)
                work(first, stop, *args)
                _add(tally, share * LINE + DONE, stop - first)
                first = start + _add(tally, share * LINE + CLAIMED, run)
        if thread == 0:
            for share in range(threads):
                while _read(tally, share * LINE + DONE) < games * (share + 1) // threads - games * share // threads:
                    pass
        else:
            # Wait here, without the GIL, until the next step has let go of it.
            for _ in range(MOST_SPINS):
                if _read(next_tally, CLAIMED):
                    break

    return take_part


class Threads:
    """The calling thread and its workers, which start on first use, and again after a fork or a copy."""

    def __init__(self, count: int, games: int) -> None:
        # Interpreted kernels hold the GIL, so more threads would only confuse a debugger.
        self.count, self._games = 1 if INTERPRETED else min(count, games, usable_cores()), games
        self._next_tally = np.zeros(self.count * LINE, np.int64)
        self._inboxes: list[SimpleQueue] = []
        self._owner: int | None = None

    def run(self, take_part: Callable[..., None], *args: Any) -> None:
        """Return when every game has been worked on once."""
        tally, self._next_tally = self._next_tally, np.zeros(self.count * LINE, np.int64)
        job, started = (tally, self._next_tally, self._games), self._owner == os.getpid()
        for thread, inbox in enumerate(self._inboxes if started else (), 1):
            if inbox.empty():
                inbox.put((take_part, (*job, thread, *args)))
        take_part(*job, 0, *args)
        # Only now, so that no worker is left playing games if the first call is interrupted while it compiles.
        if not started:
            self._start()

    def close(self) -> None:
        _dismiss(self._inboxes)
        self._owner = None

    def _start(self) -> None:
        self._owner = os.getpid()
        self._inboxes = [SimpleQueue() for _ in range(self.count - 1)]
        weakref.finalize(self, _dismiss, self._inboxes)
        for inbox in self._inboxes:
            threading.Thread(target=_work, args=(inbox,), name="gym_arcade", daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count, self._games)


def _work(inbox: SimpleQueue) -> None:
    for take_part, args in iter(inbox.get, None):
        take_part(*args)


def _dismiss(inboxes: list[SimpleQueue]) -> None:
    while inboxes:
        inboxes.pop().put(None)


@intrinsic
def _add(typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Atomically add to an entry, and give its value from before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        entries = context.make_array(array)(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(entries, [args[1]]), args[2], "acq_rel")

    return types.int64(array, types.intp, types.int64), generate


@intrinsic
def _read(typing: Any, array: Any, index: Any) -> Any:
    """An entry as other threads have left it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        entries = context.make_array(array)(context, builder, args[0]).data
        return builder.load_atomic(builder.gep(entries, [args[1]]), "acquire", 8)

    return types.int64(array, types.intp), generate
