"""sb3-contrib's QR-DQN, with its update untouched, made to explore, pace and save itself as our DQN does."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import sb3_contrib
import torch

from gym_arcade.agents.arrays import Arrays, as_array, from_array, prefixed, restore_counters, section
from gym_arcade.agents.dqn.envs import declared_frame_stack
from gym_arcade.agents.dqn.settings import cumulative
from gym_arcade.agents.dqn.timeline import as_fraction, ramp
from gym_arcade.agents.replay import FrameReplayBuffer

COUNTERS = {"num_timesteps": int, "_episode_num": int, "_n_updates": int, "_n_calls": int, "exploration_rate": float}


class QRDQN(sb3_contrib.QRDQN):
    replay_buffer: Any

    def __init__(
        self,
        *args: Any,
        replay_ratio: float = 0.25,
        exploration_steps: int = 100_000,
        exploration_probabilities: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        self.replay_ratio, self.exploration_steps = replay_ratio, exploration_steps
        self.exploration_probabilities = exploration_probabilities
        kwargs.update(train_freq=1, replay_buffer_class=FrameReplayBuffer)
        super().__init__(*args, **kwargs)

    def _setup_model(self) -> None:
        depth = declared_frame_stack(self.env) if self.env else 1
        self.replay_buffer_kwargs = {"frame_stack": depth, "n_steps": self.n_steps, "gamma": self.gamma}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`n_steps=.* is ignored")  # it is not: the buffer has just been given it
            super()._setup_model()
        self._random_actions = cumulative(self.exploration_probabilities, int(self.action_space.n))  # type: ignore[attr-defined]
        self._rng = np.random.default_rng(self.seed)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """SB3 calls this after each vector step. Make the updates that its transitions have earned."""
        ratio = as_fraction(self.replay_ratio)
        if updates := int(self.num_timesteps * ratio) - int((self.num_timesteps - self.n_envs) * ratio):
            super().train(updates, batch_size)

    @torch.no_grad()
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        if self.policy.training:
            self.policy.set_training_mode(False)
        return self.quantile_net(self.policy.obs_to_tensor(observations)[0]).mean(1).cpu().numpy()

    def training_state(self) -> Arrays:
        counters = {name: getattr(self, name) for name in COUNTERS} | {"rng": self._rng.bit_generator.state}
        return {"counters": as_array(counters)} | prefixed("replay", self.replay_buffer.state())

    def load_training_state(self, state: Arrays) -> None:
        if replay := section("replay", state):
            self.replay_buffer.load_state(replay)
        counters = from_array(state["counters"])
        self._rng.bit_generator.state = counters["rng"]
        restore_counters(self, COUNTERS, counters)

    def _on_step(self) -> None:
        super()._on_step()
        first, last = self.exploration_initial_eps, self.exploration_final_eps
        self.exploration_rate = ramp(first, last, self.num_timesteps, self.exploration_steps)

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._random_actions.searchsorted(self._rng.random(n_envs), "right")
        if self.num_timesteps >= learning_starts:
            greedy = self._rng.random(n_envs) >= self.exploration_rate
            actions[greedy] = self.action_values(np.asarray(self._last_obs)).argmax(1)[greedy]
        return actions, actions
