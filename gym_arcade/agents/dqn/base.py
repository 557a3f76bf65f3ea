"""What DQN and QR-DQN share: the training loop, epsilon's schedule, the replay and the state that a resume needs."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from stable_baselines3.common.base_class import maybe_make_env
from stable_baselines3.common.save_util import load_from_pkl
from stable_baselines3.common.type_aliases import MaybeCallback

from gym_arcade.agents.arrays import Arrays, as_array, from_array, prefixed, restore_counters, section
from gym_arcade.agents.dqn.collector import Collector, cumulative
from gym_arcade.agents.dqn.envs import declared_frame_stack, require_outermost, require_usable
from gym_arcade.agents.dqn.timeline import ramp
from gym_arcade.agents.replay import FrameReplayBuffer
from gym_arcade.errors import InvalidInput

COUNTERS = {"num_timesteps": int, "_episode_num": int, "_n_updates": int, "_owed": int, "exploration_rate": float}


class ReplayAlgorithm(Collector):
    """Goes before one of SB3's algorithms among a class's bases. `DQN` describes the arguments."""

    counters: ClassVar[dict[str, type]] = COUNTERS
    replay_buffer: Any  # None until the model has an environment.
    train_freq: Any
    exploration_initial_eps: float
    exploration_final_eps: float
    exploration_fraction: float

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
        super().__init__(policy, env, *args, **kwargs)

    @abstractmethod
    def _catch_up(self) -> None:
        """Make the updates and target copies that the latest transitions have earned."""

    def _setup_collection(self) -> None:
        """The end of `_setup_model`. A model with no environment only plays, so it gets no replay."""
        self._random_actions = cumulative(self.exploration_probabilities, int(self.action_space.n))  # type: ignore[attr-defined]
        self._heads = self._draw_heads(self.n_envs)
        if self.env is not None:
            self._setup_replay()

    def _setup_replay(self) -> None:
        if self.env is None:
            raise InvalidInput("this model has no environment to learn from; call set_env first")
        require_outermost(self._vec_normalize_env, self.env)
        if self.replay_buffer is None:
            layout = self.buffer_size, self.observation_space, self.action_space, self.device, self.n_envs
            depth = self.frame_stack or declared_frame_stack(self.env)
            self.replay_buffer = self._new_replay(*layout, frame_stack=depth, n_steps=self.n_steps, gamma=self.gamma)

    def _new_replay(self, *args: Any, **kwargs: Any) -> FrameReplayBuffer:
        return FrameReplayBuffer(*args, **kwargs)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 4,
        tb_log_name: str = "DQN",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Any:
        if reset_num_timesteps:
            self._owed = 0
        for _ in self.refill():
            pass
        if reset_num_timesteps or self._last_obs is None:
            self.replay_buffer.mark_seam()
            self._heads = self._draw_heads(self.n_envs)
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

    def refill(self) -> Iterator[None]:
        """Play until a replay that `load_training_state` found missing is as full as it was. Yields after each step.

        Updates from an almost empty replay would ruin a trained network. These steps make none, and are not counted.
        """
        self._setup_replay()
        if not self._owed:
            return
        assert self.env is not None
        self._prepare_to_act()
        self.replay_buffer.mark_seam()
        obs = self.env.reset()
        self._last_original_obs = self._vec_normalize_env and self._vec_normalize_env.get_original_obs()
        try:
            while self._owed:
                self._last_obs = np.array(obs, order="C")
                actions, buffer_actions = self._sample_action(self.learning_starts, n_envs=self.n_envs)
                obs, rewards, dones, infos = self.env.step(actions)
                self._store_transition(self.replay_buffer, buffer_actions, obs, rewards, dones, infos)
                self._heads[dones] = self._draw_heads(dones.sum())
                self._owed = max(self._owed - self.n_envs, 0)
                yield
        finally:
            self._last_obs = None  # Training starts new episodes, so that each one it counts is its own.

    def training_state(self) -> Arrays:
        """All that training needs besides the policy's and optimizer's state dicts. Save it at once: it holds views."""
        counters = {name: getattr(self, name) for name in self.counters} | {"rng": self._rng.bit_generator.state}
        replay = {} if self.replay_buffer is None else self.replay_buffer.state()
        return {"counters": as_array(counters), **prefixed("replay", replay)}

    def load_training_state(self, state: Arrays) -> None:
        """Restore `training_state`, with or without its "replay." entries. Then `learn(reset_num_timesteps=False)`."""
        if replay := section("replay", state):
            self._setup_replay()
            self.replay_buffer.load_state(replay)
        counters = {"_owed": 0} | from_array(state["counters"])
        self._rng.bit_generator.state = counters["rng"]
        restore_counters(self, self.counters, counters)
        self._owed = min(self._owed if replay else self.num_timesteps, self.buffer_size)
        self._last_obs = None

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """As SB3's, it unpickles: load only files that you trust."""
        saved = load_from_pkl(path, self.verbose)
        if not isinstance(saved, FrameReplayBuffer):
            raise InvalidInput(f"that file holds a {type(saved).__name__}; load one that this class saved")
        self._setup_replay()
        self.replay_buffer.load_state(saved.state())
        self._owed = 0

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
