"""The only way that tests start Ray or connect to it: on loopback, and away from metadata hosts.

`python -m tests.runs.sweep.loopback ARGS` is `gym-arcade ARGS` under the same measures, in a process that
inherits the environment of `private_cluster`.
"""

import os
import secrets
import sys
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

from gym_arcade.cli import main

DRIVER = [sys.executable, "-m", __spec__.name]
# Finding a TPU would send Ray to a metadata host. The object store would otherwise reserve 30% of the memory.
NODE = {"resources": {"TPU": 0}, "object_store_memory": 100 * 2**20, "include_dashboard": False}


@contextmanager
def on_loopback():
    """Keep Ray processes that start in this block from listening or dialling outside this machine.

    Left alone, Ray finds its address by dialling a public DNS server, and listens on every interface. Its dashboard
    process asks the clouds' metadata hosts where it is, even with the dashboard and usage statistics off, and no
    option stops that. If Ray renames what is patched here, patching fails, and nothing starts.
    """
    with patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"):
        from ray._private import node, ray_constants

        with (
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # in case Ray was imported earlier
            patch.object(node.Node, "start_api_server"),
            patch.object(node.Node, "start_monitor"),  # the autoscaler, which has nothing to scale
        ):
            yield


@contextmanager
def private_cluster():
    """A head with no cores; add nodes with `NODE`. The token keeps out this machine's other users."""
    with (
        # Not under TMPDIR, which may be deep: Ray's sockets go in here, and their paths must be short.
        tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp") as scratch,
        patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_TMPDIR=scratch),
        # At Ray's own low priority, any other busy program would starve a trial.
        patch.dict(os.environ, RAY_worker_niceness="0"),
        on_loopback(),
    ):
        from ray.cluster_utils import Cluster

        os.environ.pop("RAY_ADDRESS", None)
        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, **NODE})
        try:
            yield cluster
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    assert os.environ["RAY_AUTH_MODE"] == "token" and os.environ["RAY_TMPDIR"], "start this inside private_cluster()"
    with on_loopback():
        main(sys.argv[1:])
