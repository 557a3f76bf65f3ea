"""Whether a network, a batch or a buffer fits, known before any memory is filled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch as th
from torch.nn.modules.module import register_module_parameter_registration_hook

from gym_arcade.engine.machine import total_memory
from gym_arcade.errors import InvalidInput

PLAYING_BYTES, TRAINING_BYTES = 4, 16  # for each weight: itself, and then its gradient and two moments


def require_memory(what: str, nbytes: int, device: th.device, cure: str) -> None:
    limit = th.cuda.mem_get_info(device)[0] if device.type == "cuda" else total_memory()
    if nbytes > limit:
        raise InvalidInput(f"{what} needs {nbytes / 1e9:,.1f} GB and {device} has {limit / 1e9:,.1f} GB; {cure}")


@contextmanager
def limited_weights(widths: Sequence[int], bytes_each: int) -> Iterator[None]:
    """Refuse networks that outgrow the memory in the block: at once if their hidden layers alone would."""
    total = 0

    def require_room(weights: int) -> None:
        cure = "use fewer or smaller layers"
        require_memory(f"a network of over {weights:,} weights", weights * bytes_each, th.device("cpu"), cure)

    def count(module: th.nn.Module, name: str, parameter: th.nn.Parameter) -> None:
        """A layer registers its weights before it fills them."""
        nonlocal total
        total += parameter.numel()
        require_room(total)

    # Each algorithm has two networks: an actor and a critic, or one that learns and its target.
    require_room(2 * sum(inputs * outputs for inputs, outputs in pairwise(widths)))
    with register_module_parameter_registration_hook(count):
        yield
