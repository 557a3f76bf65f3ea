"""One running Unity player, of either protocol: messages in, replies out, and errors that quote its log."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gym_arcade.errors import ArcadeError

# A protocol goes by the gRPC method that its players call.
API4, MLAGENTS = "/communicator_objects.UnityToExternal/Exchange", "/communicator_objects.UnityToExternalProto/Exchange"
WRONG_PROTOCOL = {
    API4: "speaks the current ML-Agents protocol, not Udacity's API-4; open it with MLAgents-v0",
    MLAGENTS: "speaks an old protocol, not that of current ML-Agents; open Udacity's Banana with BananaUnity-v0",
}
DEFAULT_TIMEOUT = 30.0
MAX_PLAYERS = 256
LOG_LINES, LOG_BYTES = 15, 4096


class PlayerError(ArcadeError, RuntimeError):
    """A player failed. The first line names the cause, and the end of its log follows."""


class Player:
    """The player calls, and each of our answers is its next command. `close` ends it, and so does forgetting it."""

    def __init__(
        self, executable: Path, protocol: str, no_graphics: bool, timeout: float, arguments: Sequence[str] = ()
    ) -> None:
        self._executable, self._logs = executable, Path(tempfile.mkdtemp(prefix="gym-arcade-unity-"))
        command = [str(executable), *arguments, *(["-nographics", "-batchmode"] if no_graphics else [])]
        if "-logfile" not in map(str.lower, arguments):
            command += ["-logFile", str(self._logs / "player.log")]
        # The player's gRPC would send even its calls to localhost through the user's proxy.
        direct = ",".join(filter(None, [os.environ.get("no_proxy"), "localhost,127.0.0.1"]))
        with (self._logs / "output.log").open("ab") as output:
            # In a session of its own, the relay is spared Ctrl+C, and is there to clear up after it.
            self._relay: Any = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("relay.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env={**os.environ, "no_proxy": direct, "no_grpc_proxy": direct, "GRPC_ENABLE_FORK_SUPPORT": "0"},
                start_new_session=True,
            )
        self.close = weakref.finalize(self, _stop, self._relay, self._logs, os.getpid())
        folder = self._logs if protocol == API4 else None  # Udacity's players also log into their working directory.
        _send(self._relay, (command, folder, self._logs, protocol, WRONG_PROTOCOL[protocol], timeout))

    @property
    def running(self) -> bool:
        return self.close.alive and self._relay.poll() is None

    def exchange(self, reply: bytes | None = None) -> bytes:
        """Answer the player's last message, and give its next. Its first needs no answer before it."""
        try:
            if reply is not None:
                _send(self._relay, reply)
            message = pickle.load(self._relay.stdout)
        except (EOFError, pickle.UnpicklingError):
            message = "lost its relay process"
        except BaseException:
            # After Ctrl+C, every later message would be taken for the answer to the wrong reply.
            self.close()
            raise
        if isinstance(message, str):
            raise self.failure(message)
        return message

    @contextmanager
    def blamed(self, cause: str) -> Iterator[None]:
        """Around code that decodes the player's messages: whatever it raises is the player's failure."""
        try:
            yield
        except ArcadeError:
            raise
        except Exception as error:
            raise self.failure(f"{cause}: {' '.join(str(error).split())}") from error

    def failure(self, cause: str) -> PlayerError:
        """Stop the player, and give the error to raise."""
        lines = [f"\n  {line}" for log in sorted(self._logs.glob("*.log")) for line in _tail(log)]
        self.close()
        log = f"The end of its log:{''.join(lines)}" if lines else "Its log is empty."
        return PlayerError(f"the Unity player {self._executable} {cause}\n{log}")


def player_seed(seed: int | None) -> int:
    """An int32. A seed that fits goes as it is. Others are hashed, well clear of the small ones that people type."""
    if seed is not None and seed < 2**31:
        return seed
    return int(np.random.default_rng(seed).integers(2**30, 2**31))


def _send(relay: Any, message: Any) -> None:
    # A relay that has gone left its reason in the other pipe.
    with suppress(OSError):
        relay.stdin.write(pickle.dumps(message))
        relay.stdin.flush()


def _tail(log: Path) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_BYTES))
        return [line for line in file.read().decode(errors="replace").splitlines() if line.strip()][-LOG_LINES:]


def _stop(relay: Any, logs: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        _send(relay, None)
        with suppress(OSError):
            relay.stdin.close()
        relay.stdout.close()
        relay.wait()
        shutil.rmtree(logs, ignore_errors=True)
