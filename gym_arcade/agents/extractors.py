"""Features extractors that make learning on a CPU quicker. What they learn is saved with the network's weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn
from torch.nn import functional as F

from gym_arcade.agents.dqn.small_cnn import SmallCNN
from gym_arcade.engine.jit import kernel
from gym_arcade.errors import InvalidInput


class Standardized(FlattenExtractor):
    """Gives each input mean 0 and variance 1 over the batches trained on so far."""

    def __init__(self, observation_space: spaces.Space) -> None:
        super().__init__(observation_space)
        # Only its running statistics are used, so an output never depends on the rest of its batch.
        self.moments: Any = nn.BatchNorm1d(self.features_dim, eps=1e-4, momentum=None, affine=False)

    def forward(self, observations: th.Tensor) -> th.Tensor:
        inputs, moments = observations.flatten(1), self.moments
        if self.training and len(inputs) > 1:
            moments(inputs)
        return (inputs - moments.running_mean) * (moments.running_var + moments.eps).rsqrt()


class PooledCNN(SmallCNN):
    """A `SmallCNN` that sees the mean of each (height, width) block of pixels."""

    def __init__(self, observation_space: spaces.Box, pool: Sequence[int], **kwargs: Any) -> None:
        depth, height, width = observation_space.shape
        if len(pool) != 2 or height % pool[0] or width % pool[1]:
            raise InvalidInput(f"pool must be a height and a width that divide {height} and {width}, not {list(pool)}")
        self.pool, self.pooled_shape = tuple(pool), (depth, height // pool[0], width // pool[1])
        super().__init__(spaces.Box(0, 255, self.pooled_shape, np.uint8), **kwargs)

    def forward(self, images: th.Tensor) -> th.Tensor:
        return self.convolve(F.avg_pool2d(images, self.pool))

    def from_bytes(self, images: th.Tensor, normalize: bool) -> th.Tensor:
        """Pool before widening to floats, which would take longer than the whole network."""
        result = th.empty((len(images), *self.pooled_shape), memory_format=th.channels_last)
        rows, columns = self.pool
        scale = np.float32((1 / 255 if normalize else 1) / (rows * columns))
        _sum_blocks(images.contiguous().numpy(), result.permute(0, 2, 3, 1).numpy(), scale, (0,) * rows, (0,) * columns)
        return result


@kernel
def _sum_blocks(
    images: np.ndarray, blocks: np.ndarray, scale: np.float32, rows: tuple[int, ...], columns: tuple[int, ...]
) -> None:
    """A tuple's length is known when compiling, which lets the loops over a block be unrolled."""
    count, depth, height, width = images.shape
    # The sums of the columns that start at each pixel, wanted or not: one long loop is quicker than many short ones.
    sums = np.empty((height - len(rows) + 1) * width, np.uint16)
    for image in range(count):
        for channel in range(depth):
            plane = images[image, channel].reshape(-1)
            for pixel in range(len(sums)):
                total = np.uint16(0)
                for row in range(len(rows)):
                    total = np.uint16(total + plane[np.uint64(pixel + row * width)])
                sums[pixel] = total
            for y in range(blocks.shape[1]):
                line = sums[y * len(rows) * width :]
                for x in range(blocks.shape[2]):
                    block = 0
                    for column in range(len(columns)):
                        block += line[x * len(columns) + column]
                    blocks[image, y, x, channel] = np.float32(block) * scale
