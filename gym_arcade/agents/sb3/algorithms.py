"""PPO, our DQN and QR-DQN as learners."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from stable_baselines3 import PPO

from gym_arcade.agents.arrays import Arrays, prefixed, section
from gym_arcade.agents.dqn import DQN
from gym_arcade.agents.extractors import PooledCNN
from gym_arcade.agents.memory import require_memory
from gym_arcade.agents.sb3.base import SB3Learner
from gym_arcade.agents.sb3.qrdqn import QRDQN

REPLAY_SETTINGS = (
    "buffer_size learning_starts replay_ratio n_steps target_update_interval tau "
    "exploration_initial_eps exploration_final_eps exploration_steps exploration_probabilities"
)
DQN_SETTINGS = (
    "double dueling prioritized n_heads mask_probability priority_alpha priority_beta priority_beta_steps "
    "exploration_decay loss max_grad_norm"
)
IMAGE_SETTINGS = "channels kernels strides features_dim subtract_background"
ROLLOUT_BYTES = 32  # For each step, besides its observation. SB3 copies a rollout once, to shuffle it.


class PPOLearner(SB3Learner):
    algorithm = PPO
    gives_probabilities = True

    def _construct(self, envs: Any, **keywords: Any) -> Any:
        if envs is not None:
            steps, space = self.settings.n_steps * self.settings.n_envs, envs.observation_space
            size = steps * 2 * (math.prod(space.shape or ()) * np.dtype(space.dtype).itemsize + ROLLOUT_BYTES)
            require_memory(f"a rollout of {steps:,} steps", size, torch.device("cpu"), "lower n_steps or n_envs")
        return super()._construct(envs, **keywords)

    def _batch_size(self) -> int:
        return min(self.settings.batch_size, self.settings.n_steps * self.settings.n_envs)

    def arguments(self) -> dict[str, Any]:
        network = {
            "net_arch": list(self.settings.net_arch),
            "activation_fn": getattr(torch.nn, self.settings.activation_fn),
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        return _picked(self.settings, "n_steps n_epochs gae_lambda clip_range ent_coef") | {"policy_kwargs": network}

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return self._logits(observations).softmax(1).cpu().numpy()

    def act(self, observations: np.ndarray) -> np.ndarray:
        if isinstance(self.spaces.action, Discrete):  # `predict` builds a distribution, which triples the time
            return self._logits(observations).cpu().numpy().argmax(1)
        return super().act(observations)

    @torch.no_grad()
    def _logits(self, observations: np.ndarray) -> torch.Tensor:
        policy = self.model.policy
        if policy.training:
            policy.set_training_mode(False)
        features = policy.extract_features(policy.obs_to_tensor(observations)[0])
        return policy.action_net(policy.mlp_extractor.forward_actor(features))


class _ReplayLearner(SB3Learner):
    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return self.model.action_values(observations)

    def act(self, observations: np.ndarray) -> np.ndarray:
        if getattr(self.settings, "n_heads", 1) > 1:  # heads vote
            return super().act(observations)
        return self.action_values(observations).argmax(1)

    def weights(self) -> Arrays:
        """The target network is left to `training_state`, which halves the size of an agent."""
        return {name: array for name, array in super().weights().items() if "_target." not in name}

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights(weights | {name.replace(".", "_target.", 1): array for name, array in weights.items()})

    def training_state(self, with_replay: bool) -> Arrays:
        own = self.model.training_state()
        own = {name: array for name, array in own.items() if with_replay or not name.startswith("replay.")}
        return super().training_state(with_replay) | prefixed("model", own) | prefixed("networks", super().weights())

    def load_training_state(self, state: Arrays) -> None:
        super().load_weights(section("networks", state))
        super().load_training_state(state)
        self.model.load_training_state(section("model", state))


class DQNLearner(_ReplayLearner):
    algorithm = DQN
    image_policy = "SmallCnnPolicy"

    def arguments(self) -> dict[str, Any]:
        settings = self.settings
        arguments = _picked(settings, f"{REPLAY_SETTINGS} {DQN_SETTINGS}")
        if settings.exploration_decay is not None:
            del arguments["exploration_steps"]
        network = _picked(settings, "net_arch head_arch layer_norm") | {"optimizer_class": settings.optimizer}
        if self.sees_images:
            network["features_extractor_kwargs"] = _picked(settings, IMAGE_SETTINGS)
            if max(settings.pool) > 1:
                network["features_extractor_class"] = PooledCNN
                network["features_extractor_kwargs"] |= _picked(settings, "pool layer_norm")
        return arguments | {"train_freq": 1, "policy_kwargs": network}


class QRDQNLearner(_ReplayLearner):
    algorithm = QRDQN

    def arguments(self) -> dict[str, Any]:
        network = _picked(self.settings, "net_arch n_quantiles")
        network |= {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
        return _picked(self.settings, REPLAY_SETTINGS) | {"policy_kwargs": network}


def _picked(settings: Any, names: str) -> dict[str, Any]:
    picked = {name: value for name, value in asdict(settings).items() if name in names.split()}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in picked.items()}
