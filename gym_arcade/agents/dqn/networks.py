"""Q-networks: a shared trunk, then one head or several, each plain or dueling."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch as th
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn import policies as stock
from torch import nn
from torch.nn import functional as F

from gym_arcade.errors import InvalidInput

MAX_DUELING_ACTIONS = 10_000  # Its matrix grows with their square.


class ParallelLinear(nn.Module):
    """One independent linear layer for each head, from (head, batch, inputs) to (head, batch, outputs)."""

    def __init__(self, n_heads: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5  # As nn.Linear.
        self.weight = nn.Parameter(th.empty(n_heads, inputs, outputs))
        self.bias = nn.Parameter(th.empty(n_heads, 1, outputs))
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)

    def forward(self, features: th.Tensor) -> th.Tensor:
        return th.baddbmm(self.bias, features, self.weight)


class ParallelNorm(nn.Module):
    """LayerNorm, with a gain and a bias for each head."""

    def __init__(self, n_heads: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(th.ones(n_heads, 1, width))
        self.bias = nn.Parameter(th.zeros(n_heads, 1, width))

    def forward(self, features: th.Tensor) -> th.Tensor:
        return th.addcmul(self.bias, F.layer_norm(features, features.shape[-1:]), self.weight)


def mlp(
    inputs: int,
    hidden: Sequence[int],
    outputs: int | None,
    activation_fn: type[nn.Module],
    layer_norm: bool,
    n_heads: int = 1,
) -> list[nn.Module]:
    linear: Callable[[int, int], nn.Module] = nn.Linear if n_heads == 1 else partial(ParallelLinear, n_heads)
    norm: Callable[[int], nn.Module] = nn.LayerNorm if n_heads == 1 else partial(ParallelNorm, n_heads)
    layers = []
    for width in hidden:
        layers += [linear(inputs, width), *([norm(width)] if layer_norm else []), activation_fn()]
        inputs = width
    return layers if outputs is None else [*layers, linear(inputs, outputs)]


class Dueling(nn.Module):
    """Q = V + A - mean(A), from streams whose outputs, side by side, are V and then each action's A."""

    combination: th.Tensor

    def __init__(self, streams: list[list[nn.Module]], n_actions: int) -> None:
        super().__init__()
        if n_actions > MAX_DUELING_ACTIONS:
            raise InvalidInput(f"dueling takes up to {MAX_DUELING_ACTIONS:,} actions, not {n_actions:,}; turn it off")
        self.streams = nn.ModuleList(nn.Sequential(*layers) for layers in streams)
        # The formula is linear, and one product is quicker than its five steps.
        combination = th.cat([th.ones(1, n_actions), th.eye(n_actions) - 1 / n_actions])
        self.register_buffer("combination", combination, persistent=False)

    def forward(self, features: th.Tensor) -> th.Tensor:
        outputs = [stream(features) for stream in self.streams]
        return (th.cat(outputs, -1) if len(outputs) > 1 else outputs[0]) @ self.combination


class Bootstrapped(nn.Module):
    """Gives every head the trunk's features, and the trunk the mean of the heads' gradients."""

    def __init__(self, layers: list[nn.Module], n_heads: int) -> None:
        super().__init__()
        self.heads, self.n_heads = nn.Sequential(*layers), n_heads

    def forward(self, features: th.Tensor) -> th.Tensor:
        features = th.lerp(features.detach(), features, 1 / self.n_heads)
        return self.heads(features.expand(self.n_heads, -1, -1)).transpose(0, 1).contiguous()


class QNetwork(stock.QNetwork):
    """With no switch on, it has the layers, the parameter names and the initial weights of SB3's.

    Its values are shaped (batch, action), or (batch, head, action) if there are several heads.
    """

    followed_heads: th.Tensor | None = None  # While DQN acts in its envs, the head that each one follows.

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        features_extractor: BaseFeaturesExtractor,
        features_dim: int,
        net_arch: list[int],
        activation_fn: type[nn.Module],
        normalize_images: bool,
        head_arch: list[int] | None,
        layer_norm: bool,
        dueling: bool,
        n_heads: int,
    ) -> None:
        # SB3's QNetwork would build, and draw weights for, layers that we replace.
        BasePolicy.__init__(
            self,
            observation_space,
            action_space,
            features_extractor=features_extractor,
            normalize_images=normalize_images,
        )
        self.net_arch, self.activation_fn, self.features_dim = net_arch, activation_fn, features_dim
        self.head_arch, self.layer_norm, self.dueling, self.n_heads = head_arch, layer_norm, dueling, n_heads
        if head_arch is None:
            # The more the heads share, the sooner they agree, and then nothing explores.
            net_arch, head_arch = ([], net_arch or [64]) if n_heads > 1 else (net_arch, [])
        trunk = mlp(features_dim, net_arch, None, activation_fn, layer_norm)
        n_actions, width = int(action_space.n), [features_dim, *net_arch][-1]

        def stream(outputs: int) -> list[nn.Module]:
            return mlp(width, head_arch, outputs, activation_fn, layer_norm, n_heads)

        if dueling:
            # With no hidden layers of their own, the two streams are rows of one linear layer.
            streams = [stream(1), stream(n_actions)] if head_arch else [stream(1 + n_actions)]
        head: list[nn.Module] = [Dueling(streams, n_actions)] if dueling else stream(n_actions)
        self.q_net = nn.Sequential(*trunk, *([Bootstrapped(head, n_heads)] if n_heads > 1 else head))

    def _predict(self, observation: Any, deterministic: bool = True) -> th.Tensor:
        values = self(observation)
        if self.followed_heads is None:
            return best_actions(values)
        if len(values) != len(self.followed_heads):
            raise InvalidInput("each env follows a head of its own, so predict must pass on all envs' observations")
        return values[th.arange(len(values)), self.followed_heads].argmax(1)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        ours = {name: getattr(self, name) for name in ("head_arch", "layer_norm", "dueling", "n_heads")}
        return super()._get_constructor_parameters() | ours


def best_actions(values: th.Tensor) -> th.Tensor:
    """Several heads vote, and the higher mean value breaks a tie."""
    if values.ndim == 2:
        return values.argmax(1)
    votes = F.one_hot(values.argmax(2), values.shape[2]).sum(1)
    return values.mean(1).masked_fill(votes < votes.amax(1, keepdim=True), -th.inf).argmax(1)
