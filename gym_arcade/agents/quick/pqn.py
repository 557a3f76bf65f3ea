"""PQN's quick path."""

from typing import Any

import numpy as np
import torch as th
from stable_baselines3.dqn.policies import QNetwork

from gym_arcade.agents.dqn.quick import layers_of, require_finite
from gym_arcade.agents.quick.rollouts import QuickRollouts


class QuickPQN(QuickRollouts):
    def find_layers(self, policy: Any) -> tuple[Any, list[list[Any]]]:
        watch, network = self.watch, self.watch.get(policy, "q_net")
        stock = isinstance(network, QNetwork) and watch.networks(network) and watch.methods(network, "extract_features")
        return network, [layers_of(network)] if stock else []

    def may_act(self) -> bool:
        model, watch = self.model, self.watch
        return watch.methods(model, "_act", "_predict_values") and all(
            watch.methods(*each) for each in model._choosers()
        )

    def act(self, obs: th.Tensor) -> tuple[np.ndarray, th.Tensor, th.Tensor]:
        values, best = self.stacks[0].forward(self.features(obs)).max(1)
        return self.model._explore(best.numpy()), values, th.zeros_like(values)

    def predict_values(self, obs: th.Tensor) -> th.Tensor:
        return self.stacks[0].forward(self.features(obs)).amax(1)

    def compute_loss(self, rows: np.ndarray) -> tuple[np.floating, dict[str, float]]:
        buffer = self.model.rollout_buffer
        values = self.stacks[0].forward(self.features(buffer.observations, rows)).numpy()
        taken = np.arange(len(rows)), buffer.actions.take(rows).astype(int)
        errors = values[taken] - buffer.returns.take(rows)
        require_finite(loss := errors @ errors / len(rows))
        self.slopes = [np.zeros_like(values)]
        self.slopes[0][taken] = errors * (2 / len(rows))
        return loss, {"q_value": values[taken].mean().item()}
