"""DQN with independent switches. With all of them off, it is Stable-Baselines3's."""

from dataclasses import fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.utils import polyak_update
from stable_baselines3.dqn import policies as stock
from torch.nn import functional as F

from gym_arcade.agents.dqn import policies
from gym_arcade.agents.dqn.base import ReplayAlgorithm
from gym_arcade.agents.dqn.collector import temporarily
from gym_arcade.agents.dqn.networks import best_actions
from gym_arcade.agents.dqn.quick import QuickPath, require_finite
from gym_arcade.agents.dqn.settings import check_replay, check_settings
from gym_arcade.agents.dqn.timeline import NEVER, as_fraction, due, ramp
from gym_arcade.agents.quick.flat import ELEMENTWISE, split_saved_state
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer, WeightedSamples
from gym_arcade.agents.settings import DQNSwitches
from gym_arcade.errors import InvalidInput

STOCK_POLICIES = {kind: getattr(policies, name) for name, kind in sb3.DQN.policy_aliases.items()}
POLICIES = (*sb3.DQN.policy_aliases, "SmallCnnPolicy", "DuelingMlpPolicy", "DuelingCnnPolicy")


class DQN(ReplayAlgorithm, sb3.DQN):
    """Takes SB3's arguments, and the ones below. Steps are always counted in transitions, over all envs.

    :param double: Let the online network choose the next action, and the target network price it.
    :param dueling: Learn a state's value apart from each action's advantage.
    :param prioritized: Replay transitions in proportion to their TD error.
    :param n_heads: Bootstrapped heads. Each env follows one for an episode, and `predict` takes their vote.
    :param mask_probability: The chance that each of several heads learns from a transition.
    :param priority_alpha: The exponent of priorities.
    :param priority_beta: The first exponent of importance weights. It rises to 1.
    :param priority_beta_steps: The step at which it gets there; by default, the end of the first `learn`.
    :param replay_ratio: Updates for each transition; by default, `gradient_steps / train_freq`.
    :param exploration_steps: The step at which epsilon reaches its final value, in place of `exploration_fraction`.
    :param exploration_decay: Instead, multiply epsilon by this after each episode.
    :param exploration_probabilities: Each action's chance when acting at random; by default, equal.
    :param frame_stack: Frames in an observation; by default, what the environment declares, or 1.
    :param loss: "huber" or "mse". For another, override `compute_loss`.
    """

    policy_aliases: ClassVar[dict[str, Any]] = {name: getattr(policies, name) for name in POLICIES}
    counters = ReplayAlgorithm.counters | {"_learned_until": int, "_first_budget": int}
    _quick: QuickPath | None = None
    _copies_put_off = False  # Whether `_on_step` has left its target copies to `_catch_up`.
    if TYPE_CHECKING:  # Each field of DQNSwitches is an attribute.

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, policy: str | type[stock.DQNPolicy], env: Any, *args: Any, **kwargs: Any) -> None:
        for switch in fields(DQNSwitches):
            setattr(self, switch.name, kwargs.pop(switch.name, getattr(self, switch.name, switch.default)))
        if isinstance(policy, str) and policy not in self.policy_aliases:
            raise InvalidInput(f"the policy must be one of {', '.join(self.policy_aliases)} or a class, not {policy}")
        super().__init__(STOCK_POLICIES.get(policy, policy), env, *args, **kwargs)  # type: ignore[arg-type]

    def compute_loss(self, batch: Any) -> tuple[th.Tensor, th.Tensor]:
        """The loss on a batch from `replay_buffer.sample`, and each transition's |TD error|, for its priority."""
        shape = len(batch.actions), self.n_heads, -1  # The last axis is the actions.
        with th.no_grad():
            next_values = self.q_net_target(batch.next_observations).reshape(shape)
            choosers = self.q_net(batch.next_observations).reshape(shape) if self.double else next_values
            best = next_values.take_along_dim(choosers.argmax(2, keepdim=True), 2).squeeze(2)
            discounts = self.gamma if batch.discounts is None else batch.discounts
            targets = batch.rewards + (1 - batch.dones) * discounts * best
        values = self.q_net(batch.observations).reshape(shape)
        values = values.take_along_dim(batch.actions.long().unsqueeze(2), 2).squeeze(2)
        costs = (F.smooth_l1_loss if self.loss == "huber" else F.mse_loss)(values, targets, reduction="none")
        # Importance weights, which are 0 for a head that does not learn from the transition.
        weights = batch.weights if isinstance(batch, WeightedSamples) else th.ones_like(costs)  # type: ignore[attr-defined]
        errors = ((values.detach() - targets).abs() * (weights > 0)).sum(1) / (weights > 0).sum(1).clamp(min=1)
        return (weights * costs).mean(0).sum(), errors

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(self.policy.optimizer)
        if isinstance(self.replay_buffer, FrameReplayBuffer):
            self.replay_buffer.gamma = float(self.gamma)  # A callback may anneal it.
        quick = self._quick_path()
        quickly = gradient_steps > 0 and quick.can_update()
        (quick if quickly else self.policy).set_training_mode(True)
        total_loss = 0.0
        for _ in range(gradient_steps):
            total_loss += quick.update(batch_size) if quickly else self._update_plainly(batch_size)
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", total_loss / max(gradient_steps, 1))

    def action_values(self, observation: Any) -> np.ndarray:
        """Each action's value, averaged over the heads, for one observation or a batch."""
        values, batched = self._q_net_output(observation, self._quick_path().can_read(observation))
        array = (values.mean(1) if self.n_heads > 1 else values).cpu().numpy()
        return array if batched else array[0]

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (SB3 seeds the global generator)

    def _setup_model(self) -> None:
        self._convert_train_freq()
        check_settings(self)
        switches = {name: getattr(self, name) for name in ("dueling", "n_heads")}
        switches = {name: value for name, value in switches.items() if value != getattr(DQNSwitches, name)}
        ours = issubclass(self.policy_class, policies.MlpPolicy)
        with temporarily(self, policy_kwargs=self.policy_kwargs | (switches if ours else {})):
            super()._setup_model()
        for name, value in switches.items():
            if getattr(self.q_net, name, None) != value:
                raise InvalidInput(
                    f"{self.policy_class.__name__} does not build its network with {name}={value}; "
                    "leave that out, or build on gym_arcade.agents.dqn.MlpPolicy and its make_q_net"
                )
        if type(self.policy.optimizer) in ELEMENTWISE:
            self.policy.optimizer.register_load_state_dict_pre_hook(split_saved_state)
        self._quick_path()  # It moves the weights, which it must do before anyone holds on to them.

    def _setup_replay(self) -> None:
        super()._setup_replay()
        check_replay(self, self.replay_buffer)

    def _new_replay(self, frame_stack: int, kind: type = FrameReplayBuffer, **kwargs: Any) -> Any:
        if self.n_heads > 1:
            kwargs |= {"n_heads": self.n_heads, "mask_probability": self.mask_probability}
        if self.prioritized:
            kind = self.replay_buffer_class or PrioritizedReplayBuffer
        if issubclass(kind, PrioritizedReplayBuffer):
            kwargs |= {"alpha": self.priority_alpha, "beta": self.priority_beta}
        return super()._new_replay(frame_stack, kind, **kwargs)

    def _quick_path(self) -> QuickPath:
        if self._quick is None or self._quick.watch.changed():
            self._quick = QuickPath(self)
        return self._quick

    def _update_plainly(self, batch_size: int) -> float:
        """One gradient step on the plain path."""
        if self.prioritized:
            self.replay_buffer.awaiting_errors = False  # A callback may have sampled, just to look.
        batch = self.replay_buffer.sample(batch_size, env=self._vec_normalize_env)
        loss, td_errors = self.compute_loss(batch)
        require_finite(loss.item())
        self.policy.optimizer.zero_grad()
        loss.backward()
        th.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()
        if self.prioritized:
            self.replay_buffer.update_priorities(batch.indices, td_errors.detach().cpu().numpy())
        return loss.item()

    def _make_target_copies(self, copies: int) -> None:
        tau = 1 - (1 - self.tau) ** copies
        if self._quick and self._quick.can_update_target():
            self._quick.update_target(tau)
        else:
            polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), tau)
        if self.batch_norm_stats:
            polyak_update(self.batch_norm_stats, self.batch_norm_stats_target, 1.0)

    def _set_training_mode(self, mode: bool) -> None:
        if self._quick and self._quick.networks_are_stock:
            self._quick.set_training_mode(mode)
        else:
            super()._set_training_mode(mode)

    def _q_net_output(self, observation: Any, quickly: bool) -> tuple[th.Tensor, bool]:
        """What `q_net` gives, and whether the observation was a batch."""
        self._set_training_mode(False)
        obs, batched = self.policy.obs_to_tensor(observation)
        with th.no_grad():
            return self._quick.values(obs) if quickly else self.q_net(obs), batched  # type: ignore[union-attr, arg-type]

    def _predict_greedily(self, observation: Any, *args: Any) -> tuple[np.ndarray, Any]:
        if not self._quick_path().can_read(observation):
            return super()._predict_greedily(observation, *args)
        values, batched = self._q_net_output(observation, quickly=True)
        actions = best_actions(values).cpu().numpy()
        return actions if batched else actions.squeeze(0), args[0]

    def _choose_for_envs(self) -> np.ndarray:
        quick = self._quick_path()
        if quick.acts:
            actions, greedy = self._toss_coins(self._heads.shape)
            if len(envs := greedy.nonzero()[0]):
                actions[envs] = quick.best_actions(self._last_obs, self._heads, envs)
            return actions
        if self.n_heads == 1:
            return super()._choose_for_envs()
        with temporarily(self.policy.q_net, followed_heads=th.from_numpy(self._heads)):
            return super()._choose_for_envs()

    def _on_step(self) -> None:
        """Follow the schedules, and copy to the target network if that has fallen due."""
        self._n_calls += 1
        interval, clock = int(self.target_update_interval), self._n_calls * self.n_envs
        if self._pacing and self.train_freq.frequency % self.n_envs:
            self._copies_put_off = True  # Updates fall due within this step, and some may come before a copy.
        elif copies := clock // interval - (clock - self.n_envs) // interval:
            self._make_target_copies(copies)
        self.exploration_rate = self.exploration_schedule(self._current_progress_remaining)
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        if self.prioritized:
            steps = self.priority_beta_steps or self._first_budget
            self.replay_buffer.beta = ramp(self.priority_beta, 1.0, self.num_timesteps, steps)

    def _catch_up(self) -> None:
        frequency = self.train_freq.frequency
        if self.replay_ratio is not None:
            ratio = as_fraction(self.replay_ratio)
        else:
            ratio = Fraction(self.gradient_steps, frequency) if self.gradient_steps >= 0 else Fraction(1)
        start, stop, copying = self._learned_until, self.num_timesteps, self._copies_put_off
        self._learned_until, self._copies_put_off = stop, False
        interval = int(self.target_update_interval) if copying else NEVER
        lead = self._n_calls * self.n_envs - stop if copying else 0
        for copies, updates in due(start, stop, ratio, frequency, int(self.learning_starts), interval, lead):
            if copies:
                self._make_target_copies(copies)
            if updates:
                self.train(gradient_steps=updates, batch_size=self.batch_size)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_quick"]
