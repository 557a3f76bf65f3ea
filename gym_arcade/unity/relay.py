"""The process between Python and one player: it serves gRPC, passes messages on, and sees that the player ends.

It is a process of its own because gRPC does not survive the forks that vector environments make, and because someone
must be left to stop the player when the interpreter is killed. It runs as a script, and imports nothing of ours.

Pickles go both ways. In come the arguments of `serve`, then a reply to each message, then None. Out go the player's
messages, as bytes, and at most one string, which says how the player failed.
"""

import ctypes
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc

QUIT = bytes.fromhex("0a03089003")  # status 400, the same in both protocols
SECONDS_TO_QUIT = 3
SECONDS_BETWEEN_CHECKS = 0.05
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


class Relay(grpc.GenericRpcHandler):
    """Holds each of the player's calls open until Python has replied. `mismatch` describes a call to another method."""

    def __init__(self, method: str, mismatch: str, timeout: float) -> None:
        self._method, self._mismatch, self._timeout = method, mismatch, timeout
        self._handler = grpc.unary_unary_rpc_method_handler(self._exchange)
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._sending = threading.Lock()
        self._parent = os.getppid()
        self._silence = f"did not connect within {timeout:g} s; check that it runs here, or raise timeout"
        self._failure: str | None = None
        self._released = threading.Event()
        self.awaited_since: float | None = time.monotonic()

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        if details.method == self._method:
            return self._handler
        if details.method.startswith("/communicator_objects."):
            self._failure = self._mismatch
        return None

    def _exchange(self, message: bytes, context: grpc.ServicerContext) -> bytes:
        self.awaited_since = None
        self._silence = f"was silent for {self._timeout:g} s; if it is only slow, raise timeout"
        self.send(message)
        return self._replies.get()

    def send(self, message: bytes | str) -> None:
        with self._sending, suppress(OSError):
            sys.stdout.buffer.write(pickle.dumps(message))
            sys.stdout.buffer.flush()

    def pass_replies(self) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while (reply := pickle.load(sys.stdin.buffer)) is not None:
                self.awaited_since = time.monotonic()
                self._replies.put(reply)
        self._released.set()

    def watch(self, player: "subprocess.Popen[bytes]") -> str | None:
        """Wait for the player to fail, and say how; or for Python to have no more use for it."""
        # The pipe alone would not do: a fork of the interpreter holds it open.
        while not self._released.wait(SECONDS_BETWEEN_CHECKS) and os.getppid() == self._parent:
            code, since = player.poll(), self.awaited_since
            if self._failure:
                return self._failure
            if code is not None:
                return f"exited with code {code}" if code >= 0 else f"died of signal {-code}, {signal.strsignal(-code)}"
            if since is not None and time.monotonic() - since > self._timeout:
                return self._silence
        if self.awaited_since is None:
            self._replies.put(QUIT)
            with suppress(subprocess.TimeoutExpired):
                player.wait(SECONDS_TO_QUIT)
        return None


def launch(command: list[str], folder: Path | None) -> "subprocess.Popen[bytes]":
    options: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "linux":
        # The player's orphans become our children, and the player dies with us even if we are killed outright.
        prctl = ctypes.CDLL(None).prctl
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        options["preexec_fn"] = lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    return subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr, **options)


def kill_tree(player: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        if player.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(player.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(player.pid, signal.SIGKILL)
    player.wait()
    while orphans := _children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _children() -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\nPPid:\t{os.getpid()}\n".encode() in (status / "status").read_bytes():
                children.append(int(status.name))
    return children


def serve(command: list[str], folder: Path | None, logs: Path, method: str, mismatch: str, timeout: float) -> None:
    relay = Relay(method, mismatch, timeout)
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", -1)]
    server = grpc.server(ThreadPoolExecutor(1), [relay], options=options)
    port = str(server.add_insecure_port("127.0.0.1:0"))
    try:
        # With both flags, a player of the other protocol calls too, and so is found out at once.
        player = launch([command[0], "--port", port, "--mlagents-port", port, *command[1:]], folder)
    except OSError as error:
        relay.send(f"could not be started ({error.strerror}); check that it is a whole build, made for this system")
        return
    try:
        server.start()
        threading.Thread(target=relay.pass_replies, daemon=True).start()
        failure = relay.watch(player)
    finally:
        kill_tree(player)
    if failure:
        relay.send(failure)
    else:
        shutil.rmtree(logs, ignore_errors=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        serve(*pickle.load(sys.stdin.buffer))
    except BaseException:
        sys.excepthook(*sys.exc_info())
    # A plain exit would wait for the thread that holds the player's last call.
    os._exit(0)
