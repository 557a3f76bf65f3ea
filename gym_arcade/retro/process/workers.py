"""Running an emulator's owner in a worker: stable-retro allows one emulator a process, and a bad file can crash it.

Workers are forked from a fork server, so they start at once and share their libraries. It is a plain subprocess:
daemonic processes, such as other libraries' vector workers, may start one, though not a `multiprocessing` child.
"""

import atexit
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any, ClassVar, TypeVar, cast

from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.retro.process.emulator import EmulatorInUse, closed_on_error

Owner = TypeVar("Owner")
MAX_WORKERS = 512
SECONDS_TO_EXIT = 5
SECONDS_A_FRAME = 10
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
# A worker ignores Ctrl+C: the program may go on after one, and if it ends, the worker finishes its recording.
LAUNCH = f"""
import os, signal, socket, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[2:]
import {__package__}.session
from {__package__}.forkserver import run
run(socket.socket(fileno=int(sys.argv[1])))
os._exit(0)
"""


class WorkerDied(ArcadeError, RuntimeError):
    """An emulator's process crashed, hung or was killed."""


def start(owner: Callable[..., Owner], *args: Any, untrusted: Sequence[str]) -> Owner:
    """`owner(*args)`, in this process if its emulator is free and no file is untrusted, or else in a worker."""
    if not untrusted:
        with suppress(EmulatorInUse):
            return owner(*args)
    worker = EmulatorWorker(owner, *args, untrusted=untrusted)
    with closed_on_error(worker):
        worker.receive()
    return cast(Owner, worker)


class EmulatorWorker:
    """Stands in for `owner(*args)` in another process. Call its methods, or `send` now and `receive` later.

    The first `receive` waits until it is built. `untrusted` names the files to blame if it crashes or hangs.
    """

    _exit_code: int | None = None
    _made: ClassVar["weakref.WeakSet[EmulatorWorker]"] = weakref.WeakSet()

    def __init__(self, owner: Callable[..., Any], *args: Any, untrusted: Sequence[str]) -> None:
        if sum(worker.close.alive for worker in self._made) >= MAX_WORKERS:
            raise InvalidInput(f"this process has reached the limit of {MAX_WORKERS} emulators; close some first")
        self._files, self._sent = " or ".join(untrusted) or "this game", 0
        self._requests, self._replies = _pipes_to_new_worker()
        try:
            self.pid: int = pickle.load(self._replies)
        except EOFError:
            raise WorkerDied("the emulator's process could not start; the lines above say why") from None
        self.close: Any = weakref.finalize(self, _stop, self.pid, self._requests, self._replies, os.getpid())
        self._made.add(self)
        write(self._requests, SECONDS_A_FRAME)
        self.send(owner, *args)

    def send(self, method: str | Callable[..., Any], *args: Any, **keywords: Any) -> None:
        """Ask for a method by name. The first request is instead the class to build."""
        self._sent += 1
        with suppress(BrokenPipeError):  # The other pipe tells how it died.
            write(self._requests, (self._sent, method, args, keywords))

    def receive(self) -> Any:
        """The reply to the latest request. Replies to calls that were interrupted are dropped."""
        with suppress(EOFError, pickle.UnpicklingError):
            while not isinstance(reply := pickle.load(self._replies), int):
                if reply[0] == self._sent:
                    if isinstance(reply[1], Exception):
                        raise reply[1]
                    return reply[1]
            self._exit_code = reply
        raise WorkerDied(self._cause_of_death())

    def _call(self, method: str, *args: Any, **keywords: Any) -> Any:
        self.send(method, *args, **keywords)
        return self.receive()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _cause_of_death(self) -> str:
        killer, cure = -(self._exit_code or 0), "look for a damaged file, and copy or capture it again"
        if killer == signal.SIGVTALRM:
            return f"{self._files} hangs the emulator ({SECONDS_A_FRAME} s on one frame); end any Lua loop, or {cure}"
        if killer in CRASHES:
            return f"{self._files} crashes the emulator ({signal.strsignal(killer)}); {cure}"
        return f"the emulator's process died (exit code {self._exit_code}); make the environment again"


def write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _pipes_to_new_worker() -> tuple[IO[bytes], IO[bytes]]:
    if _forkserver(os.getpid())[0].poll() is not None:
        _forkserver.cache_clear()
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    with os.fdopen(their_input), os.fdopen(their_output, "wb"):
        socket.send_fds(_forkserver(os.getpid())[1], [b"\0"], [their_input, their_output])
    return os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")


@cache
def _forkserver(parent: int) -> "tuple[subprocess.Popen[bytes], socket.socket]":
    """Each process starts its own when it first needs one. It ends when that process does, or the socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-c", LAUNCH, str(theirs.fileno()), *map(str, sys.path)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=environment)
    for last_to_first in (ours.close, process.wait, process.kill):
        atexit.register(last_to_first)
    return process, ours


def _stop(worker: int, requests: IO[bytes], replies: IO[bytes], parent: int) -> None:
    # A forked child inherits these pipes. It must not stop the worker, and while it lives, closing ours would not.
    if os.getpid() != parent:
        return
    with suppress(OSError), requests:
        write(requests, None)
    readiness = select.poll()
    readiness.register(replies, select.POLLIN)
    with replies, suppress(ProcessLookupError):
        while readiness.poll(1000 * SECONDS_TO_EXIT):
            if not os.read(replies.fileno(), 2**16):
                return
        os.kill(worker, signal.SIGKILL)
