"""Following long work from a terminal, which may close or fail without harming the work."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from gym_arcade.cli.console import note

REFRESH_SECONDS, LOG_SECONDS = 0.25, 10.0


@contextmanager
def progress(title: str, describe: Callable[[], tuple[float, str]]) -> Iterator[None]:
    """A bar on standard error, or off a terminal a line now and then. `describe` gives the share done and a caption.

    A thread draws it, so that the work never waits for a terminal or a pipe that nobody reads.
    """
    from rich.console import Console  # Only now, so that --help is quick.
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console, over = Console(stderr=True, markup=False, highlight=False), threading.Event()
    columns = TextColumn(title), BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, auto_refresh=False)
    task = bar.add_task("starting", total=1)

    def follow() -> None:
        while not over.wait(LOG_SECONDS if bar.disable else REFRESH_SECONDS):
            share, caption = describe()
            bar.update(task, completed=min(share, 0.999), description=caption, refresh=True)
            if bar.disable:
                note(f"{title} {share:.0%}: {caption}")

    with bar:
        (thread := threading.Thread(target=follow, daemon=True)).start()
        try:
            yield
        finally:
            over.set()
            thread.join(REFRESH_SECONDS)


@contextmanager
def scoring_progress(episodes: int) -> Iterator[Callable[[int], None]]:
    """Yields a `watch` for `evaluate`."""
    ended = 0

    def watch(count: int) -> None:
        nonlocal ended
        ended = count

    with progress("scoring", lambda: (ended / episodes, f"{ended} of {episodes} episodes over")):
        yield watch


@contextmanager
def saving_on_interrupt(save_and_stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM saves and stops. A second Ctrl-C stops at once."""

    def stop(number: int, frame: object) -> None:
        save_and_stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with outliving_the_terminal(), _handling(stop, "SIGINT", "SIGTERM"):
        yield


@contextmanager
def outliving_the_terminal() -> Iterator[None]:
    """A hang-up does not end the block, and nor does a failure to print, even in the user's own environment."""
    out, err = _Forgiving(sys.stdout), _Forgiving(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err), _handling(signal.SIG_IGN, "SIGHUP"):
        yield


@contextmanager
def _handling(handler: Any, *names: str) -> Iterator[None]:
    with ExitStack() as stack:
        for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


class _Forgiving:
    """A stream that drops what it cannot write."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError, ValueError, AttributeError):  # The stream is None where there is no console.
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError, ValueError, AttributeError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
