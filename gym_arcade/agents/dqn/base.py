"""What DQN and QR-DQN share: the training loop, epsilon's schedule, the replay and the state that a resume needs."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import maybe_make_env
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback, TrainFrequencyUnit

from gym_arcade.agents.arrays import Arrays, as_array, from_array, prefixed, restore_counters, section
from gym_arcade.agents.dqn.collector import Collector, cumulative, temporarily
from gym_arcade.agents.dqn.envs import declared_frame_stack, require_outermost, require_usable
from gym_arcade.agents.dqn.timeline import ramp
from gym_arcade.agents.quick.watch import is_stock
from gym_arcade.agents.replay import FrameReplayBuffer
from gym_arcade.errors import InvalidInput

COUNTS = dict.fromkeys(["num_timesteps", "_episode_num", "_n_updates", "_n_calls", "_owed"], int)


class ReplayAlgorithm(Collector):
    """Goes before one of SB3's algorithms among a class's bases. `DQN` describes the arguments."""

    counters: ClassVar[dict[str, type]] = COUNTS | {"exploration_rate": float}
    replay_buffer: Any  # None until the model has an environment.
    train_freq: Any
    exploration_initial_eps: float
    exploration_final_eps: float
    exploration_fraction: float
    _pacing = False  # Whether `learn` is running, and so `_catch_up` follows each rollout.

    def __init__(
        self,
        policy: Any,
        env: Any,
        *args: Any,
        replay_ratio: float | None = None,
        exploration_steps: int | None = None,
        exploration_decay: float | None = None,
        exploration_probabilities: Sequence[float] | None = None,
        frame_stack: int | None = None,
        **kwargs: Any,
    ) -> None:
        if env is not None:
            env = maybe_make_env(env, kwargs.get("verbose", 0))
            require_usable(env)
        self.replay_ratio, self.frame_stack = replay_ratio, frame_stack
        self.exploration_steps, self.exploration_decay = exploration_steps, exploration_decay
        self.exploration_probabilities = exploration_probabilities
        self._learned_until = 0  # The step up to which all updates and target copies are made.
        self._first_budget = 0  # The steps given to the `learn` that started the count. Default schedules span it.
        self._owed = 0  # The transitions that `refill` has yet to store.
        self._rng = np.random.default_rng()
        super().__init__(policy, env, *args, **kwargs)

    @abstractmethod
    def _catch_up(self) -> None:
        """Make the updates and target copies that the latest transitions have earned."""

    def _setup_model(self) -> None:
        if self._has_own_replay():
            self.optimize_memory_usage = False  # It stores nothing twice as it is.
            # Anything but None keeps SB3 from building a replay.
            with temporarily(self, replay_buffer=NotImplemented, replay_buffer_class=None, replay_buffer_kwargs={}):
                super()._setup_model()
        else:
            super()._setup_model()
        self.exploration_schedule = self._default_exploration_schedule
        self._random_actions = cumulative(self.exploration_probabilities, int(self.action_space.n))  # type: ignore[attr-defined]
        self._heads = self._draw_heads(self.n_envs)
        if self.env is not None:  # Without one a model only plays.
            self._setup_replay()

    def _has_own_replay(self) -> bool:
        """Otherwise SB3 builds the replay, as it would for its own algorithm."""
        if self.replay_buffer_class is not None:
            return issubclass(self.replay_buffer_class, FrameReplayBuffer)
        return not (self.replay_buffer_kwargs or isinstance(self.observation_space, spaces.Dict))

    def _setup_replay(self) -> None:
        if self.env is None:
            raise InvalidInput("this model has no environment to learn from; call set_env first")
        require_outermost(self._vec_normalize_env, self.env)
        if self.replay_buffer is None:
            self.replay_buffer = self._new_replay(self.frame_stack or declared_frame_stack(self.env))

    def _new_replay(self, frame_stack: int, kind: type = FrameReplayBuffer, **kwargs: Any) -> Any:
        layout = self.buffer_size, self.observation_space, self.action_space, self.device, self.n_envs
        kwargs |= {"frame_stack": frame_stack, "n_steps": self.n_steps, "gamma": self.gamma}
        return (self.replay_buffer_class or kind)(*layout, **kwargs | self.replay_buffer_kwargs)

    def _default_exploration_schedule(self, progress_remaining: float) -> float:
        """It goes by steps or episodes, so no later `learn` stretches it."""
        first, last = self.exploration_initial_eps, self.exploration_final_eps
        if self.exploration_decay is not None:
            return max(first * self.exploration_decay**self._episode_num, last)
        total = self._total_timesteps or self.buffer_size  # Before any `learn`, only the proportions matter.
        steps = self.exploration_steps or self.exploration_fraction * (self._first_budget or total)
        return ramp(first, last, round((1 - progress_remaining) * total), steps)

    def _setup_learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        reset_num_timesteps: bool = True,
        tb_log_name: str = "run",
        progress_bar: bool = False,
    ) -> tuple[int, BaseCallback]:
        if reset_num_timesteps:
            self._owed = 0
        for _ in self.refill():
            pass
        if reset_num_timesteps or self._last_obs is None:
            self._mark_seam()
            self._heads = self._draw_heads(self.n_envs)
        total, callback = super()._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        if reset_num_timesteps or not self._first_budget:
            self._learned_until, self._first_budget = self.num_timesteps, total
        # A stop leaves at most one rollout to learn from. More means that someone has set `num_timesteps`.
        if not 0 <= self.num_timesteps - self._learned_until < self.train_freq.frequency + self.n_envs:
            self._learned_until = self.num_timesteps
        if total and is_stock(self, "_on_step"):  # SB3 would take its first step with a stale epsilon.
            self.exploration_rate = self.exploration_schedule(1 - self.num_timesteps / total)
        return total, callback

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 4,
        tb_log_name: str = "DQN",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Any:
        if self.train_freq.unit == TrainFrequencyUnit.EPISODE:
            options: Any = callback, log_interval, tb_log_name, reset_num_timesteps, progress_bar
            return super().learn(total_timesteps, *options)
        total_timesteps, callback = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        assert self.env is not None
        self._pacing = True
        try:
            callback.on_training_start(locals(), globals())
            while self.num_timesteps < total_timesteps:
                rollout = self.collect_rollouts(
                    self.env,
                    callback=callback,
                    train_freq=self.train_freq,
                    replay_buffer=self.replay_buffer,
                    action_noise=self.action_noise,
                    learning_starts=self.learning_starts,
                    log_interval=log_interval,
                )
                if not rollout.continue_training:
                    break
                self._catch_up()
            callback.on_training_end()
        finally:
            self._pacing = False
            if not (self._custom_logger or self.tensorboard_log or "SB3_LOGDIR" in os.environ):
                with suppress(OSError):  # SB3 has made a temporary folder for logs. It goes if it is empty.
                    Path(str(self.logger.dir)).rmdir()
        return self

    def refill(self) -> Iterator[None]:
        """Play until a replay that `load_training_state` found missing is as full as it was. Yields after each step.

        Updates from an almost empty replay would ruin a trained network. These steps make none, and are not counted.
        """
        self._setup_replay()
        if not self._owed:
            return
        assert self.env is not None
        self._set_training_mode(False)
        self._mark_seam()
        obs = self.env.reset()
        self._last_original_obs = self._vec_normalize_env and self._vec_normalize_env.get_original_obs()
        try:
            while self._owed:
                self._keep_last_obs(obs)
                actions, buffer_actions = self._sample_action(self.learning_starts, self.action_noise, self.n_envs)
                obs, rewards, dones, infos = self.env.step(actions)
                self._store_transition(self.replay_buffer, buffer_actions, obs, rewards, dones, infos)
                self._heads[dones] = self._draw_heads(dones.sum())
                self._owed = max(self._owed - self.n_envs, 0)
                yield
        finally:
            self._last_obs = None  # Training starts new episodes, so that each one it counts is its own.

    def training_state(self) -> Arrays:
        """All that training needs besides the policy's and optimizer's state dicts. Save it at once: it holds views."""
        self._require_arrays()
        counters = {name: getattr(self, name) for name in self.counters} | {"rng": self._rng.bit_generator.state}
        replay = {} if self.replay_buffer is None else self.replay_buffer.state()
        return {"counters": as_array(counters), **prefixed("replay", replay)}

    def load_training_state(self, state: Arrays) -> None:
        """Restore `training_state`, with or without its "replay." entries. Then `learn(reset_num_timesteps=False)`."""
        if replay := section("replay", state):
            self._setup_replay()
            self._require_arrays()
            self.replay_buffer.load_state(replay)
        counters = from_array(state["counters"])
        counters = {"_owed": 0, "_n_calls": counters["num_timesteps"] // self.n_envs} | counters  # Not in older files.
        self._rng.bit_generator.state = counters["rng"]
        restore_counters(self, self.counters, counters)
        self._owed = min(self._owed if replay else self.num_timesteps, self.buffer_size)
        self._last_obs = None

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """As SB3's, it unpickles: load only files that you trust."""
        replay = self.replay_buffer
        try:
            super().load_replay_buffer(path, truncate_last_traj)
            saved = self.replay_buffer
            if isinstance(saved, FrameReplayBuffer) and self._has_own_replay() and not self.replay_buffer_class:
                # Only the contents, which are checked. Settings such as n_steps stay the model's.
                fits = isinstance(replay, FrameReplayBuffer)
                self.replay_buffer = replay if fits else self._new_replay(saved.frame_stack)
                self.replay_buffer.load_state(saved.state())
            if self.env is not None:
                self._setup_replay()  # For its checks.
        except BaseException:
            self.replay_buffer = replay
            raise
        self._owed = 0

    def _mark_seam(self) -> None:
        if isinstance(self.replay_buffer, FrameReplayBuffer):
            self.replay_buffer.mark_seam()

    def _require_arrays(self) -> None:
        if not isinstance(self.replay_buffer, FrameReplayBuffer | None):
            raise InvalidInput(f"a {type(self.replay_buffer).__name__} can only be pickled; use save_replay_buffer")

    def _excluded_save_params(self) -> list[str]:
        remade = ["exploration_schedule", "_rng", "_heads", "_random_actions", "_pacing"]
        return [*super()._excluded_save_params(), *remade]
