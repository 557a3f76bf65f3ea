"""Workers on this machine. Unlike multiprocessing's, loky's need no main guard, and start from a notebook."""

import io
import os
import signal
from concurrent.futures import BrokenExecutor, Future
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import loky

from gym_arcade.errors import InvalidInput, needs_extra
from gym_arcade.runs.sweep.worker import NO_GPU, Job

# An executor dies with any of its workers, so each has only one. Ctrl-C is for the sweep to handle.
_new_worker = partial(loky.ProcessPoolExecutor, 1, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))


class LocalPool:
    """A slot holds one job at a time, and keeps its GPU and its process, which spares the next job torch's import."""

    def __init__(self, gpu_share: float) -> None:
        self._cores = loky.cpu_count()
        self._gpus = _gpus() * int(min(1 / gpu_share, self._cores)) if gpu_share else [NO_GPU] * self._cores
        self._workers: dict[int, loky.ProcessPoolExecutor] = {}
        self._jobs: dict[int, tuple[Future, int]] = {}

    def start(self, job: Job) -> Future | None:
        """None if there is no room yet. A job that could fill more than the machine gets all of it."""
        busy = {slot: used for slot, (future, used) in self._jobs.items() if not future.done()}
        if busy and (len(busy) == len(self._gpus) or sum(busy.values()) + job.cores > self._cores):
            return None
        slot = min({*range(len(self._gpus))} - busy.keys())
        # loky flushes both streams before it starts a process, and nobody may be reading them any more.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            try:
                future = self._workers[slot].submit(job.run, self._gpus[slot])
            except (KeyError, BrokenExecutor):
                self._workers[slot] = _new_worker()
                future = self._workers[slot].submit(job.run, self._gpus[slot])
        self._jobs[slot] = future, job.cores
        return future

    def close(self) -> None:
        for slot, (future, _) in self._jobs.items():
            self._workers[slot].shutdown(wait=not future.done(), kill_workers=not future.done())


def _gpus() -> list[str]:
    """Those that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    with needs_extra("train"):
        import torch
    if not (count := torch.cuda.device_count()):
        raise InvalidInput("torch finds no GPU on this machine; leave out --gpus")
    return (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")[:count]
