"""Forward and backward passes through a plain stack of dense layers, without modules or autograd.

For such a network, those two cost several times the arithmetic. Any other network goes through them.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

Gradients = Mapping[Any, th.Tensor]  # By parameter.


class Linear:
    def __init__(self, layer: nn.Linear, gradients: Gradients, transposes: bool) -> None:
        self.weight, self.bias = layer.weight.detach(), layer.bias.detach()
        self.weight_gradient, self.bias_gradient = gradients[layer.weight], gradients[layer.bias]
        self.transposed, self.bias_column = self.weight.T, self.bias[:, None]
        # BLAS is slow at products with short rows, so those are computed transposed.
        self.narrows, self.widens = transposes and layer.out_features <= 16, transposes and layer.in_features <= 16

    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        if self.narrows:
            return th.addmm(self.bias_column, self.weight, x.t()).t(), x
        return th.addmm(self.bias, x, self.transposed), x

    def learn(self, gradient: th.Tensor, x: th.Tensor) -> None:
        if self.widens:
            self.weight_gradient.copy_(x.t().mm(gradient).t())
        else:
            th.mm(gradient.t(), x, out=self.weight_gradient)
        th.sum(gradient, 0, out=self.bias_gradient)

    def backward(self, gradient: th.Tensor, x: th.Tensor) -> th.Tensor:
        self.learn(gradient, x)
        return gradient.mm(self.weight)


class LayerNorm:
    def __init__(self, layer: nn.LayerNorm, gradients: Gradients, transposes: bool) -> None:
        self.shape, self.eps = layer.normalized_shape, layer.eps
        self.affine = layer.weight.detach(), layer.bias.detach()
        self.gradients = [gradients[layer.weight], gradients[layer.bias]]

    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        y, *statistics = th.native_layer_norm(x, self.shape, *self.affine, self.eps)
        return y, (x, self.shape, *statistics)

    def backward(self, gradient: th.Tensor, saved: Any) -> th.Tensor:
        gradient, *own = th.ops.aten.native_layer_norm_backward.default(gradient, *saved, *self.affine, [True] * 3)
        th._foreach_copy_(self.gradients, own)
        return gradient


class ReLU:
    def __init__(self, layer: nn.ReLU, gradients: Gradients, transposes: bool) -> None:
        pass

    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        return x.relu_(), x

    def backward(self, gradient: th.Tensor, y: th.Tensor) -> th.Tensor:
        return th.ops.aten.threshold_backward.default(gradient, y, 0)


class Tanh(ReLU):
    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        if x.is_cpu:  # NumPy's is ten times as fast.
            np.tanh(array := x.numpy(), out=array)
            return x, x
        return x.tanh_(), x

    def backward(self, gradient: th.Tensor, y: th.Tensor) -> th.Tensor:
        return th.ops.aten.tanh_backward.default(gradient, y)


class FixedProduct:
    def __init__(self, matrix: th.Tensor, gradients: Gradients, transposes: bool) -> None:
        self.matrix, self.transposes = matrix, transposes
        self.transposed = self.matrix.T.contiguous() if transposes else self.matrix.T

    def forward(self, x: th.Tensor) -> tuple[th.Tensor, Any]:
        return self.transposed.mm(x.t()).t() if self.transposes else x.mm(self.matrix), None

    def backward(self, gradient: th.Tensor, saved: None) -> th.Tensor:
        return gradient.mm(self.transposed)


PASSES: dict[type, Callable[[Any, Gradients, bool], Any]] = {
    nn.Linear: Linear,
    nn.LayerNorm: LayerNorm,
    nn.ReLU: ReLU,
    nn.Tanh: Tanh,
    th.Tensor: FixedProduct,
}


class DenseStack:
    """Reads a network's weights in place, and writes their gradients into the tensors given."""

    def __init__(self, extractor: nn.Module, layers: list[Any], gradients: Gradients) -> None:
        self.extractor = None if type(extractor) is FlattenExtractor else extractor
        # Transposed products round differently, and the published curves with standardized inputs have autograd's.
        self.layers = [PASSES[type(layer)](layer, gradients, self.extractor is None) for layer in layers]
        self._saved: list[Any] = [None] * len(layers)

    @staticmethod
    def can_run(extractor: nn.Module, layers: list[Any]) -> bool:
        """`layers` are modules, or matrices to multiply by."""
        flattens = isinstance(extractor, FlattenExtractor) and not [*extractor.parameters()]
        known = all(type(layer) in PASSES and getattr(layer, "bias", True) is not None for layer in layers)
        return flattens and known and type(layers[0]) is nn.Linear

    def forward(self, x: th.Tensor) -> th.Tensor:
        x = x.flatten(1) if self.extractor is None else self.extractor(x)
        for i, layer in enumerate(self.layers):
            x, self._saved[i] = layer.forward(x)
        return x

    def backward(self, gradient: th.Tensor) -> None:
        """Back through the latest forward pass."""
        for i in range(len(self.layers) - 1, 0, -1):
            gradient = self.layers[i].backward(gradient, self._saved[i])
        self.layers[0].learn(gradient, self._saved[0])
