"""What `PPO` and `PQN` share: SB3's rollouts, and epochs of minibatches over them."""

from abc import abstractmethod
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common import callbacks
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import explained_variance, obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv

from gym_arcade.agents.quick.watch import is_stock
from gym_arcade.agents.vec_env import SB3VecEnv

Figures = dict[str, float]  # By the name that each is logged under, after "train/".


class RolloutAlgorithm(OnPolicyAlgorithm):
    quick_path_class: ClassVar[Any]
    batch_size: int
    n_epochs: int
    _quick: Any = None

    @abstractmethod
    def compute_loss(self, batch: Any) -> tuple[th.Tensor, Figures]:
        """The loss on a minibatch from `rollout_buffer.get`, and figures to log."""

    def collect_rollouts(
        self, env: VecEnv, callback: callbacks.BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        """SB3's loop, with its local variables, but with no work for an environment whose episode goes on."""
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        quick = self._quick if self._acts_quickly(callback) else None
        sparse = is_unobtrusive(callback) and is_stock(self, "_update_info_buffer") and isinstance(env, SB3VecEnv)
        sparse = sparse and all(is_stock(env, name) for name in ("step", "step_async", "step_wait"))
        step: Any = env.step_sparsely if sparse else env.step  # type: ignore[attr-defined]
        space = self.action_space
        act, predict_values = (quick.act, quick.predict_values) if quick else (self._act, self._predict_values)

        for n_steps in range(n_rollout_steps):  # noqa: B007 (callbacks read it)
            obs_tensor = obs_as_tensor(self._last_obs, self.device)  # type: ignore[arg-type]
            actions, values, log_probs = act(obs_tensor)
            clipped_actions = np.clip(actions, space.low, space.high) if isinstance(space, spaces.Box) else actions
            new_obs, rewards, dones, infos = step(clipped_actions)
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False

            ended = dones.nonzero()[0].tolist()
            if isinstance(infos, dict):
                self._update_info_buffer([*infos.values()], dones[ended])
            else:
                self._update_info_buffer(infos, dones)
            # An episode that ran out of time is worth what its last observation promises.
            finals = {i: infos[i].get("terminal_observation") for i in ended if infos[i].get("TimeLimit.truncated")}
            if finals := {i: final for i, final in finals.items() if final is not None}:
                terminal_obs = self.policy.obs_to_tensor(_stack([*finals.values()]))[0]
                rewards[[*finals]] += self.gamma * predict_values(terminal_obs).flatten().cpu().numpy()
            rollout_buffer.add(self._last_obs, actions, rewards, self._last_episode_starts, values, log_probs)  # type: ignore[arg-type]
            self._last_obs, self._last_episode_starts = new_obs, dones

        n_steps, values = n_rollout_steps, predict_values(obs_as_tensor(new_obs, self.device))
        rollout_buffer.compute_returns_and_advantage(last_values=values, dones=dones)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        quick, buffer = self._quick_path(), self.rollout_buffer
        plain = buffer.get, self.compute_loss, self._descend
        batches, compute_loss, descend = (
            (quick.batches, quick.compute_loss, quick.descend) if quick.updates() else plain
        )
        epochs: list[list[Figures]] = []
        stopped = False
        while len(epochs) < self.n_epochs and not stopped:
            epochs.append([])
            for batch in batches(self.batch_size):
                loss, figures = compute_loss(batch)
                epochs[-1].append(figures)
                if stopped := self._stops_early(len(epochs) - 1, figures):
                    break
                descend(loss)
            self._n_updates += 1
        self._record(epochs)
        self.logger.record("train/loss", loss.item())
        self.logger.record(
            "train/explained_variance", explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        )
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def _act(self, obs: Any) -> tuple[np.ndarray, th.Tensor, th.Tensor]:
        """Actions, the observations' values, and the actions' log probabilities."""
        raise NotImplementedError

    def _predict_values(self, obs: Any) -> th.Tensor:
        raise NotImplementedError

    def _descend(self, loss: th.Tensor) -> None:
        self.policy.optimizer.zero_grad()
        loss.backward()
        th.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()

    def _stops_early(self, epoch: int, figures: Figures) -> bool:
        return False

    def _record(self, epochs: list[list[Figures]]) -> None:
        for name in epochs[0][0]:
            self.logger.record(f"train/{name}", fmean(figures[name] for epoch in epochs for figures in epoch))

    def _acts_quickly(self, callback: callbacks.BaseCallback) -> bool:
        return self._quick_path().acts and is_unobtrusive(callback)

    def _quick_path(self) -> Any:
        if self._quick is None or self._quick.watch.changed():
            self._quick = self.quick_path_class(self)
        return self._quick

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_quick"]


def is_unobtrusive(callback: Any) -> bool:
    """Whether it leaves the model alone, and reads the infos of ended episodes at most, as SB3's own callbacks do."""
    if type(callback).__module__ != callbacks.__name__:
        return callback is None or getattr(callback, "unobtrusive", False)
    children = [getattr(callback, name, None) for name in ("callback", "callback_on_new_best")]
    stock = all(is_stock(callback, name) for name in ("on_step", "_on_step"))
    return stock and all(map(is_unobtrusive, [*children, *getattr(callback, "callbacks", ())]))


def _stack(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: np.stack([each[key] for each in observations]) for key in observations[0]}
    return np.stack(observations)
