"""PPO, PQN, DQN and QR-DQN as learners."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete

from gym_arcade.agents.arrays import Arrays, prefixed, section
from gym_arcade.agents.device import CPU, require_memory
from gym_arcade.agents.dqn import DQN
from gym_arcade.agents.dqn.timeline import ramp
from gym_arcade.agents.extractors import PooledCNN
from gym_arcade.agents.learner import Report
from gym_arcade.agents.ppo import PPO
from gym_arcade.agents.pqn import PQN
from gym_arcade.agents.sb3.base import SB3Learner
from gym_arcade.agents.sb3.qrdqn import QRDQN
from gym_arcade.traits import traits_of

LARGE_IMAGE = 84 * 84  # pixels, after pooling
ROLLOUT_BYTES = 32  # For each step, besides its observation. SB3 copies a rollout once, to shuffle it.


class _RolloutLearner(SB3Learner):
    @property
    def sees_images(self) -> bool:
        return super().sees_images and not self.settings.flatten_images

    def updates_per_step(self) -> float:
        return self.model.n_epochs / min(self.model.batch_size, self.model.n_steps * self.model.n_envs)

    def _setup_model(self) -> None:
        model, space = self.model, self.spaces.observation
        if model.env is not None:
            steps = model.n_steps * model.n_envs
            size = steps * 2 * (math.prod(space.shape or ()) * np.dtype(space.dtype).itemsize + ROLLOUT_BYTES)
            require_memory(f"a rollout of {steps:,} steps", size, CPU, "lower n_steps or n_envs")
        # SB3 allocates the buffer anew for each rollout, so until the first one it can be empty.
        model.n_steps = 0
        super()._setup_model()
        model.n_steps = model.rollout_buffer.buffer_size = self.settings.n_steps

    @torch.no_grad()
    def _outputs(self, observations: np.ndarray) -> torch.Tensor:
        """The actions' logits or values."""
        policy, quick = self.model.policy, self.model._quick_path()
        if policy.training:
            policy.set_training_mode(False)
        if quick.acts and np.shape(observations)[1:] == policy.observation_space.shape:
            return quick.stacks[0].forward(quick.features(observations))
        return self._plain_outputs(policy.obs_to_tensor(observations)[0])

    @abstractmethod
    def _plain_outputs(self, obs: Any) -> torch.Tensor: ...


class PPOLearner(_RolloutLearner):
    algorithm = PPO
    gives_probabilities = True

    def adapt(self, arguments: dict[str, Any]) -> None:
        policy = arguments["policy_kwargs"]
        policy["activation_fn"] = getattr(torch.nn, policy["activation_fn"])
        policy["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}

    def _setup_model(self) -> None:
        super()._setup_model()
        if self.env and self.settings.game_exploration and (chances := traits_of(self.env.vector_env).exploration):
            self.model.policy.action_net.bias.data.copy_(torch.tensor(chances).clamp(min=1e-6).log())

    def train(self, report: Report) -> None:
        first, final = self.settings.ent_coef, self.settings.final_ent_coef

        def annealing(steps: int, scores: Sequence[float]) -> bool:
            self.model.ent_coef = ramp(first, final, steps, self.task.steps)
            return report(steps, scores)

        super().train(report if final is None else annealing)

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return self._outputs(observations).softmax(1).cpu().numpy()

    def act(self, observations: np.ndarray) -> np.ndarray:
        if isinstance(self.spaces.action, Discrete):  # `predict` builds a distribution, which triples the time
            return self._outputs(observations).cpu().numpy().argmax(1)
        return self.predict(observations)[0]

    def _plain_outputs(self, obs: Any) -> torch.Tensor:
        policy = self.model.policy
        return policy.action_net(policy.mlp_extractor.forward_actor(policy.extract_features(obs)))


class _QLearner(SB3Learner):
    def weights(self) -> Arrays:
        """The target network is left to `training_state`, which halves the size of an agent."""
        return {name: array for name, array in super().weights().items() if "_target." not in name}

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights(weights | {name.replace(".", "_target.", 1): array for name, array in weights.items()})


class PQNLearner(_RolloutLearner, _QLearner):
    algorithm = PQN
    image_policy = "SmallCnnPolicy"

    def adapt(self, arguments: dict[str, Any]) -> None:
        steps = arguments.pop("exploration_steps")
        arguments["exploration_fraction"] = steps / self.task.steps if self.env else 1.0

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return self._outputs(observations).cpu().numpy()

    def _plain_outputs(self, obs: Any) -> torch.Tensor:
        return self.model.policy.q_net(obs)


class _ReplayLearner(_QLearner):
    def adapt(self, arguments: dict[str, Any]) -> None:
        arguments.setdefault("train_freq", 1)
        if arguments.get("exploration_decay") is not None or "exploration_fraction" in arguments:
            del arguments["exploration_steps"]

    def updates_per_step(self) -> float:
        return self.settings.replay_ratio

    def train(self, report: Report) -> None:
        if all(report(self.steps, []) for _ in self.model.refill()):
            super().train(report)

    def action_values(self, observations: np.ndarray) -> np.ndarray:
        return self.model.action_values(observations)

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Several heads vote."""
        return self.predict(observations)[0] if self.model.n_heads > 1 else super().act(observations)

    def training_state(self, with_replay: bool) -> Arrays:
        own = self.model.training_state()
        own = {name: array for name, array in own.items() if with_replay or not name.startswith("replay.")}
        return (
            super().training_state(with_replay)
            | prefixed("model", own)
            | prefixed("networks", SB3Learner.weights(self))
        )

    def load_training_state(self, state: Arrays) -> None:
        SB3Learner.load_weights(self, section("networks", state))
        super().load_training_state(state)
        self.model.load_training_state(section("model", state))


class DQNLearner(_ReplayLearner):
    algorithm = DQN
    image_policy = "SmallCnnPolicy"

    def adapt(self, arguments: dict[str, Any]) -> None:
        super().adapt(arguments)
        policy, settings = arguments["policy_kwargs"], self.settings
        policy["optimizer_class"] = policy.pop("optimizer")
        if self.sees_images and max(settings.pool) > 1:
            policy["features_extractor_class"] = PooledCNN
            policy["features_extractor_kwargs"] |= {"pool": list(settings.pool), "layer_norm": settings.layer_norm}

    def has_large_cnn(self) -> bool:
        sides = sorted(self.spaces.observation.shape or ())[1:]  # The channels are the shortest side.
        return self.sees_images and math.prod(sides) >= LARGE_IMAGE * math.prod(self.settings.pool)


class QRDQNLearner(_ReplayLearner):
    algorithm = QRDQN

    def adapt(self, arguments: dict[str, Any]) -> None:
        super().adapt(arguments)
        arguments["policy_kwargs"] |= {"optimizer_class": torch.optim.Adam}
        arguments["policy_kwargs"] |= {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}
