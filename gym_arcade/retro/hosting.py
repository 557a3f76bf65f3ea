"""Running an emulator's owner in another process, since stable-retro allows one emulator in each.

Workers are plain subprocesses that talk over pipes: daemonic processes, such as other libraries' vector workers, may
start those, though they may not start `multiprocessing` children.
"""

import math
import os
import pickle
import select
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar, cast

from gym_arcade.errors import ArcadeError
from gym_arcade.retro.emulator import EmulatorInUse

Owner = TypeVar("Owner")
SECONDS_TO_EXIT = 5
SECONDS_AWAKE = 0.0005
# A worker ignores Ctrl+C: the program may go on after one, and if it ends, the worker finishes its recording.
LAUNCH = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[3:]
from {__name__} import serve
serve(int(sys.argv[1]), int(sys.argv[2]))
os._exit(0)
"""


class WorkerDied(ArcadeError, RuntimeError):
    """An emulator's process crashed or was killed."""


def host(owner: Callable[..., Owner], *args: Any) -> Owner:
    """`owner(*args)` in this process if its emulator is free, or else in a worker."""
    try:
        return owner(*args)
    except EmulatorInUse:
        return host_apart(owner, *args)


def host_apart(owner: Callable[..., Owner], *args: Any) -> Owner:
    worker = Worker()
    try:
        worker.send(owner, *args)
        worker.receive()
    except BaseException:
        worker.close()
        raise
    return cast(Owner, worker)


class Worker:
    """Stands in for an object in another process. Call its methods, or `send` now and `receive` later."""

    def __init__(self) -> None:
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self._requests, self._replies = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-c", LAUNCH, str(their_input), str(their_output), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                pass_fds=(their_input, their_output),
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        finally:
            os.close(their_input)
            os.close(their_output)
        self._sent = 0
        self.close = weakref.finalize(self, _stop, self.process, self._requests, self._replies, os.getpid())

    def send(self, method: str | Callable[..., Any], *args: Any, **keywords: Any) -> None:
        """Ask for a method by name. The first request is instead the class to build."""
        self._sent += 1
        try:
            _write(self._requests, (self._sent, method, args, keywords))
        except BrokenPipeError:
            raise self._death() from None

    def receive(self) -> Any:
        """The reply to the latest request. Replies to calls that were interrupted are dropped."""
        try:
            while (reply := pickle.load(self._replies))[0] != self._sent:
                pass
        except (EOFError, pickle.UnpicklingError):
            raise self._death() from None
        if isinstance(reply[1], Exception):
            raise reply[1]
        return reply[1]

    def call(self, method: str, *args: Any, **keywords: Any) -> Any:
        self.send(method, *args, **keywords)
        return self.receive()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self.call, method)

    def _death(self) -> WorkerDied:
        return WorkerDied(f"the emulator's process died (exit code {self.process.wait()}); make the environment again")


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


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


def _stop(process: "subprocess.Popen[bytes]", requests: IO[bytes], replies: IO[bytes], parent: int) -> None:
    # A forked child inherits these pipes. It must not stop the worker, and while it lives, closing ours would not.
    if os.getpid() != parent:
        return
    with suppress(OSError), requests:
        _write(requests, None)
    replies.close()
    try:
        process.wait(SECONDS_TO_EXIT)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def serve(request_pipe: int, reply_pipe: int) -> None:
    """A worker's life: the first request builds the object, and the others call its methods."""
    requests, replies = os.fdopen(request_pipe, "rb"), os.fdopen(reply_pipe, "wb")
    owner = None
    with suppress(EOFError, BrokenPipeError):
        for number, method, args, keywords in _requests(requests):
            try:
                if owner is None:
                    owner, result = method(*args), None
                else:
                    result = getattr(owner, method)(*args, **keywords)
            except Exception as error:
                result = error
            _write(replies, (number, result))
    if owner is not None:
        owner.close()
