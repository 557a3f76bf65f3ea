"""The gradient step, in as few calls into torch as it can be done in."""

import math

import numpy as np
import torch as th
from stable_baselines3.common.utils import get_parameters_by_name, polyak_update

from gym_arcade.agents.dqn.dense import DenseStack
from gym_arcade.agents.dqn.flat import ELEMENTWISE, FlatOptimizer, FlatParameters
from gym_arcade.agents.dqn.loss import td_loss
from gym_arcade.agents.dqn.networks import QNetwork
from gym_arcade.agents.dqn.policies import MlpPolicy
from gym_arcade.agents.replay import Batch
from gym_arcade.errors import ArcadeError, InvalidInput


class Updater:
    def __init__(self, policy: MlpPolicy) -> None:
        self.policy, self.network, target = policy, policy.q_net, policy.q_net_target
        if not isinstance(self.network, QNetwork):
            raise InvalidInput("make_q_net must give a subclass of gym_arcade.agents.dqn.networks.QNetwork")
        self._online, self._target = FlatParameters(self.network), FlatParameters(target)
        self._statistics = [get_parameters_by_name(network, ["running_"]) for network in (self.network, target)]
        self._flat = None
        if type(policy.optimizer) in ELEMENTWISE and self._nothing_frozen():
            self._flat = FlatOptimizer(self._online, policy.optimizer, policy.optimizer_kwargs)
            policy.optimizer = self._flat.optimizer
        # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of faulting them in anew.
        np.empty(31 << 20, np.uint8)
        self._dense = DenseStack.of(self.network, self._online.gradients)
        self._dense_target = DenseStack.of(target, self._target.gradients)
        self._values = self._dense.forward if self._dense else self.network.outputs
        self._target_values = self._dense_target.forward if self._dense_target else target.outputs

    def get_ready(self, training: bool) -> None:
        """Call before acting or updating, since the user may have changed the policy in between."""
        self._online.bind()
        self._target.bind()
        if not self._dense:  # Dense layers have no modes.
            self.policy.set_training_mode(training)
        elif self._dense.extractor is not None:
            self._dense.extractor.train(training)

    def values(self, obs: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """Each observation's action values under its own head."""
        with th.no_grad():
            values = self._values(self.network.prepare(th.from_numpy(obs).to(self._online.vector.device)))
        return values.cpu().numpy() if values.ndim == 2 else values.cpu().numpy()[np.arange(len(obs)), heads]

    def update(self, batch: Batch, double: bool, huber: bool, max_grad_norm: float) -> tuple[float, np.ndarray]:
        """Take one step. Returns the loss and each transition's |TD error|."""
        obs, next_obs = batch.observations.chunk(2)
        with th.no_grad():
            next_obs = self.network.prepare(next_obs)
            next_values = _by_head(self._target_values(next_obs))
            next_choosers = _by_head(self._values(next_obs)) if double else next_values
        del next_obs  # Images as floats are large: the observations take over their memory while it is in cache.
        obs = self.network.prepare(obs)
        flat = self._flat if self._flat and self._flat.optimizer is self.policy.optimizer else None
        dense = self._dense if flat and self._nothing_frozen() else None
        values = dense.forward(obs) if dense else self.network.outputs(obs)
        loss, slopes, td_errors = td_loss(
            _by_head(values.detach()),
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
        gradient = th.from_numpy(slopes.reshape(values.shape)).to(values.device)
        if flat is None:
            self.policy.optimizer.zero_grad()
            values.backward(gradient)
            th.nn.utils.clip_grad_norm_(self.network.parameters(), max_grad_norm)
            self.policy.optimizer.step()
            return loss, td_errors
        if dense:
            dense.backward(gradient)
        else:
            self._backward(values, gradient)
        flat.step(max_grad_norm)
        return loss, td_errors

    def update_target(self, tau: float) -> None:
        self._target.vector.lerp_(self._online.vector, tau)
        if self._statistics[0]:
            polyak_update(self._statistics[0], self._statistics[1], 1.0)

    def _nothing_frozen(self) -> bool:
        return all(parameter.requires_grad for parameter in self._online.gradients)

    def _backward(self, values: th.Tensor, gradient: th.Tensor) -> None:
        trained = {parameter: view for parameter, view in self._online.gradients.items() if parameter.requires_grad}
        self._online.gradient.zero_()
        gradients = th.autograd.grad(values, list(trained), gradient, materialize_grads=True)
        th._foreach_copy_(list(trained.values()), gradients)


def _by_head(values: th.Tensor) -> np.ndarray:
    array = values.cpu().numpy()
    return array if array.ndim == 3 else array[:, None]
