"""A features extractor for inputs of unlike sizes. What it learns is saved with the network's weights."""

from typing import Any

import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn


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
