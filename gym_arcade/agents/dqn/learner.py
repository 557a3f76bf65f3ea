"""The gradient step, with as few calls into torch as it can be done in."""

import math

import numpy as np
import torch as th
from stable_baselines3.common.utils import get_parameters_by_name, polyak_update
from torch import nn

from gym_arcade.agents.dqn.loss import td_loss
from gym_arcade.agents.dqn.policies import MlpPolicy
from gym_arcade.agents.replay import Batch
from gym_arcade.errors import ArcadeError

# These treat every weight alone, so one long vector of weights is the same to them as many tensors.
ELEMENTWISE = (th.optim.Adam, th.optim.AdamW, th.optim.RMSprop, th.optim.SGD)


class FlatParameters:
    """Parameters that are views of one vector, so that clipping, stepping or copying them all is one operation."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self.parameters = parameters
        self.vector = nn.Parameter(th.cat([parameter.detach().flatten() for parameter in parameters]))
        self._views = self.split(self.vector.detach())
        self.bind()

    def split(self, vector: th.Tensor) -> list[th.Tensor]:
        parts = vector.split([parameter.numel() for parameter in self.parameters])
        return [part.view(parameter.shape) for part, parameter in zip(parts, self.parameters, strict=True)]

    def bind(self) -> None:
        """Take in any parameter that was given new storage, as `load_from_vector` does."""
        for parameter, view in zip(self.parameters, self._views, strict=True):
            if parameter.data_ptr() != view.data_ptr():
                parameter.data = view.copy_(parameter.detach())


class Learner:
    def __init__(self, policy: MlpPolicy) -> None:
        self.policy, self.network, self.target_network = policy, policy.q_net, policy.q_net_target
        self.online = FlatParameters(list(self.network.parameters()))
        self.target = FlatParameters(list(self.target_network.parameters()))
        self.statistics = [get_parameters_by_name(net, ["running_"]) for net in (self.network, self.target_network)]
        self._gradient = th.zeros_like(self.online.vector)
        self._gradients = self.online.split(self._gradient)
        self._flat_optimizer = None
        if policy.optimizer_class in ELEMENTWISE and all(p.requires_grad for p in self.online.parameters):
            settings = {"lr": policy.optimizer.defaults["lr"], **policy.optimizer_kwargs}
            if "fused" in policy.optimizer.defaults and not {"fused", "foreach"} & settings.keys():
                settings["fused"] = True
            policy.optimizer = self._flat_optimizer = policy.optimizer_class([self.online.vector], **settings)

    def bind(self) -> None:
        self.online.bind()
        self.target.bind()

    def values(self, obs: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """Each observation's action values under its own head."""
        network = self.network
        with th.inference_mode():
            values = network.outputs(network.prepare(th.from_numpy(obs).to(self._gradient.device))).cpu().numpy()
        return values if network.n_heads == 1 else values[np.arange(len(obs)), heads]

    def update(self, batch: Batch, double: bool, huber: bool, max_grad_norm: float) -> tuple[float, np.ndarray]:
        """Take one step. Returns the loss and each transition's |TD error|."""
        network, size = self.network, len(batch.actions)
        shape = (size, network.n_heads, -1)
        with th.no_grad():
            obs, next_obs = network.prepare(batch.observations).chunk(2)
            next_values = self.target_network.outputs(next_obs).cpu().numpy().reshape(shape)
            next_choosers = network.outputs(next_obs).cpu().numpy().reshape(shape) if double else next_values
        values = network.outputs(obs)
        loss, gradient, td_errors = td_loss(
            values.detach().cpu().numpy().reshape(shape),
            next_values,
            next_choosers,
            batch.actions,
            batch.returns,
            batch.terminated,
            batch.discounts,
            batch.masks,
            batch.weights,
            huber,
        )
        if not math.isfinite(loss):
            raise ArcadeError(f"the loss is {loss}; look for NaN in observations and rewards, or lower learning_rate")
        self._step(values, th.from_numpy(gradient.reshape(values.shape)).to(values.device), max_grad_norm)
        return loss, td_errors

    def update_target(self, tau: float) -> None:
        self.target.vector.detach().lerp_(self.online.vector.detach(), tau)
        polyak_update(self.statistics[0], self.statistics[1], 1.0)

    def _step(self, values: th.Tensor, gradient: th.Tensor, max_grad_norm: float) -> None:
        optimizer, parameters = self.policy.optimizer, self.online.parameters
        if optimizer is self._flat_optimizer:
            trained = [i for i, parameter in enumerate(parameters) if parameter.requires_grad]
            gradients = th.autograd.grad(values, [parameters[i] for i in trained], gradient, materialize_grads=True)
            if len(trained) < len(parameters):
                self._gradient.zero_()
            th._foreach_copy_([self._gradients[i] for i in trained], gradients)
            norm = self._gradient.dot(self._gradient).item() ** 0.5
            if norm > max_grad_norm:
                self._gradient *= max_grad_norm / (norm + 1e-6)
            self.online.vector.grad = self._gradient
        else:
            optimizer.zero_grad()
            values.backward(gradient)
            nn.utils.clip_grad_norm_(parameters, max_grad_norm)
        optimizer.step()
