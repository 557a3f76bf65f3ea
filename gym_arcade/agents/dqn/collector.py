"""The half of DQN that acts and stores, with no Python loop over the envs."""

from typing import Any

import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutReturn, TrainFreq
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from gym_arcade.agents.dqn.envs import with_final_observations
from gym_arcade.agents.dqn.updater import Updater


class Collector(sb3.DQN):
    n_heads: int
    _updater: Updater
    _rng: np.random.Generator
    _heads: np.ndarray  # The head that each env follows in this episode.
    _random_actions: np.ndarray  # Their cumulative distribution.
    _last_obs: Any
    _last_original_obs: Any

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (SB3 seeds the global generator)

    def predict(
        self,
        observation: Any,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """The greedy action. Unless `deterministic`, each observation gets a random one with chance epsilon."""
        actions, state = self.policy.predict(observation, state, episode_start, deterministic)
        if not deterministic:
            explore = self._rng.random(actions.shape) < self.exploration_rate
            actions = np.where(explore, self._draw_actions(actions.shape), actions)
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
        """Step until the transitions reach the next multiple of `train_freq`."""
        self._updater.get_ready(training=False)
        callback.on_rollout_start()
        first_step, first_episode, continue_training = self.num_timesteps, self._episode_num, True
        until = (first_step // train_freq.frequency + 1) * train_freq.frequency
        while continue_training and self.num_timesteps < until:
            self._last_obs = np.array(self._last_obs, order="C")  # Some envs write each observation over the last.
            actions, buffer_actions = self._sample_action(learning_starts, n_envs=env.num_envs)
            try:
                new_obs, rewards, dones, infos = env.step(actions)
                self.num_timesteps += env.num_envs
                callback.update_locals(locals())
                continue_training = bool(callback.on_step())
                # Stored even if training stops, so that a later `learn` goes on from the right observation.
                self._store_transition(replay_buffer, buffer_actions, new_obs, rewards, dones, infos)
            except BaseException:
                self._last_obs = None  # The envs are a step ahead, so a later `learn` must reset them.
                raise
            self._end_episodes(dones, infos, log_interval)
            self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
            self._on_step()
        if continue_training:
            callback.on_rollout_end()
        return RolloutReturn(self.num_timesteps - first_step, self._episode_num - first_episode, continue_training)

    @property
    def _obs_normalizer(self) -> VecNormalize | None:
        normalizer = self._vec_normalize_env
        return normalizer if normalizer and normalizer.norm_obs else None

    def _draw_actions(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self._random_actions.searchsorted(self._rng.random(shape), "right")

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._draw_actions(n_envs)
        if self.num_timesteps >= learning_starts:
            greedy = (self._rng.random(n_envs) >= self.exploration_rate).nonzero()[0]
            if len(greedy):
                obs = self._last_obs if len(greedy) == n_envs else self._last_obs.take(greedy, 0)
                actions[greedy] = self._updater.values(obs, self._heads[greedy]).argmax(1)
        return actions, actions.copy()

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
        obs, self._last_obs, normalizer = self._last_obs, new_obs, self._obs_normalizer
        if self._vec_normalize_env:
            reward = self._vec_normalize_env.get_original_reward()
        if normalizer:
            obs, new_obs = self._last_original_obs, normalizer.get_original_obs()
            self._last_original_obs = new_obs
        next_obs = with_final_observations(obs, new_obs, dones, infos, normalizer, replay_buffer.frame_stack)
        replay_buffer.add(obs, next_obs, buffer_action, reward, dones, infos)

    def _end_episodes(self, dones: np.ndarray, infos: list[dict[str, Any]], log_interval: int | None) -> None:
        ended = dones.nonzero()[0].tolist()
        if not ended:
            return
        self._update_info_buffer([infos[env] for env in ended], dones[ended])
        self._episode_num += len(ended)
        if self.n_heads > 1:
            self._heads[ended] = self._rng.integers(self.n_heads, size=len(ended))
        if log_interval and self._episode_num % log_interval < len(ended) and self.logger.output_formats:
            self.dump_logs()
