"""PPO's quick path, for discrete actions and for Gaussian ones. It draws the random numbers that SB3 would."""

import math
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.distributions import CategoricalDistribution, DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticCnnPolicy, ActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor

from gym_arcade.agents.quick.rollouts import QuickRollouts
from gym_arcade.engine.jit import kernel

FIGURES = "policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction"
LOG_ROOT_TAU = math.log(math.tau) / 2


class Categorical:
    def __init__(self, logits: th.Tensor, quick: Any) -> None:
        self.logs, self.chances = _softmax(logits.numpy())

    def sample(self) -> np.ndarray:
        """As `torch.multinomial` does it."""
        return (self.chances / th.empty(self.logs.shape).exponential_().numpy()).argmax(1)

    def log_prob(self, actions: np.ndarray) -> np.ndarray:
        self.actions = actions.reshape(len(self.logs))
        return _pick(self.logs, self.actions)

    def backward(self, slopes: np.ndarray, entropy_weight: float) -> tuple[np.ndarray, float]:
        """The outputs' gradient, from the log probabilities' and from -`entropy_weight` × entropy; and that entropy."""
        return _softmax_backward(self.logs, self.chances, self.actions, slopes, entropy_weight)


class Gaussian:
    def __init__(self, means: th.Tensor, quick: Any) -> None:
        self.means, self.log_std = means.numpy(), quick.network.log_std.detach().numpy()
        self.std, self.log_std_gradient = np.exp(self.log_std), quick.flat.gradients[quick.network.log_std]

    def sample(self) -> np.ndarray:
        return self.means + th.randn(self.means.shape).numpy() * self.std

    def log_prob(self, actions: np.ndarray) -> np.ndarray:
        self.scores = (actions.astype(np.float32, copy=False) - self.means) / self.std
        return (-0.5 * self.scores**2 - (self.log_std + LOG_ROOT_TAU)).sum(1)

    def backward(self, slopes: np.ndarray, entropy_weight: float) -> tuple[np.ndarray, float]:
        self.log_std_gradient.numpy()[:] = slopes @ (self.scores**2 - 1) - entropy_weight
        return slopes[:, None] * self.scores / self.std, (self.log_std + (0.5 + LOG_ROOT_TAU)).sum().item()


DISTRIBUTIONS = {CategoricalDistribution: Categorical, DiagGaussianDistribution: Gaussian}


class QuickPPO(QuickRollouts):
    def find_layers(self, policy: Any) -> tuple[Any, list[list[Any]]]:
        watch = self.watch
        stock = (
            type(policy) in (ActorCriticPolicy, ActorCriticCnnPolicy)
            and watch.networks(policy)
            and watch.get(policy, "share_features_extractor")
            and watch.methods(policy, "extract_features", "evaluate_actions", "predict_values")
            and watch.methods(policy, "_get_action_dist_from_latent")
            and type(mlp := policy.mlp_extractor) is MlpExtractor
            and watch.methods(mlp, "forward_actor", "forward_critic")
            and type(mlp.policy_net) is type(mlp.value_net) is th.nn.Sequential
            and type(distribution := watch.get(policy, "action_dist")) in DISTRIBUTIONS
            and watch.methods(distribution, "proba_distribution", "get_actions", "sample", "log_prob", "entropy")
        )
        return policy, [[*mlp.policy_net, policy.action_net], [*mlp.value_net, policy.value_net]] if stock else []

    def act(self, obs: th.Tensor) -> tuple[np.ndarray, th.Tensor, th.Tensor]:
        distribution, values = self._forward(self.features(obs))
        log_probs = distribution.log_prob(actions := distribution.sample())
        if math.isnan(log_probs.sum()):
            self.network(obs)  # It raises SB3's error.
        return actions.reshape(-1, *self.model.action_space.shape), values, th.from_numpy(log_probs)

    def predict_values(self, obs: th.Tensor) -> th.Tensor:
        return self.stacks[1].forward(self.features(obs))

    def compute_loss(self, rows: np.ndarray) -> tuple[np.floating, dict[str, float]]:
        model, buffer = self.model, self.model.rollout_buffer
        distribution, values = self._forward(self.features(buffer.observations, rows))
        clip, value_clip = model._clip_ranges()
        means, slopes, value_slopes = _clipped_losses(
            distribution.log_prob(buffer.actions.take(rows, 0)),
            values.numpy().reshape(len(rows)),
            buffer.log_probs.take(rows),
            buffer.values.take(rows),
            buffer.advantages.take(rows),
            buffer.returns.take(rows),
            bool(model.normalize_advantage),
            float(clip),
            math.inf if value_clip is None else float(value_clip),
            float(model.vf_coef),
        )
        slopes, entropy = distribution.backward(slopes, float(model.ent_coef))
        if math.isnan(loss := means[0] - model.ent_coef * entropy + model.vf_coef * means[1]):
            model.compute_loss(buffer._get_samples(rows))  # It raises SB3's error.
        self.slopes = slopes, value_slopes[:, None]
        return loss, dict(zip(FIGURES, means.tolist(), strict=True), entropy_loss=-entropy)

    def _forward(self, features: th.Tensor) -> tuple[Any, th.Tensor]:
        actor, critic = self.stacks
        return DISTRIBUTIONS[type(self.network.action_dist)](actor.forward(features), self), critic.forward(features)


@kernel
def _clipped_losses(
    log_probs: np.ndarray,
    values: np.ndarray,
    old_log_probs: np.ndarray,
    old_values: np.ndarray,
    advantages: np.ndarray,
    returns: np.ndarray,
    normalize: bool,
    clip: float,
    value_clip: float,
    value_weight: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`PPO.compute_loss` but for entropy: `FIGURES`, and the gradients with respect to the first two arguments."""
    size, centre, scale = len(returns), 0.0, 1.0
    if normalize and size > 1:
        centre, scale = advantages.mean(), 1 / (advantages.std() * math.sqrt(size / (size - 1)) + 1e-8)
    policy_loss = value_loss = divergence = clipped = 0.0
    slopes, value_slopes = np.empty(size, np.float32), np.empty(size, np.float32)
    for i in range(size):
        advantage, log_ratio = (advantages[i] - centre) * scale, log_probs[i] - old_log_probs[i]
        ratio = math.exp(log_ratio)
        gain, clipped_gain = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
        slopes[i] = -gain / size * (gain <= clipped_gain)
        change = np.float64(values[i]) - old_values[i]
        error = old_values[i] + min(max(change, -value_clip), value_clip) - returns[i]
        value_slopes[i] = 2 * value_weight / size * error * (abs(change) <= value_clip)
        policy_loss -= min(gain, clipped_gain)
        value_loss += error * error
        divergence += ratio - 1 - log_ratio
        clipped += abs(ratio - 1) > clip
    return np.array([policy_loss, value_loss, divergence, clipped]) / size, slopes, value_slopes


@kernel
def _softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log probabilities, and probabilities. Torch and NumPy are slow along such short rows."""
    logs, chances = np.empty(logits.shape, np.float32), np.empty(logits.shape, np.float32)
    for i in range(len(logits)):
        highest, total = logits[i, 0], np.float32(0)
        for k in range(logits.shape[1]):
            highest = max(highest, logits[i, k])
        for k in range(logits.shape[1]):
            chances[i, k] = math.exp(logits[i, k] - highest)
            total += chances[i, k]
        log_total = math.log(total)
        for k in range(logits.shape[1]):
            logs[i, k], chances[i, k] = logits[i, k] - highest - log_total, chances[i, k] / total
    return logs, chances


@kernel
def _pick(logs: np.ndarray, actions: np.ndarray) -> np.ndarray:
    picked = np.empty(len(logs), np.float32)
    for i in range(len(logs)):
        picked[i] = logs[i, int(actions[i])] if 0 <= actions[i] < logs.shape[1] else np.nan
    return picked


@kernel
def _softmax_backward(
    logs: np.ndarray, chances: np.ndarray, actions: np.ndarray, slopes: np.ndarray, entropy_weight: float
) -> tuple[np.ndarray, float]:
    gradient, total = np.empty(logs.shape, np.float32), 0.0
    for i in range(len(logs)):
        entropy = 0.0
        for k in range(logs.shape[1]):
            entropy -= chances[i, k] * logs[i, k]
        for k in range(logs.shape[1]):
            spread = entropy_weight / len(logs) * (logs[i, k] + entropy)
            gradient[i, k] = slopes[i] * (k == actions[i]) + chances[i, k] * (spread - slopes[i])
        total += entropy
    return gradient, total / len(logs)
