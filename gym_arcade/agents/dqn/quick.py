"""DQN's quick path: what `algorithm.py` does in plain torch, in as few calls as it can be done in."""

import math
from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.dqn.policies import QNetwork
from torch import nn

from gym_arcade.agents.dqn.networks import Dueling
from gym_arcade.agents.quick.flat import ELEMENTWISE, FlatOptimizer
from gym_arcade.agents.quick.network import QuickNetwork
from gym_arcade.agents.quick.watch import Watch
from gym_arcade.agents.replay import FrameReplayBuffer
from gym_arcade.engine.jit import kernel
from gym_arcade.errors import ArcadeError


class QuickPath:
    """Holds until `watch.changed()`. Acting and updating each step aside only for what they themselves bypass."""

    @th.inference_mode(False)
    def __init__(self, model: Any) -> None:
        self.model, self.watch = model, (watch := Watch(model.device))
        policy, online, target, replay = (
            watch.get(model, name) for name in ("policy", "q_net", "q_net_target", "replay_buffer")
        )
        self.networks_are_stock = (
            watch.networks(online, target)
            and watch.get(policy, "q_net") is online
            and all(isinstance(each, QNetwork) and watch.methods(each, "extract_features") for each in (online, target))
            and all(watch.methods(each, "set_training_mode") for each in (policy, online))
        )
        self._networks, self.acts, self._optimizer = (online, target), False, None
        if self.networks_are_stock:
            self._online, self._target = (QuickNetwork(each, each.q_net, layers_of(each)) for each in (online, target))
            policy.set_training_mode(False)
            self.acts = (
                not isinstance(model.observation_space, spaces.Dict)
                and watch.methods(model, "predict")
                and watch.methods(policy, "predict", "_predict", "obs_to_tensor")
                and watch.methods(online, "_predict")
            )
            if (
                watch.methods(model, "compute_loss")
                and isinstance(replay, FrameReplayBuffer)
                and watch.methods(replay, "sample", "_get_samples")
                and type(optimizer := watch.get(policy, "optimizer")) in ELEMENTWISE
                and watch.training(online, optimizer)
            ):
                self._optimizer = FlatOptimizer(self._online.flat, optimizer)
        watch.start()

    def __reduce__(self) -> tuple:
        """A copy of the model makes its own."""
        return type(None), ()

    def set_training_mode(self, mode: bool) -> None:
        dense = self._online.dense
        if not dense or self.model.policy.training:
            self.model.policy.set_training_mode(mode)
        elif dense.extractor is not None:  # Dense layers have no modes.
            dense.extractor.train(mode)

    def can_read(self, observation: Any) -> bool:
        return (
            self.acts
            and isinstance(observation, np.ndarray)
            and observation.dtype == self.model.observation_space.dtype
        )

    def values(self, obs: th.Tensor) -> th.Tensor:
        return self._online.through_modules(self._online.prepare(obs))

    def best_actions(self, obs: np.ndarray, heads: np.ndarray, envs: np.ndarray) -> np.ndarray:
        """For each of these envs, under its own head."""
        online = self._online
        if online.extractor.training:
            self.model.policy.set_training_mode(False)
        inputs = th.from_numpy(obs if len(envs) == len(obs) else obs.take(envs, 0)).to(online.device)
        values = online.evaluate(online.prepare(inputs)).cpu().numpy()
        return (values if values.ndim == 2 else values[np.arange(len(envs)), heads[envs]]).argmax(1)

    def can_update(self) -> bool:
        return self._optimizer is not None and self._optimizer.get_ready()

    def update(self, batch_size: int) -> float:
        """Take one gradient step, and return the loss."""
        model, online = self.model, self._online
        batch = model.replay_buffer.draw(batch_size, model._vec_normalize_env)
        obs, next_obs = batch.observations.chunk(2)
        next_obs = online.prepare(next_obs)
        next_values = _by_head(self._target.evaluate(next_obs))
        next_choosers = _by_head(online.evaluate(next_obs)) if model.double else next_values
        del next_obs  # Images as floats are large: the observations take over their memory while it is in cache.
        values = online.forward(online.prepare(obs))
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
            model.loss == "huber",
        )
        require_finite(loss)
        online.backward(values, th.from_numpy(slopes.reshape(values.shape)).to(online.device))
        self._optimizer.step(model.max_grad_norm)  # type: ignore[union-attr]
        if model.prioritized:
            model.replay_buffer.update_priorities(batch.indices, td_errors)
        return loss

    def can_update_target(self) -> bool:
        """Only the weights matter here, and they are quicker to check than the whole watch."""
        same = self._networks == (self.model.q_net, self.model.q_net_target)
        return self.networks_are_stock and same and not self.watch.moved()

    def update_target(self, tau: float) -> None:
        self._target.flat.vector.lerp_(self._online.flat.vector, tau)


def require_finite(loss: float) -> None:
    if not math.isfinite(loss):
        raise ArcadeError(f"the loss is {loss}; look for NaN in observations and rewards, or lower learning_rate")


def layers_of(network: QNetwork) -> list[Any]:
    """In order, with a dueling head of one stream written out."""
    *layers, head = network.q_net if type(network.q_net) is nn.Sequential else [network.q_net]
    if type(head) is Dueling and len(head.streams) == 1:
        return [*layers, *head.streams[0].children(), head.combination]
    return [*layers, head]


def _by_head(values: th.Tensor) -> np.ndarray:
    array = values.cpu().numpy()
    return array if array.ndim == 3 else array[:, None]


@kernel
def td_loss(
    values: np.ndarray,
    next_values: np.ndarray,
    next_choosers: np.ndarray,
    actions: np.ndarray,
    returns: np.ndarray,
    terminated: np.ndarray,
    discounts: np.ndarray,
    masks: np.ndarray,
    weights: np.ndarray,
    huber: bool,
) -> tuple[float, np.ndarray, np.ndarray]:
    """`DQN.compute_loss`, with the gradient with respect to `values` between its two results.

    Values are shaped (batch, head, action). `next_choosers` pick the next action and `next_values` price it.
    It is compiled because, on arrays this small, torch's time is all overhead.
    """
    size, n_heads, n_actions = values.shape
    alike = next_values.shape == values.shape and masks.shape[1] == n_heads
    if not alike or actions.min() < 0 or actions.max() >= n_actions:
        raise IndexError("the replay and the two networks must have the same heads and actions")
    loss = 0.0
    gradient = np.zeros(values.shape, np.float32)
    td_errors = np.zeros(size)
    for i in range(size):
        learners = 0
        for head in range(n_heads):
            if not masks[i, head]:
                continue
            target = returns[i]
            if not terminated[i]:
                best = 0
                for action in range(1, n_actions):
                    if next_choosers[i, head, action] > next_choosers[i, head, best]:
                        best = action
                target += discounts[i] * next_values[i, head, best]
            error = values[i, head, actions[i]] - target
            if not huber:
                cost, slope = error * error, 2.0 * error
            elif abs(error) < 1:
                cost, slope = 0.5 * error * error, error
            else:
                cost, slope = abs(error) - 0.5, np.sign(error)
            loss += weights[i] * cost / size
            gradient[i, head, actions[i]] = weights[i] * slope / size
            td_errors[i] += abs(error)
            learners += 1
        td_errors[i] /= max(learners, 1)
    return loss, gradient, td_errors
