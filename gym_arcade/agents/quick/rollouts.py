"""What the quick paths of PPO and PQN share. They take dense networks on a CPU, with `Box` observations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import FlattenExtractor

from gym_arcade.agents.extractors import Standardized
from gym_arcade.agents.quick.dense import DenseStack
from gym_arcade.agents.quick.flat import ELEMENTWISE, FlatOptimizer, FlatParameters
from gym_arcade.agents.quick.tiled import TiledStack
from gym_arcade.agents.quick.watch import Watch
from gym_arcade.engine.jit import kernel


class QuickRollouts:
    """Holds until `watch.changed()`. Acting and updating each step aside only for what they themselves bypass."""

    acts = False
    _optimizer: Any = None
    slopes: Sequence[np.ndarray]
    """Left by `compute_loss`: the gradient with respect to each stack's outputs."""

    @th.inference_mode(False)
    def __init__(self, model: Any) -> None:
        self.model, self.watch = model, (watch := Watch(model.device))
        policy, space = watch.get(model, "policy"), model.observation_space
        self.network, stacks = self.find_layers(policy)
        if stacks and isinstance(space, spaces.Box) and space.dtype != np.float16 and model.device.type == "cpu":
            self.extractor = self.network.features_extractor
            dense = all(DenseStack.can_run(self.extractor, layers) for layers in stacks)
            if dense and type(self.extractor) in (FlattenExtractor, Standardized):
                self._set_up(policy, stacks)
        watch.start()

    def _set_up(self, policy: Any, stacks: list[list[Any]]) -> None:
        model, watch, space = self.model, self.watch, self.model.observation_space
        self.flat = FlatParameters(self.network)
        self.stacks = [TiledStack(layers, self.flat.gradients) for layers in stacks]
        self._unit = 255.0 if watch.get(self.network, "normalize_images") and is_image_space(space) else 1.0
        self.acts = self.may_act()
        if (
            watch.methods(model, "compute_loss", "_descend")
            and type(optimizer := watch.get(policy, "optimizer")) in ELEMENTWISE
            and watch.training(self.network, optimizer)
            and isinstance(buffer := watch.get(model, "rollout_buffer"), RolloutBuffer)
            and watch.methods(buffer, "get", "_get_samples", "to_torch")
        ):
            self._optimizer = FlatOptimizer(self.flat, optimizer)
        # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of faulting them in anew.
        np.empty(31 << 20, np.uint8)

    def __reduce__(self) -> tuple:
        """A copy of the model makes its own."""
        return type(None), ()

    def find_layers(self, policy: Any) -> tuple[Any, list[list[Any]]]:
        """The network that learns and, if it is stock, the layers from its features to each of its outputs."""
        raise NotImplementedError

    def may_act(self) -> bool:
        return True

    def updates(self) -> bool:
        return self._optimizer is not None and self._optimizer.get_ready()

    def batches(self, batch_size: int) -> list[np.ndarray]:
        """The rows that the buffer would sample."""
        buffer = self.model.rollout_buffer
        buffer._get_samples = np.asarray
        try:
            return list(buffer.get(batch_size))
        finally:
            del buffer._get_samples

    def features(self, observations: Any, rows: np.ndarray | None = None) -> th.Tensor:
        """What the extractor makes of these rows, or of all."""
        size = self.extractor.features_dim
        observations = np.asarray(observations).reshape(len(observations), size)
        if rows is not None:
            observations = observations.take(rows, 0)
        if type(self.extractor) is FlattenExtractor:
            features = th.from_numpy(observations).float()
            return features if self._unit == 1 else features / self._unit
        moments = self.extractor.moments
        learns = self.extractor.training and len(observations) > 1
        share = 1 / moments.num_batches_tracked.add_(1).item() if learns else 0.0
        mean, variance = moments.running_mean.numpy().reshape(size), moments.running_var.numpy().reshape(size)
        return th.from_numpy(_standardize(observations, self._unit, mean, variance, moments.eps, share))

    def descend(self, loss: Any) -> None:
        for stack, slopes in zip(self.stacks, self.slopes, strict=True):
            stack.backward(th.from_numpy(slopes))
        self._optimizer.step(self.model.max_grad_norm)


@kernel
def _standardize(
    inputs: np.ndarray, unit: float, mean: np.ndarray, variance: np.ndarray, eps: float, share: float
) -> np.ndarray:
    """`Standardized.forward` of `inputs / unit`. The batch's moments take `share` of the running ones."""
    count, size = inputs.shape
    if share:
        sums, squares = np.zeros(size), np.zeros(size)
        for i in range(count):
            for j in range(size):
                value = np.float64(inputs[i, j])
                sums[j] += value
                squares[j] += value * value
        for j in range(size):
            mean[j] += share * (sums[j] / count / unit - mean[j])
            variance[j] += share * (max(squares[j] - sums[j] ** 2 / count, 0) / (count - 1) / unit**2 - variance[j])
    shift, scale = np.empty(size, np.float32), np.empty(size, np.float32)
    for j in range(size):
        shift[j], scale[j] = mean[j] * unit, 1 / (np.sqrt(variance[j] + eps) * unit)
    outputs = np.empty((count, size), np.float32)
    for i in range(count):
        for j in range(size):
            outputs[i, j] = (np.float32(inputs[i, j]) - shift[j]) * scale[j]
    return outputs
