"""PQN, from Gallici and others, "Simplifying Deep Temporal Difference Learning"."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
import torch as th
from gymnasium import spaces
from msgspec import Meta
from stable_baselines3.common.buffers import DictRolloutBuffer, RolloutBuffer
from stable_baselines3.common.utils import LinearSchedule
from torch.nn import functional as F

from gym_arcade.agents.dqn import DQN, policies
from gym_arcade.agents.dqn.collector import cumulative
from gym_arcade.agents.dqn.quick import require_finite
from gym_arcade.agents.fields import Share, Size, checked
from gym_arcade.agents.quick.pqn import QuickPQN
from gym_arcade.agents.quick.watch import is_stock
from gym_arcade.agents.rollouts import Figures, RolloutAlgorithm
from gym_arcade.errors import InvalidInput

BOUNDS = (
    dict.fromkeys(["n_steps", "batch_size", "n_epochs"], Size)
    | dict.fromkeys(["gamma", "gae_lambda", "exploration_initial_eps", "exploration_final_eps"], Share)
    | {"exploration_fraction": Annotated[float, Meta(gt=0)], "exploration_probabilities": tuple[Share, ...] | None}
)


class PQN(RolloutAlgorithm):
    """Q-learning on PPO's rollouts, with no replay and no target network. It wants many environments.

    It takes `DQN`'s policies, with `layer_norm` on by default, and its `exploration_` arguments. The rest are `PPO`'s.
    A state's value is its highest Q, which makes the rollout buffer's returns those of Q(λ), with λ `gae_lambda`.
    """

    policy_aliases: ClassVar[dict[str, Any]] = DQN.policy_aliases
    quick_path_class = QuickPQN
    policy: Any
    action_space: Any

    def __init__(
        self,
        policy: Any,
        env: Any,
        learning_rate: Any = 1e-3,
        n_steps: int = 32,
        batch_size: int = 128,
        n_epochs: int = 2,
        gamma: float = 0.99,
        gae_lambda: float = 0.65,
        max_grad_norm: float = 10.0,
        exploration_fraction: float = 0.1,
        exploration_initial_eps: float = 1.0,
        exploration_final_eps: float = 0.01,
        exploration_probabilities: Sequence[float] | None = None,
        _init_setup_model: bool = True,
        **kwargs: Any,
    ) -> None:
        unused: Any = {"ent_coef": 0.0, "vf_coef": 0.0, "use_sde": False, "sde_sample_freq": -1}
        super().__init__(
            policy,
            env,
            learning_rate,
            n_steps,
            gamma,
            gae_lambda,
            max_grad_norm=max_grad_norm,
            supported_action_spaces=(spaces.Discrete,),
            _init_setup_model=False,
            **unused,
            **kwargs,
        )
        self.batch_size, self.n_epochs = batch_size, n_epochs
        self.exploration_initial_eps, self.exploration_final_eps = exploration_initial_eps, exploration_final_eps
        self.exploration_fraction, self.exploration_probabilities = exploration_fraction, exploration_probabilities
        self.exploration_rate = 0.0
        for name, hint in BOUNDS.items():
            setattr(self, name, checked(name, getattr(self, name), hint))
        if _init_setup_model:
            self._setup_model()

    def compute_loss(self, batch: Any) -> tuple[th.Tensor, Figures]:
        values = self.policy.q_net(batch.observations).gather(1, batch.actions.long()).flatten()
        return F.mse_loss(values, batch.returns), {"q_value": values.mean().item()}

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """Epsilon-greedy unless `deterministic`, as DQN's is."""
        actions, state = self.policy.predict(observation, state, episode_start, deterministic)
        return actions if deterministic else self._explore(actions), state

    def learn(
        self,
        total_timesteps: int,
        callback: Any = None,
        log_interval: int = 1,
        tb_log_name: str = "PQN",
        *args: Any,
        **kwargs: Any,
    ) -> "PQN":
        return super().learn(total_timesteps, callback, log_interval, tb_log_name, *args, **kwargs)

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self.exploration_rate = self.exploration_schedule(1 - self.num_timesteps / max(self._total_timesteps, 1))
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        return super().collect_rollouts(*args, **kwargs)

    def _setup_model(self) -> None:
        cumulative(self.exploration_probabilities, self.action_space.n)  # Refuses bad ones before training does.
        if self.policy_kwargs.get("n_heads", 1) != 1:
            raise InvalidInput("PQN has no bootstrapped heads; leave out n_heads, or use DQN")
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        ends = self.exploration_initial_eps, self.exploration_final_eps
        self.exploration_schedule = LinearSchedule(*ends, self.exploration_fraction)
        both: Any = self.observation_space, self.action_space
        stock = DictRolloutBuffer if isinstance(self.observation_space, spaces.Dict) else RolloutBuffer
        buffer: Any = self.rollout_buffer_class or stock
        own = {name: getattr(self, name) for name in ("device", "gamma", "gae_lambda", "n_envs")}
        self.rollout_buffer = buffer(self.n_steps, *both, **own, **self.rollout_buffer_kwargs)
        defaults = {"layer_norm": True} if issubclass(self.policy_class, policies.MlpPolicy) else {}
        self.policy = self.policy_class(*both, self.lr_schedule, **defaults | self.policy_kwargs).to(self.device)
        self._quick_path()  # It moves the weights, which it must do before anyone holds on to them.

    @th.no_grad()
    def _act(self, obs: Any) -> tuple[np.ndarray, th.Tensor, th.Tensor]:
        values, best = self.policy.q_net(obs).max(1)
        stock = all(is_stock(*method) for method in self._choosers())  # If so, one pass of the network is enough.
        actions = self._explore(best.cpu().numpy()) if stock else self.predict(self._last_obs)[0]
        return actions, values, th.zeros_like(values)

    @th.no_grad()
    def _predict_values(self, obs: Any) -> th.Tensor:
        return self.policy.q_net(obs).amax(1)

    def _choosers(self) -> list[tuple[Any, str]]:
        """The methods in which a user may choose other actions than the network's best."""
        return [(self, "predict"), (self.policy, "predict"), (self.policy, "_predict"), (self.policy.q_net, "_predict")]

    def _explore(self, best: np.ndarray) -> np.ndarray:
        """Each environment tosses a coin of its own. Torch's generator is the one that a run's checkpoint holds."""
        coins, draws = th.rand(2, *best.shape).numpy()
        random = cumulative(self.exploration_probabilities, self.action_space.n).searchsorted(draws, "right")
        return np.where(coins < self.exploration_rate, random, best)

    def _descend(self, loss: th.Tensor) -> None:
        require_finite(loss.item())
        super()._descend(loss)
