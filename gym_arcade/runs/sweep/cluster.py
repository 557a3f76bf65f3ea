"""Workers on the user's Ray cluster."""

import logging
import os
import signal
import socket
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from gym_arcade.errors import ArcadeError, InvalidInput, needs_extra
from gym_arcade.runs.sweep.worker import NO_GPU, Job

CONNECT_SECONDS = 10


class ClusterPool:
    def __init__(self, address: str, gpu_share: float) -> None:
        if address == "auto":  # Ray would obey a RAY_ADDRESS of "local" by starting a cluster.
            address = os.environ.get("RAY_ADDRESS") or address
        if address != "auto":
            _require_answer(address)
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        with needs_extra("ray"):
            import ray
        if ray.is_initialized():
            raise InvalidInput("a sweep makes its own connection to Ray; call ray.shutdown() first")
        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            where = f"the cluster at {address}, which must have a node on this machine"
            raise ArcadeError(f"cannot connect to {where}: {' '.join(str(error).split()):.400}") from error
        if signal.getsignal(signal.SIGTERM) is not on_terminate:  # Ray's own handler would exit without saving
            signal.signal(signal.SIGTERM, on_terminate)
        self._task: Any = ray.remote(num_gpus=gpu_share, max_retries=0)(lambda job, gpu: job.run(gpu))
        self._gpu = None if gpu_share else NO_GPU  # Ray chooses the GPU of a task that asks for one.
        self._largest_node = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
        self.close = ray.shutdown

    def start(self, job: Job) -> Future:
        """A job that could fill more than a node gets a whole one. With no cores yet, the cluster is yet to grow."""
        cores = min(job.cores, self._largest_node or job.cores)
        return self._task.options(num_cpus=cores).remote(job, self._gpu).future()


def _require_answer(address: str) -> None:
    """Ray itself would retry a wrong address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if "/" in address or not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except ValueError:
        raise InvalidInput(f"--address takes the head node's HOST:PORT, or auto, not {address!r}") from None
    except OSError as error:
        raise ArcadeError(f"no Ray answers at {address} ({error}); start the cluster, or leave out --address") from None
