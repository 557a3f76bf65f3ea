"""sb3-contrib's QR-DQN, with its update untouched, made to explore, pace and save itself as our DQN does."""

import numpy as np
import sb3_contrib
import torch

from gym_arcade.agents.dqn.base import ReplayAlgorithm
from gym_arcade.agents.dqn.timeline import as_fraction


class QRDQN(ReplayAlgorithm, sb3_contrib.QRDQN):
    """It needs `replay_ratio`, and `train_freq=1`."""

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        self._rng = np.random.default_rng(seed)

    @torch.no_grad()
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        if self.policy.training:
            self.policy.set_training_mode(False)
        return self.quantile_net(self.policy.obs_to_tensor(observations)[0]).mean(1).cpu().numpy()

    def _catch_up(self) -> None:
        ratio = as_fraction(self.replay_ratio)
        updates = int(self.num_timesteps * ratio) - int((self.num_timesteps - self.n_envs) * ratio)
        if updates and self.num_timesteps > self.learning_starts:
            self.train(gradient_steps=updates, batch_size=self.batch_size)
