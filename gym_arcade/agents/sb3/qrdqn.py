"""sb3-contrib's QR-DQN, with its update untouched, made to explore, pace and save itself as our DQN does."""

import numpy as np
import sb3_contrib
import torch

from gym_arcade.agents.dqn.base import ReplayAlgorithm
from gym_arcade.agents.dqn.timeline import as_fraction


class QRDQN(ReplayAlgorithm, sb3_contrib.QRDQN):
    """It needs `replay_ratio`, and `train_freq=1`."""

    counters = ReplayAlgorithm.counters | {"_n_calls": int}

    def _setup_model(self) -> None:
        self.replay_buffer = NotImplemented  # Anything but None keeps SB3 from building its own.
        super()._setup_model()
        self.replay_buffer = self.replay_buffer_class = None
        self._rng = np.random.default_rng(self.seed)
        self._setup_collection()

    @torch.no_grad()
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        if self.policy.training:
            self.policy.set_training_mode(False)
        return self.quantile_net(self.policy.obs_to_tensor(observations)[0]).mean(1).cpu().numpy()

    def _greedy_actions(self, envs: np.ndarray) -> np.ndarray:
        return self.action_values(self._last_obs).argmax(1)[envs]

    def _catch_up(self) -> None:
        sb3_contrib.QRDQN._on_step(self)  # It copies the target, but also sets epsilon by a schedule of its own.
        self._on_step()
        ratio = as_fraction(self.replay_ratio)
        updates = int(self.num_timesteps * ratio) - int((self.num_timesteps - self.n_envs) * ratio)
        if updates and self.num_timesteps > self.learning_starts:
            self.train(updates, self.batch_size)
