"""The fork server: a process that loads the libraries once, and forks a worker whenever it is sent two pipes.

Down the reply pipe go the worker's pid, then (number, result) for each request, then its exit code.
"""

import math
import os
import pickle
import select
import signal
import socket
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np

from gym_arcade.retro.process.frames import write_grey
from gym_arcade.retro.process.workers import write

SECONDS_AWAKE = 0.0005


def run(connection: socket.socket) -> None:
    write_grey(np.zeros((2, 2, 3), np.uint8), np.empty((1, 1), np.uint8))  # Loads the compiled code.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    connection.setblocking(True)
    while pipes := socket.recv_fds(connection, 1, 2)[1]:
        with os.fdopen(pipes[0], "rb") as requests, os.fdopen(pipes[1], "wb") as replies:
            _fork(_supervise, connection, requests, replies)


def _fork(main: Callable[..., None], *args: Any) -> int:
    if pid := os.fork():
        return pid
    try:
        with suppress(EOFError, BrokenPipeError):
            main(*args)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _supervise(connection: socket.socket, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Only a parent can learn how a process ended, so each worker has one that waits to tell."""
    connection.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    worker = _fork(_serve, requests, replies)
    requests.close()
    write(replies, os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """A worker's loop: the first request builds the object, and the others call its methods."""
    write(replies, os.getpid())
    _die_when_stuck(pickle.load(requests))
    owner = None
    try:
        for number, method, args, keywords in _requests(requests):
            try:
                if owner is None:
                    owner, result = method(*args), None
                else:
                    result = getattr(owner, method)(*args, **keywords)
            except Exception as error:
                result = error
            write(replies, (number, result))
    finally:
        if owner is not None:
            owner.close()


def _die_when_stuck(seconds: float) -> None:
    """Python runs a signal's handler only between native calls, so one endless call lets the fatal timer run out.

    Both timers count processor time: a busy machine, a pause or a long series of frames does no harm.
    """
    signal.signal(signal.SIGPROF, lambda *_: signal.setitimer(signal.ITIMER_VIRTUAL, seconds))
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    signal.setitimer(signal.ITIMER_PROF, seconds / 10, seconds / 10)


def _requests(pipe: IO[bytes]) -> Iterator[Any]:
    """Waking a sleeping process costs a good part of a step, so a worker stays awake while requests come quickly."""
    readiness, waited = select.poll(), math.inf
    readiness.register(pipe, select.POLLIN)
    while True:
        start = time.perf_counter()
        while waited < SECONDS_AWAKE and time.perf_counter() - start < SECONDS_AWAKE and not readiness.poll(0):
            os.sched_yield()
        if (request := pickle.load(pipe)) is None:
            return
        waited = time.perf_counter() - start
        yield request
