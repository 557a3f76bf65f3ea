"""The processes that a window and its mode run in."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from gym_arcade.errors import ArcadeError

HUNG_UP = (EOFError, ConnectionError)


@contextmanager
def child_process(target: Callable[..., None], *args: Any, patience: float = 1.0) -> Iterator[Connection]:
    """Run `target(line, *args)` in a new process, and yield the line's other end.

    Hanging up tells it to finish. It is stopped if it has not done so within `patience` seconds.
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
        process.join(patience)
        process.terminate()
        process.join()


def tell(line: Connection, message: object) -> None:
    """If the other end has hung up, reading will find that out, along with any last words."""
    with suppress(*HUNG_UP):
        line.send(message)


def _serve(target: Callable[..., None], line: Connection, *args: Any) -> None:
    """A mistake that the user can cure goes down the line."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command itself decides what Ctrl-C means
    with suppress(*HUNG_UP):
        try:
            target(line, *args)
        except HUNG_UP:
            raise
        except (ArcadeError, OSError) as error:
            line.send(ArcadeError(str(error)))
