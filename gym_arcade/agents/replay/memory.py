"""Whether a buffer fits, known before it is filled."""

import os
from pathlib import Path

import torch as th

from gym_arcade.errors import InvalidInput

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def memory_limit(device: th.device) -> float:
    if device.type == "cuda":
        return th.cuda.mem_get_info(device)[0]
    if not hasattr(os, "sysconf"):
        return float("inf")  # Windows does not overcommit, so there the allocation itself fails at once.
    limits = [path.read_text().strip() for path in CONTAINER_LIMITS if path.exists()]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *map(int, filter(str.isdigit, limits))])


def require_memory(transitions: int, nbytes: int, device: th.device) -> None:
    limit = memory_limit(device)
    if nbytes > limit:
        raise InvalidInput(
            f"a replay buffer of {transitions:,} transitions needs {nbytes / 1e9:,.1f} GB and {device} has "
            f"{limit / 1e9:,.1f} GB; lower buffer_size, or declare frame_stack if the observations are stacks"
        )
