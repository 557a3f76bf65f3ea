"""A connection to Ray: to the user's cluster, or to a private one that talks to no other machine."""

import logging
import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from gym_arcade.engine.machine import usable_cores
from gym_arcade.errors import ArcadeError, InvalidInput, needs_extra

LOOPBACK = ("localhost", "127.0.0.1", "::1")
CONNECT_SECONDS = 10
# Trials pass almost nothing through Ray's object store, which would otherwise reserve 30% of the memory.
OBJECT_STORE_BYTES = 100 * 2**20


def connection_to(address: str | None) -> AbstractContextManager[None]:
    """A block in which Ray is the cluster at `address` or, with None, a private one. A bad address fails at once."""
    local = address is None or (address != "auto" and _reachable_host(address) in LOOPBACK)
    return _connected(address, local)


@contextmanager
def _connected(address: str | None, local: bool) -> Iterator[None]:
    with ExitStack() as stack:
        options = {"address": address} if address else stack.enter_context(_private_options())
        if local:
            stack.enter_context(on_loopback())
        with needs_extra("ray"):
            import ray
        if ray.is_initialized():
            raise InvalidInput("a sweep makes its own connection to Ray; call ray.shutdown() first")
        on_terminate = signal.getsignal(signal.SIGTERM)
        stack.callback(ray.shutdown)
        try:
            ray.init(**options, log_to_driver=False, logging_level=logging.CRITICAL)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            where = f"the cluster at {address}, which must have a node on this machine" if address else "a private Ray"
            raise ArcadeError(f"cannot connect to {where}: {' '.join(str(error).split()):.400}") from error
        if signal.getsignal(signal.SIGTERM) is not on_terminate:  # Ray's own handler would exit without saving
            signal.signal(signal.SIGTERM, on_terminate)
        yield


@contextmanager
def on_loopback() -> Iterator[None]:
    """Keep Ray processes that start in this block from listening or dialling outside this machine.

    Left alone, Ray finds its address by dialling a public DNS server, and listens on every interface. Its dashboard
    process asks the clouds' metadata hosts where it is, even with the dashboard and usage statistics off, and no
    option stops that. If Ray renames what is patched here, patching fails, and nothing starts.
    """
    with patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"):
        with needs_extra("ray"):
            from ray._private import node, ray_constants
        with (
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # in case Ray was imported earlier
            patch.object(node.Node, "start_api_server"),
            patch.object(node.Node, "start_monitor"),  # the autoscaler, which has nothing to scale
        ):
            yield


@contextmanager
def _private_options() -> Iterator[dict[str, Any]]:
    """For `ray.init`. The token keeps out this machine's other users, and Ray's logs go when the folder does."""
    with (
        patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)),
        # At Ray's own low priority, any other busy program would starve a trial and use up its `seconds`.
        patch.dict(os.environ, RAY_worker_niceness="0"),
        # Not under TMPDIR, which may be deep: Ray's sockets go in here, and their paths must be short.
        tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp" if os.name == "posix" else None) as scratch,
    ):
        confined = usable_cores() < (os.cpu_count() or 1)  # Ray knows a container's quota, but not our affinity
        yield {
            "address": "local",
            "num_cpus": usable_cores() if confined else None,
            "resources": {"TPU": 0},  # finding one would send Ray to a metadata host
            "object_store_memory": OBJECT_STORE_BYTES,
            "include_dashboard": False,
            "_temp_dir": scratch,
        }


def _reachable_host(address: str) -> str:
    """Ray itself would retry a wrong address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if "/" in address or not (parts.hostname and parts.port):
            raise ValueError
    except ValueError:
        raise InvalidInput(f"--address takes the head node's HOST:PORT, or auto, not {address!r}") from None
    try:
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ArcadeError(f"no Ray answers at {address} ({error}); start the cluster, or leave out --address") from None
    return parts.hostname
