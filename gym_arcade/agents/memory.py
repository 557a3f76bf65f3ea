"""Whether a network, a batch or a buffer fits, known before any memory is filled."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch as th
from torch.nn.modules.module import register_module_parameter_registration_hook

from gym_arcade.engine.machine import total_memory
from gym_arcade.errors import InvalidInput

MAX_WEIGHTS = 250_000_000


def require_memory(what: str, nbytes: int, device: th.device, cure: str) -> None:
    limit = th.cuda.mem_get_info(device)[0] if device.type == "cuda" else total_memory()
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
