"""Whether a network, a batch or a buffer fits, known before any memory is filled."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch as th
from torch.nn.modules.module import register_module_parameter_registration_hook

from gym_arcade.errors import InvalidInput

MAX_WEIGHTS = 250_000_000
CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def memory_limit(device: th.device) -> float:
    if device.type == "cuda":
        return th.cuda.mem_get_info(device)[0]
    if not hasattr(os, "sysconf"):
        return float("inf")  # Windows does not overcommit, so there the allocation itself fails at once.
    limits = [path.read_text().strip() for path in CONTAINER_LIMITS if path.exists()]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *map(int, filter(str.isdigit, limits))])


def require_memory(what: str, nbytes: int, device: th.device, cure: str) -> None:
    limit = memory_limit(device)
    if nbytes > limit:
        raise InvalidInput(f"{what} needs {nbytes / 1e9:,.1f} GB and {device} has {limit / 1e9:,.1f} GB; {cure}")


@contextmanager
def limited_weights() -> Iterator[None]:
    """Refuse networks that grow too large in the block. A layer registers its weights before it fills them."""
    total = 0

    def count(module: th.nn.Module, name: str, parameter: th.nn.Parameter) -> None:
        nonlocal total
        total += parameter.numel()
        if total > MAX_WEIGHTS:
            raise InvalidInput(f"these networks pass the limit of {MAX_WEIGHTS:,} weights; use fewer or smaller layers")

    with register_module_parameter_registration_hook(count):
        yield
