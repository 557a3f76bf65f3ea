"""The processes that a window and its mode run in."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from gym_arcade.errors import ArcadeError

PIPE_CLOSED = (EOFError, ConnectionError)


@contextmanager
def child_process(target: Callable[..., None], *args: Any, timeout: float = 1.0) -> Iterator[Connection]:
    """Run `target(pipe, *args)` in a new process, and yield the pipe's other end.

    Closing the pipe tells it to finish. It is stopped if it has not done so within `timeout` seconds.
    """
    context = multiprocessing.get_context("spawn")  # neither SDL nor torch survives a fork
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(target, theirs, *args))
    process.start()
    for end in (theirs, *args):
        if isinstance(end, Connection):
            end.close()
    try:
        yield ours
    finally:
        ours.close()
        process.join(timeout)
        process.terminate()
        process.join()


def try_send(pipe: Connection, message: object) -> None:
    """If the other end has closed, the next read will find that out, after any message that it left."""
    with suppress(*PIPE_CLOSED):
        pipe.send(message)


def _serve(target: Callable[..., None], pipe: Connection, *args: Any) -> None:
    """A mistake that the user can cure goes down the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command itself decides what Ctrl-C means
    with suppress(*PIPE_CLOSED):
        try:
            target(pipe, *args)
        except PIPE_CLOSED:
            raise
        except (ArcadeError, OSError) as error:
            pipe.send(ArcadeError(str(error)))
