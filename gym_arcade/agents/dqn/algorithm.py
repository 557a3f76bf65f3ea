"""DQN with independent switches. With all of them off, it is Stable-Baselines3's."""

from dataclasses import fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.dqn import policies as stock

from gym_arcade.agents.dqn import policies
from gym_arcade.agents.dqn.base import ReplayAlgorithm
from gym_arcade.agents.dqn.settings import check_settings
from gym_arcade.agents.dqn.timeline import as_fraction, due, ramp
from gym_arcade.agents.dqn.updater import Updater
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.agents.settings import DQNSwitches
from gym_arcade.errors import InvalidInput

STOCK_POLICIES = {stock.MlpPolicy: "MlpPolicy", stock.CnnPolicy: "CnnPolicy"}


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
    :param loss: "huber" or "mse".
    """

    policy_aliases: ClassVar[dict[str, Any]] = {
        name: getattr(policies, name)
        for name in ("MlpPolicy", "CnnPolicy", "SmallCnnPolicy", "DuelingMlpPolicy", "DuelingCnnPolicy")
    }
    counters = ReplayAlgorithm.counters | {"_learned_until": int, "_first_budget": int}
    policy: policies.MlpPolicy
    if TYPE_CHECKING:  # Each field of DQNSwitches is an attribute.

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, policy: str | type[stock.DQNPolicy], env: Any, *args: Any, **kwargs: Any) -> None:
        for switch in fields(DQNSwitches):
            setattr(self, switch.name, kwargs.pop(switch.name, switch.default))
        policy = self.policy_aliases.get(STOCK_POLICIES.get(policy, policy), policy)  # type: ignore[arg-type]
        if not (isinstance(policy, type) and issubclass(policy, policies.MlpPolicy)):
            raise InvalidInput(
                f"the policy must be one of {', '.join(self.policy_aliases)} or a subclass, not {policy}"
            )
        super().__init__(policy, env, *args, **kwargs)

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (SB3 seeds the global generator)

    def _setup_model(self) -> None:
        self._convert_train_freq()
        check_settings(self)
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        switches = {"dueling": True} if self.dueling else {}
        self.policy = self.policy_class(  # type: ignore[assignment]
            self.observation_space,
            self.action_space,
            self.lr_schedule,
            **self.policy_kwargs | switches,
            n_heads=self.n_heads,
        ).to(self.device)
        self._create_aliases()
        self._updater = Updater(self.policy)
        self._setup_collection()

    def _new_replay(self, *args: Any, **kwargs: Any) -> FrameReplayBuffer:
        if self.n_heads > 1:
            kwargs |= {"n_heads": self.n_heads, "mask_probability": self.mask_probability}
        if self.prioritized:
            return PrioritizedReplayBuffer(*args, alpha=self.priority_alpha, beta=self.priority_beta, **kwargs)
        return FrameReplayBuffer(*args, **kwargs)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._updater.get_ready(training=True)
        self._update_learning_rate(self.policy.optimizer)
        self.replay_buffer.gamma = float(self.gamma)  # A callback may anneal it.
        total_loss = 0.0
        for _ in range(gradient_steps):
            batch = self.replay_buffer.draw(batch_size, self._vec_normalize_env)
            loss, td_errors = self._updater.update(batch, self.double, self.loss == "huber", self.max_grad_norm)
            if self.prioritized:
                self.replay_buffer.update_priorities(batch.indices, td_errors)
            total_loss += loss
            self._n_updates += 1
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", total_loss / max(gradient_steps, 1))

    def action_values(self, observation: np.ndarray) -> np.ndarray:
        """Each action's value, averaged over the heads, for one observation or a batch."""
        return self.policy.action_values(observation)

    def _prepare_to_act(self) -> None:
        self._updater.get_ready(training=False)

    def _greedy_actions(self, envs: np.ndarray) -> np.ndarray:
        obs = self._last_obs if len(envs) == len(self._last_obs) else self._last_obs.take(envs, 0)
        return self._updater.values(obs, self._heads[envs]).argmax(1)

    def _on_step(self) -> None:
        super()._on_step()
        if self.prioritized:
            steps = self.priority_beta_steps or self._first_budget
            self.replay_buffer.beta = ramp(self.priority_beta, 1.0, self.num_timesteps, steps)

    def _catch_up(self) -> None:
        frequency = self.train_freq.frequency
        if self.replay_ratio is not None:
            ratio = as_fraction(self.replay_ratio)
        else:
            ratio = Fraction(self.gradient_steps, frequency) if self.gradient_steps >= 0 else Fraction(1)
        start, self._learned_until = self._learned_until, self.num_timesteps
        work = due(start, self.num_timesteps, ratio, frequency, int(self.learning_starts), self.target_update_interval)
        for copies, updates in work:
            if copies:
                self._updater.update_target(1 - (1 - self.tau) ** copies)
            if updates:
                self.train(updates, self.batch_size)
