"""How DQN and QR-DQN explore and store what they see, with no Python loop over the envs."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.type_aliases import RolloutReturn, TrainFreq, TrainFrequencyUnit
from stable_baselines3.common.vec_env import VecEnv

from gym_arcade.agents.dqn.envs import with_final_observations
from gym_arcade.agents.quick.watch import is_stock
from gym_arcade.agents.replay import FrameReplayBuffer
from gym_arcade.errors import InvalidInput


class Collector(OffPolicyAlgorithm):
    n_heads = 1
    exploration_rate: float
    exploration_probabilities: Sequence[float] | None
    _rng: np.random.Generator
    _heads: np.ndarray  # The head that each env follows in this episode.
    _random_actions: np.ndarray  # Their cumulative distribution.
    _last_obs: Any
    _last_original_obs: Any

    def predict(
        self,
        observation: Any,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """The greedy action. Unless `deterministic`, each observation gets a random one with chance epsilon."""
        actions, state = self._predict_greedily(observation, state, episode_start, deterministic)
        if not deterministic:
            random, greedy = self._toss_coins(actions.shape)
            actions = np.where(greedy, actions, random)
        return actions, state

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        train_freq: TrainFreq,
        replay_buffer: Any,
        action_noise: Any = None,
        learning_starts: int = 0,
        log_interval: int | None = None,
    ) -> RolloutReturn:
        """Step until the transitions reach the next multiple of `train_freq`, or for that many episodes."""
        self._set_training_mode(False)
        callback.on_rollout_start()
        # Callbacks read these locals, under SB3's names.
        num_collected_steps, num_collected_episodes, continue_training = 0, 0, True
        frequency, by_episode = train_freq.frequency, train_freq.unit == TrainFrequencyUnit.EPISODE
        until = (self.num_timesteps // frequency + 1) * frequency
        while continue_training and (num_collected_episodes < frequency if by_episode else self.num_timesteps < until):
            self._keep_last_obs(self._last_obs)
            actions, buffer_actions = self._sample_action(learning_starts, action_noise, env.num_envs)
            try:
                new_obs, rewards, dones, infos = env.step(actions)
                self.num_timesteps += env.num_envs
                num_collected_steps += 1
                callback.update_locals(locals())
                continue_training = bool(callback.on_step())
                # Stored even if training stops, so that a later `learn` goes on from the right observation.
                self._store_transition(replay_buffer, buffer_actions, new_obs, rewards, dones, infos)
            except BaseException:
                self._last_obs = None  # The envs are a step ahead, so a later `learn` must reset them.
                raise
            num_collected_episodes += (ended := self._end_episodes(dones, infos))
            self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
            self._on_step()
            if log_interval and self._episode_num % log_interval < ended and self._logs_are_read():
                self.dump_logs()
        if continue_training:
            callback.on_rollout_end()
        return RolloutReturn(num_collected_steps * env.num_envs, num_collected_episodes, continue_training)

    def _set_training_mode(self, mode: bool) -> None:
        self.policy.set_training_mode(mode)

    def _keep_last_obs(self, obs: Any) -> None:
        """A copy, since some envs write each observation over the last."""
        self._last_obs = deepcopy(obs) if isinstance(obs, dict) else np.array(obs, order="C")

    def _predict_greedily(self, observation: Any, *args: Any) -> tuple[np.ndarray, Any]:
        return self.policy.predict(observation, *args)

    def _toss_coins(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Random actions, and where to take the greedy one instead."""
        return self._draw_actions(shape), self._rng.random(shape) >= self.exploration_rate

    def _draw_actions(self, shape: tuple[int, ...]) -> np.ndarray:
        if self.exploration_probabilities is None and not is_stock(self.action_space, "sample"):
            return np.reshape([self.action_space.sample() for _ in range(math.prod(shape))], shape)
        return self._random_actions.searchsorted(self._rng.random(shape), "right")

    def _draw_heads(self, count: int) -> np.ndarray:
        return self._rng.integers(self.n_heads, size=count)

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._draw_actions((n_envs,)) if self.num_timesteps < learning_starts else self._choose_for_envs()
        return actions, actions.copy()

    def _choose_for_envs(self) -> np.ndarray:
        return self.predict(self._last_obs, deterministic=False)[0]

    def _store_transition(
        self,
        replay_buffer: Any,
        buffer_action: np.ndarray,
        new_obs: Any,
        reward: np.ndarray,
        dones: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        """Store what the env gave before any normalisation, whose statistics go on changing."""
        if not isinstance(replay_buffer, FrameReplayBuffer):
            super()._store_transition(replay_buffer, buffer_action, new_obs, reward, dones, infos)
            return
        obs, self._last_obs, normalizer = self._last_obs, new_obs, self._vec_normalize_env
        if normalizer:
            reward = normalizer.get_original_reward()
        if normalizer and normalizer.norm_obs:
            obs, new_obs = self._last_original_obs, normalizer.get_original_obs()
            self._last_original_obs = new_obs
        next_obs = with_final_observations(obs, new_obs, dones, infos, normalizer, replay_buffer.frame_stack)
        replay_buffer.add(obs, next_obs, buffer_action, reward, dones, infos)

    def _end_episodes(self, dones: np.ndarray, infos: list[dict[str, Any]]) -> int:
        ended = dones.nonzero()[0].tolist()
        if not is_stock(self, "_update_info_buffer"):
            self._update_info_buffer(infos, dones)
        elif ended:
            self._update_info_buffer([infos[env] for env in ended], dones[ended])
        self._episode_num += len(ended)
        if self.n_heads > 1 and ended:
            self._heads[ended] = self._draw_heads(len(ended))
        return len(ended)

    def _logs_are_read(self) -> bool:
        return self._custom_logger or bool(self.logger.output_formats) or not is_stock(self, "dump_logs")


@contextmanager
def temporarily(owner: object, **attributes: Any) -> Iterator[None]:
    before = {name: getattr(owner, name) for name in attributes}
    vars(owner).update(attributes)
    try:
        yield
    finally:
        vars(owner).update(before)


def cumulative(probabilities: Sequence[float] | None, n_actions: int) -> np.ndarray:
    """The cumulative distribution of random actions."""
    shares = np.full(n_actions, 1 / n_actions) if probabilities is None else np.asarray(probabilities, float)
    if shares.shape != (n_actions,) or not (shares >= 0).all() or not math.isclose(shares.sum(), 1, abs_tol=1e-3):
        raise InvalidInput(f"exploration_probabilities must be {n_actions} shares that add to 1, not {probabilities}")
    totals = shares.cumsum()
    return totals / totals[-1]
