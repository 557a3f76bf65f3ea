"""Stable-Baselines3's PPO, with a loss that can be overridden and a quick path."""

from statistics import fmean
from typing import Any

import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch.nn import functional as F

from gym_arcade.agents.quick.ppo import QuickPPO
from gym_arcade.agents.rollouts import Figures, RolloutAlgorithm


class PPO(RolloutAlgorithm, sb3.PPO):
    """It takes SB3's arguments, makes the same updates from the same data, and saves a zip that SB3 opens."""

    quick_path_class = QuickPPO

    def compute_loss(self, batch: Any) -> tuple[th.Tensor, Figures]:
        """The loss on a minibatch from `rollout_buffer.get`, and figures to log. `target_kl` reads "approx_kl"."""
        clip, value_clip = self._clip_ranges()
        actions = batch.actions.long().flatten() if isinstance(self.action_space, spaces.Discrete) else batch.actions
        values, log_prob, entropy = self.policy.evaluate_actions(batch.observations, actions)
        values, advantages = values.flatten(), batch.advantages
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        if value_clip is not None:
            values = batch.old_values + (values - batch.old_values).clamp(-value_clip, value_clip)
        log_ratio = log_prob - batch.old_log_prob
        ratio = log_ratio.exp()
        policy_loss = -th.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        value_loss = F.mse_loss(batch.returns, values)
        entropy_loss = log_prob.mean() if entropy is None else -entropy.mean()
        return policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss, {
            "policy_gradient_loss": policy_loss.item(),
            "value_loss": value_loss.item(),
            "entropy_loss": entropy_loss.item(),
            "approx_kl": (ratio - 1 - log_ratio).mean().item(),
            "clip_fraction": ((ratio - 1).abs() > clip).float().mean().item(),
        }

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        collector: Any = super() if self._acts_quickly(callback) else super(RolloutAlgorithm, self)
        return collector.collect_rollouts(env, callback, rollout_buffer, n_rollout_steps)

    def _setup_model(self) -> None:
        super()._setup_model()
        self._quick_path()  # It moves the weights, which it must do before anyone holds on to them.

    def _clip_ranges(self) -> list[Any]:
        schedules: Any = self.clip_range, self.clip_range_vf
        return [schedule and schedule(self._current_progress_remaining) for schedule in schedules]

    def _stops_early(self, epoch: int, figures: Figures) -> bool:
        stops = self.target_kl is not None and figures["approx_kl"] > 1.5 * self.target_kl
        if stops and self.verbose:
            print(f"Early stopping at step {epoch} due to reaching max kl: {figures['approx_kl']:.2f}")
        return stops

    def _record(self, epochs: list[list[Figures]]) -> None:
        super()._record(epochs)
        if "approx_kl" in epochs[0][0]:  # As in SB3, this one is of the last epoch alone.
            self.logger.record("train/approx_kl", fmean(figures["approx_kl"] for figures in epochs[-1]))
        if hasattr(self.policy, "log_std"):
            self.logger.record("train/std", self.policy.log_std.exp().mean().item())
        for name, value in zip(("clip_range", "clip_range_vf"), self._clip_ranges(), strict=True):
            if value is not None:
                self.logger.record(f"train/{name}", value)
