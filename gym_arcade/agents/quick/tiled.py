"""Dense layers for the large batches of rollouts, where arithmetic is most of the time."""

from typing import Any

import numpy as np
import torch as th
from gymnasium.spaces import Discrete
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from gym_arcade.agents.quick.dense import DenseStack, Gradients, Linear
from gym_arcade.agents.quick.product import AVAILABLE, ROWS, product
from gym_arcade.engine.jit import kernel

MAX_WEIGHTS = 2**16  # Beyond this, a layer outgrows the cache, and gains from BLAS's threads.


class TiledLinear(Linear):
    def __init__(self, layer: nn.Linear, gradients: Gradients, transposes: bool) -> None:
        super().__init__(layer, gradients, transposes)
        self._parameters = self.weight.numpy(), self.bias.numpy()
        self._gradients = self.weight_gradient.numpy(), self.bias_gradient.numpy()[None]

    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        inputs = np.ascontiguousarray(x.numpy())
        if len(inputs) < 2 * ROWS:  # Transposing the weights would take longer than the product.
            return th.from_numpy(inputs @ self._parameters[0].T + self._parameters[1]), inputs
        return th.from_numpy(_forward(inputs, *self._parameters)), inputs

    def learn(self, gradient: th.Tensor, x: Any) -> None:
        _learn(np.ascontiguousarray(gradient.numpy()), x, *self._gradients)

    def backward(self, gradient: th.Tensor, x: Any) -> th.Tensor:
        _learn(slopes := np.ascontiguousarray(gradient.numpy()), x, *self._gradients)
        return th.from_numpy(_backward(slopes, self._parameters[0]))


class TiledStack(DenseStack):
    """Takes features, on a CPU."""

    def __init__(self, layers: list[Any], gradients: Gradients) -> None:
        super().__init__(FlattenExtractor(Discrete(1)), layers, gradients)
        for i, layer in enumerate(layers):
            if AVAILABLE and type(layer) is nn.Linear and layer.weight.numel() <= MAX_WEIGHTS:
                self.layers[i] = TiledLinear(layer, gradients, True)


@kernel
def _forward(x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    if x.shape[1] != weight.shape[1] or len(bias) != len(weight):
        raise ValueError("a layer does not fit the one before it")
    transposed = np.empty((weight.shape[1], len(weight)), np.float32)
    for first in range(0, len(weight), ROWS):  # A few rows at a time, which stay in the cache.
        for i in range(weight.shape[1]):
            for offset in range(ROWS):
                j = np.uint64(min(first + offset, len(weight) - 1))
                transposed[i, j] = weight[j, i]
    return product(x, transposed, bias, np.empty((len(x), len(weight)), np.float32))


@kernel
def _learn(gradient: np.ndarray, x: np.ndarray, weight_gradient: np.ndarray, bias_gradient: np.ndarray) -> None:
    none = np.empty(0, np.float32)
    product(gradient.T, x, none, weight_gradient)
    product(np.ones((1, len(x)), np.float32), gradient, none, bias_gradient)


@kernel
def _backward(gradient: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return product(gradient, weight, np.empty(0, np.float32), np.empty((len(gradient), weight.shape[1]), np.float32))
