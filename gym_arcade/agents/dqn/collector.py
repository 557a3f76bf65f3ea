"""How DQN and QR-DQN explore and store what they see, with no Python loop over the envs."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.type_aliases import RolloutReturn, TrainFreq
from stable_baselines3.common.vec_env import VecEnv

from gym_arcade.agents.dqn.envs import with_final_observations
from gym_arcade.errors import InvalidInput


class Collector(OffPolicyAlgorithm):
    n_heads = 1
    exploration_rate: float
    _rng: np.random.Generator
    _heads: np.ndarray  # The head that each env follows in this episode.
    _random_actions: np.ndarray  # Their cumulative distribution.
    _last_obs: Any
    _last_original_obs: Any

    @abstractmethod
    def _greedy_actions(self, envs: np.ndarray) -> np.ndarray:
        """The best action at the last observation of each of these envs."""

    def _prepare_to_act(self) -> None:
        self.policy.set_training_mode(False)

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
        self._prepare_to_act()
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

    def _draw_actions(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self._random_actions.searchsorted(self._rng.random(shape), "right")

    def _draw_heads(self, count: int) -> np.ndarray:
        return self._rng.integers(self.n_heads, size=count)

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._draw_actions(n_envs)
        if self.num_timesteps >= learning_starts:
            greedy = (self._rng.random(n_envs) >= self.exploration_rate).nonzero()[0]
            if len(greedy):
                actions[greedy] = self._greedy_actions(greedy)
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
        obs, self._last_obs, normalizer = self._last_obs, new_obs, self._vec_normalize_env
        if normalizer:
            reward = normalizer.get_original_reward()
        if normalizer and normalizer.norm_obs:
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
            self._heads[ended] = self._draw_heads(len(ended))
        if log_interval and self._episode_num % log_interval < len(ended) and self.logger.output_formats:
            self.dump_logs()


def cumulative(probabilities: Sequence[float] | None, n_actions: int) -> np.ndarray:
    """The cumulative distribution of random actions."""
    shares = np.full(n_actions, 1 / n_actions) if probabilities is None else np.asarray(probabilities, float)
    if shares.shape != (n_actions,) or not (shares >= 0).all() or not math.isclose(shares.sum(), 1, abs_tol=1e-3):
        raise InvalidInput(f"exploration_probabilities must be {n_actions} shares that add to 1, not {probabilities}")
    totals = shares.cumsum()
    return totals / totals[-1]
