"""DQN with independent switches. With all of them off, it is Stable-Baselines3's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from stable_baselines3.common.base_class import maybe_make_env
from stable_baselines3.common.save_util import load_from_pkl
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.dqn import policies as stock

from gym_arcade.agents.arrays import Arrays, as_array, from_array, prefixed, restore_counters, section
from gym_arcade.agents.dqn import policies
from gym_arcade.agents.dqn.collector import Collector
from gym_arcade.agents.dqn.envs import declared_frame_stack, require_outermost, require_usable
from gym_arcade.agents.dqn.settings import check_settings, cumulative
from gym_arcade.agents.dqn.timeline import as_fraction, due, ramp
from gym_arcade.agents.dqn.updater import Updater
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.errors import InvalidInput

STOCK_POLICIES = {stock.MlpPolicy: "MlpPolicy", stock.CnnPolicy: "CnnPolicy"}
COUNTERS: dict[str, type] = dict.fromkeys(
    ("num_timesteps", "_episode_num", "_n_updates", "_learned_until", "_first_budget"), int
)
COUNTERS |= {"exploration_rate": float}


class DQN(Collector):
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
    policy: policies.MlpPolicy
    replay_buffer: Any  # None until the model has an environment.
    train_freq: Any

    def __init__(
        self,
        policy: str | type[stock.DQNPolicy],
        env: Any,
        *args: Any,
        double: bool = False,
        dueling: bool = False,
        prioritized: bool = False,
        n_heads: int = 1,
        mask_probability: float = 0.5,
        priority_alpha: float = 0.6,
        priority_beta: float = 0.4,
        priority_beta_steps: int | None = None,
        replay_ratio: float | None = None,
        exploration_steps: int | None = None,
        exploration_decay: float | None = None,
        exploration_probabilities: Sequence[float] | None = None,
        frame_stack: int | None = None,
        loss: str = "huber",
        _init_setup_model: bool = True,
        **kwargs: Any,
    ) -> None:
        if env is not None:
            env = maybe_make_env(env, kwargs.get("verbose", 0))
            require_usable(env)
        policy = self.policy_aliases.get(STOCK_POLICIES.get(policy, policy), policy)  # type: ignore[arg-type]
        if not (isinstance(policy, type) and issubclass(policy, policies.MlpPolicy)):
            raise InvalidInput(
                f"the policy must be one of {', '.join(self.policy_aliases)} or a subclass, not {policy}"
            )
        super().__init__(policy, env, *args, **kwargs, _init_setup_model=False)  # type: ignore[misc]
        self.double, self.dueling, self.prioritized = double, dueling, prioritized
        self.n_heads, self.mask_probability = n_heads, mask_probability
        self.priority_alpha, self.priority_beta = priority_alpha, priority_beta
        self.priority_beta_steps = priority_beta_steps
        self.exploration_steps, self.exploration_decay = exploration_steps, exploration_decay
        self.exploration_probabilities = exploration_probabilities
        self.replay_ratio, self.frame_stack, self.loss = replay_ratio, frame_stack, loss
        self._learned_until = 0  # The step up to which all updates and target copies are made.
        self._first_budget = 0  # The steps given to the `learn` that started the count. Default schedules span it.
        if _init_setup_model:
            self._setup_model()

    def _setup_model(self) -> None:
        self._convert_train_freq()
        check_settings(self)
        self._random_actions = cumulative(self.exploration_probabilities, int(self.action_space.n))  # type: ignore[attr-defined]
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
        self._heads = self._rng.integers(self.n_heads, size=self.n_envs)
        if self.env is not None:
            self._setup_replay()

    def _setup_replay(self) -> None:
        if self.env is None:
            raise InvalidInput("this model has no environment to learn from; call set_env first")
        require_outermost(self._vec_normalize_env, self.env)
        if self.replay_buffer is not None:
            return
        kwargs: dict[str, Any] = {"alpha": self.priority_alpha, "beta": self.priority_beta} if self.prioritized else {}
        self.replay_buffer = (PrioritizedReplayBuffer if self.prioritized else FrameReplayBuffer)(
            self.buffer_size,
            self.observation_space,
            self.action_space,
            self.device,
            self.n_envs,
            frame_stack=self.frame_stack or declared_frame_stack(self.env),
            n_steps=self.n_steps,
            gamma=self.gamma,
            n_heads=self.n_heads,
            mask_probability=self.mask_probability if self.n_heads > 1 else 1.0,
            **kwargs,
        )

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 4,
        tb_log_name: str = "DQN",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> "DQN":
        self._setup_replay()
        if reset_num_timesteps or self._last_obs is None:
            self.replay_buffer.mark_seam()
            self._heads = self._rng.integers(self.n_heads, size=self.n_envs)
        total_timesteps, callback = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        if not (self._custom_logger or self.tensorboard_log or "SB3_LOGDIR" in os.environ):
            with suppress(OSError):  # SB3 has made a temporary folder for logs, and will write none.
                Path(str(self.logger.dir)).rmdir()
        if reset_num_timesteps or not self._first_budget:
            self._learned_until, self._first_budget = self.num_timesteps, total_timesteps
        self._on_step()
        callback.on_training_start(locals(), globals())
        assert self.env is not None
        while self.num_timesteps < total_timesteps:
            rollout = self.collect_rollouts(
                self.env, callback, self.train_freq, self.replay_buffer, None, self.learning_starts, log_interval
            )
            if not rollout.continue_training:
                break
            self._catch_up()
        callback.on_training_end()
        return self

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

    def training_state(self) -> Arrays:
        """All that training needs besides the policy's and optimizer's state dicts. Save it at once: it holds views."""
        counters = {name: getattr(self, name) for name in COUNTERS} | {"rng": self._rng.bit_generator.state}
        replay = {} if self.replay_buffer is None else self.replay_buffer.state()
        return {"counters": as_array(counters), **prefixed("replay", replay)}

    def load_training_state(self, state: Arrays) -> None:
        """Restore `training_state`, with or without its "replay." entries. Then `learn(reset_num_timesteps=False)`."""
        if replay := section("replay", state):
            self._setup_replay()
            self.replay_buffer.load_state(replay)
        counters = from_array(state["counters"])
        self._rng.bit_generator.state = counters["rng"]
        restore_counters(self, COUNTERS, counters)
        self._last_obs = None

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """As SB3's, it unpickles: load only files that you trust."""
        saved = load_from_pkl(path, self.verbose)
        if not isinstance(saved, FrameReplayBuffer):
            raise InvalidInput(f"that file holds a {type(saved).__name__}; load one that this class saved")
        self._setup_replay()
        self.replay_buffer.load_state(saved.state())

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_updater", "_rng", "_heads", "_random_actions"]

    def _on_step(self) -> None:
        """Follow the schedules."""
        first, last = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_decay is None:
            steps = self.exploration_steps or self.exploration_fraction * self._first_budget
            self.exploration_rate = ramp(first, last, self.num_timesteps, steps)
        else:
            self.exploration_rate = max(first * self.exploration_decay**self._episode_num, last)
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        if self.prioritized:
            steps = self.priority_beta_steps or self._first_budget
            self.replay_buffer.beta = ramp(self.priority_beta, 1.0, self.num_timesteps, steps)

    def _catch_up(self) -> None:
        """Make the updates and target copies that the latest transitions have earned."""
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
