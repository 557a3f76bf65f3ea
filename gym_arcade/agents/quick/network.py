"""One of SB3's networks, a features extractor and then layers, by the quickest way that gives the same answer."""

from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space, preprocess_obs
from torch import nn

from gym_arcade.agents.quick.dense import DenseStack
from gym_arcade.agents.quick.flat import FlatParameters


class QuickNetwork:
    """`head` is the module after the extractor, and `layers` is the same written out, as `DenseStack` takes it."""

    def __init__(self, network: BasePolicy, head: nn.Module, layers: list[Any]) -> None:
        self.network, self.head, self.flat = network, head, FlatParameters(network)
        self.extractor: Any = network.features_extractor
        self.device = self.flat.vector.device
        space = network.observation_space
        self._only_casts = isinstance(space, spaces.Box) and not is_image_space(space)
        self._from_bytes = (
            space.dtype == np.uint8 and hasattr(self.extractor, "from_bytes") and self.device.type == "cpu"
        )
        dense = DenseStack.can_run(self.extractor, layers)
        self.dense = DenseStack(self.extractor, layers, self.flat.gradients) if dense else None
        self.forward = self.dense.forward if self.dense else self.through_modules
        # `forward` with no `backward` to follow. Dense passes record nothing, so they can spare `no_grad` its cost.
        self.evaluate = self.forward if self.dense else th.no_grad()(self.forward)
        # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of faulting them in anew.
        np.empty(31 << 20, np.uint8)

    def prepare(self, obs: th.Tensor) -> Any:
        """Observations as `forward` takes them. Networks of the same kind can share the result."""
        if self._from_bytes:
            return self.extractor.from_bytes(obs.byte(), self.network.normalize_images)
        if self._only_casts:
            return obs.float()
        return preprocess_obs(obs, self.network.observation_space, self.network.normalize_images)

    def through_modules(self, prepared: th.Tensor) -> th.Tensor:
        return self.head(self.extractor.convolve(prepared) if self._from_bytes else self.extractor(prepared))

    def backward(self, outputs: th.Tensor, gradient: th.Tensor) -> None:
        """Fill `flat.gradient`, given the gradient with respect to the latest `forward`'s outputs."""
        if self.dense:
            self.dense.backward(gradient)
        else:
            gradients = th.autograd.grad(outputs, self.flat.parameters, gradient, materialize_grads=True)
            th._foreach_copy_(list(self.flat.gradients.values()), gradients)
