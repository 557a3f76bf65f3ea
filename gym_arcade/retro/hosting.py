"""Running an emulator's owner in another process, since stable-retro allows one emulator in each.

Workers are plain subprocesses that talk over pipes: daemonic processes, such as other libraries' vector workers, may
start those, though they may not start `multiprocessing` children.
"""

import os
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from gym_arcade.errors import ArcadeError
from gym_arcade.retro.emulator import EmulatorInUse

Owner = TypeVar("Owner")
SECONDS_TO_EXIT = 5
LAUNCH = (
    f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve(int(sys.argv[1]), int(sys.argv[2]))"
)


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
        self._requests, self._replies = Connection(our_output, readable=False), Connection(our_input, writable=False)
        try:
            # In a session of its own, a worker is spared Ctrl+C, and finishes its recording when we are gone.
            self.process = subprocess.Popen(
                [sys.executable, "-c", LAUNCH, str(their_input), str(their_output), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                pass_fds=(their_input, their_output),
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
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
            self._requests.send((self._sent, method, args, keywords))
        except BrokenPipeError:
            raise self._death() from None

    def receive(self) -> Any:
        """The reply to the latest request. Replies to calls that were interrupted are dropped."""
        try:
            while (reply := self._replies.recv())[0] != self._sent:
                pass
        except EOFError:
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


def _stop(process: "subprocess.Popen[bytes]", requests: Connection, replies: Connection, parent: int) -> None:
    # A forked child inherits these pipes. It must not stop the worker, and while it lives, closing ours would not.
    if os.getpid() != parent:
        return
    with suppress(OSError):
        requests.send(None)
    requests.close()
    replies.close()
    try:
        process.wait(SECONDS_TO_EXIT)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def serve(request_pipe: int, reply_pipe: int) -> None:
    """A worker's life: the first request builds the object, and the others call its methods."""
    requests, replies = Connection(request_pipe, writable=False), Connection(reply_pipe, readable=False)
    owner = None
    with suppress(EOFError, BrokenPipeError):
        while request := requests.recv():
            number, method, args, keywords = request
            try:
                if owner is None:
                    owner, result = method(*args), None
                else:
                    result = getattr(owner, method)(*args, **keywords)
            except Exception as error:
                result = error
            replies.send((number, result))
    if owner is not None:
        owner.close()
