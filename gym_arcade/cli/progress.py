"""Following long work from a terminal: progress bars, on standard error so that results can be piped, and Ctrl-C."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gym_arcade.runs import Training

if TYPE_CHECKING:
    from gym_arcade.runs.sweep import Sweep

REFRESH_SECONDS, LOG_SECONDS = 0.2, 10.0


@contextmanager
def training_bar() -> Iterator[Callable[[Training], None]]:
    def describe(training: Training) -> tuple[float, str]:
        text = f"{training.steps:,} steps"
        if training.train_score is not None:
            text += f", training score {training.train_score:,.1f}"
        if training.best_score > float("-inf"):
            text += f", best trial {training.best_score:,.1f}"
        return training.share_done, text

    with _bar("training") as show:
        yield lambda training: show(lambda: describe(training))


@contextmanager
def evaluation_bar(episodes: int) -> Iterator[Callable[[int], None]]:
    with _bar("scoring") as show:
        yield lambda ended: show(lambda: (ended / episodes, f"{ended} of {episodes} games over"))


@contextmanager
def sweep_bar() -> Iterator[Callable[["Sweep"], None]]:
    def describe(sweep: "Sweep") -> tuple[float, str]:
        now = f"{sweep.running} running" if sweep.running else "waiting for a worker"
        return sweep.share_done, f"{sweep.ended} of {len(sweep.trials)} trials over, {now}"

    with _bar("sweeping") as show:
        yield lambda sweep: show(lambda: describe(sweep))


@contextmanager
def saving_on_interrupt(save_and_stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM saves and stops. A second Ctrl-C stops at once."""

    def stop(number: int, frame: object) -> None:
        save_and_stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _bar(title: str) -> Iterator[Callable[[Callable[[], tuple[float, str]]], None]]:
    """Yield a function that takes the means to find the share done and a caption. Off a terminal, it logs lines."""
    from rich.console import Console  # Only now, so that --help is quick.
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn(title), BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}")
    due = time.monotonic() + (0 if console.is_terminal else LOG_SECONDS)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task("starting", total=1)

        def show(describe: Callable[[], tuple[float, str]]) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + (REFRESH_SECONDS if console.is_terminal else LOG_SECONDS)
                share, caption = describe()
                bar.update(task, completed=min(share, 0.999), description=caption)
                if not console.is_terminal:
                    console.print(f"{title} {share:.0%}: {caption}", soft_wrap=True)

        yield show
