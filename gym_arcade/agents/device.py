"""Where a network runs, and what to say when that device's memory is too small."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch as th

from gym_arcade.engine.machine import total_memory
from gym_arcade.errors import ArcadeError, InvalidInput

CPU = th.device("cpu")


def choose_device(name: str, large_network: bool) -> th.device:
    """The named device, never another. "auto" keeps a small network on the CPU, where each call costs less."""
    if name == "auto":
        return th.device("cuda") if large_network and th.cuda.is_available() else CPU
    try:
        th.zeros(1, device=name).item()
    except Exception as error:  # Each of torch's backends has its own way to be missing.
        reason = str(error).splitlines()[0]
        raise ArcadeError(f"torch cannot use the device {name!r} ({reason:.100}); choose cpu or auto") from error
    return th.device(name)


def require_memory(what: str, nbytes: int, device: th.device, cure: str) -> None:
    limit = th.cuda.mem_get_info(device)[0] if device.type == "cuda" else total_memory()
    if nbytes > limit:
        raise InvalidInput(f"{what} needs {nbytes / 1e9:,.1f} GB and {device} has {limit / 1e9:,.1f} GB; {cure}")


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch raises a plain RuntimeError.
        if not isinstance(error, MemoryError | th.OutOfMemoryError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise ArcadeError("out of memory; free some, or lower batch_size, n_envs or the network's size") from error
