"""A convolutional features extractor that is small enough to train on a CPU."""

from collections.abc import Sequence

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from gym_arcade.engine.jit import kernel
from gym_arcade.errors import InvalidInput

BACKGROUND_BATCHES = 100


class SmallCNN(BaseFeaturesExtractor):
    """Convolutions, if any, then one linear layer. Each is padded just enough that no row or column goes unseen.

    :param subtract_background: Show the network how an image differs from the mean of the first training batches.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        channels: Sequence[int] = (16, 16),
        kernels: Sequence[int] = (4, 3),
        strides: Sequence[int] = (4, 2),
        features_dim: int = 128,
        layer_norm: bool = False,
        subtract_background: bool = False,
    ) -> None:
        if not isinstance(observation_space, spaces.Box) or len(observation_space.shape) != 3:
            raise InvalidInput(f"SmallCNN takes 3-D images, not shape {observation_space.shape}; use MlpPolicy")
        if not len(channels) == len(kernels) == len(strides) or min([*channels, *kernels, *strides], default=1) < 1:
            raise InvalidInput("channels, kernels and strides must each give one positive number for every layer")
        if any(stride > size for size, stride in zip(kernels, strides, strict=True)):
            raise InvalidInput("a stride longer than its kernel would skip pixels; shorten it")
        super().__init__(observation_space, features_dim)
        self.is_image = is_image_space(observation_space)
        depth, height, width = observation_space.shape
        self.background = Background(depth, height, width) if subtract_background else nn.Identity()
        layers: list[nn.Module] = []
        for outputs, size, stride in zip(channels, kernels, strides, strict=True):
            padding = least_padding(height, size, stride), least_padding(width, size, stride)
            layers.append(nn.Conv2d(depth, outputs, size, stride, padding))
            # One group is LayerNorm over the whole feature map, with a gain and a bias for each channel.
            layers += [nn.GroupNorm(1, outputs), nn.ReLU(inplace=True)] if layer_norm else [nn.ReLU(inplace=True)]
            depth = outputs
            height, width = (
                (n + 2 * pad - size) // stride + 1 for n, pad in zip((height, width), padding, strict=True)
            )
        self.cnn = nn.Sequential(*layers)
        norm = [nn.LayerNorm(features_dim)] if layer_norm else []
        self.linear = nn.Sequential(nn.Linear(depth * height * width, features_dim), *norm, nn.ReLU())

    def forward(self, images: th.Tensor) -> th.Tensor:
        return self.convolve(images)

    def convolve(self, images: th.Tensor) -> th.Tensor:
        # Convolutions run twice as fast with the channels last in memory, and flattening that order copies nothing.
        maps = self.cnn(self.background(images.contiguous(memory_format=th.channels_last)))
        return self.linear(maps.permute(0, 2, 3, 1).flatten(1))

    def from_bytes(self, images: th.Tensor, normalize: bool) -> th.Tensor:
        """For the quick path, on a CPU: what SB3's preprocessing gives, ready for `convolve`."""
        scale = 1 / 255 if normalize and self.is_image else 1.0
        result = th.empty(images.shape, memory_format=th.channels_last)
        planes = images.contiguous().flatten(2).numpy()
        _interleave(planes, result.permute(0, 2, 3, 1).flatten(1).numpy(), np.float32(scale), (0,) * images.shape[1])
        return result


class Background(nn.Module):
    """Subtracts the mean image and scales what is left to unit variance, so that small things stand out."""

    running_mean: th.Tensor
    running_variance: th.Tensor
    batches: th.Tensor

    def __init__(self, depth: int, height: int, width: int) -> None:
        super().__init__()
        # Buffers named "running_" follow the weights to the target network.
        self.register_buffer("running_mean", th.zeros(height, width, depth))
        self.register_buffer("running_variance", th.ones(()))
        self.register_buffer("batches", th.zeros(()))

    def forward(self, images: th.Tensor) -> th.Tensor:
        pixels = images.permute(0, 2, 3, 1)
        if self.training and self.batches < BACKGROUND_BATCHES:
            self.batches += 1
            self.running_mean.lerp_(pixels.mean(0), 1 / self.batches)
            self.running_variance.lerp_((pixels - self.running_mean).square().mean(), 1 / self.batches)
        if th.jit.is_tracing() or th.compiler.is_compiling():  # A graph cannot hold `item`, which is quicker.
            return ((pixels - self.running_mean) * (self.running_variance + 1e-4).rsqrt()).permute(0, 3, 1, 2)
        gain = (self.running_variance.item() + 1e-4) ** -0.5
        return th.add(self.running_mean * -gain, pixels, alpha=gain).permute(0, 3, 1, 2)


def least_padding(length: int, size: int, stride: int) -> int:
    """The padding on both sides with which a window reaches the last pixel."""
    padding = 0
    while length + 2 * padding < size or (length + 2 * padding - size) % stride > padding:
        padding += 1
    return padding


@kernel
def _interleave(planes: np.ndarray, pixels: np.ndarray, scale: np.float32, channels: tuple[int, ...]) -> None:
    """Torch takes ten times as long. A tuple's length is known when compiling, which lets the loop be vectorised."""
    for image in range(len(planes)):
        source, destination = planes[image], pixels[image]
        for pixel in range(source.shape[1]):
            for channel in range(len(channels)):
                destination[pixel * len(channels) + channel] = np.float32(source[channel, pixel]) * scale
