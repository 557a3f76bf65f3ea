"""The settings of each kind of agent. Names are Stable-Baselines3's where it has one.

Run folders store every field, so a field may be added, with a default that keeps the old behaviour, but not renamed.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from gym_arcade.agents.fields import Amount, Checked, Count, Share, Size, Tally, Widths, Within


@dataclass(frozen=True)
class AgentSettings(Checked):
    kind: ClassVar[str]


@dataclass(frozen=True)
class NetworkSettings(AgentSettings):
    n_envs: Size = 16
    """Games played side by side."""
    net_arch: Widths = (64, 64)
    """The hidden layers."""
    standardize: bool = False
    """Give each input mean 0 and variance 1, by running statistics. Images are left as they are."""
    learning_rate: Amount = 1e-3
    final_learning_rate: Amount | None = None
    """Where the learning rate arrives, in a straight line, by the last step."""
    gamma: Share = 0.99
    batch_size: Size = 256
    device: str = "auto"
    threads: Annotated[int, Within(1, 256)] = 1
    """Threads for torch. Small networks are fastest on one."""


@dataclass(frozen=True)
class PPOSettings(NetworkSettings):
    kind = "ppo"
    n_steps: Size = 32
    """Steps of each game between updates."""
    n_epochs: Size = 4
    gae_lambda: Share = 0.95
    clip_range: Amount = 0.2
    ent_coef: Amount = 0.0
    activation_fn: Literal["Tanh", "ReLU"] = "Tanh"


@dataclass(frozen=True)
class ReplaySettings(NetworkSettings):
    buffer_size: Count = 200_000
    learning_starts: Tally = 10_000
    replay_ratio: Annotated[float, Within(0, 2**20)] = 1 / 64
    """Updates for each transition, whatever the number of games."""
    n_steps: Annotated[int, Within(1, 1000)] = 1
    """Steps in a return."""
    target_update_interval: Count = 10_000
    """Transitions between updates of the target network."""
    tau: Share = 1.0
    exploration_initial_eps: Share = 1.0
    exploration_final_eps: Share = 0.01
    exploration_steps: Count = 100_000
    """The step at which epsilon reaches its final value."""
    exploration_probabilities: tuple[Share, ...] | None = None
    """Each action's chance when acting at random. It belongs to the game: another --env drops it."""


@dataclass(frozen=True)
class QRDQNSettings(ReplaySettings):
    kind = "qrdqn"
    n_quantiles: Annotated[int, Within(1, 1000)] = 16


@dataclass(frozen=True)
class DQNSettings(ReplaySettings):
    kind = "dqn"
    double: bool = False
    dueling: bool = False
    prioritized: bool = False
    n_heads: Annotated[int, Within(1, 256)] = 1
    mask_probability: Share = 0.5
    priority_alpha: Amount = 0.6
    priority_beta: Share = 0.4
    priority_beta_steps: Count | None = None
    """The step at which beta has risen to 1, if not the last."""
    exploration_decay: Share | None = None
    """Multiply epsilon by this after each episode, in place of exploration_steps."""
    loss: Literal["huber", "mse"] = "huber"
    optimizer: Literal["Adam", "AdamW", "RMSprop"] = "Adam"
    max_grad_norm: Amount = 10.0
    layer_norm: bool = False
    head_arch: Widths | None = None
    """The hidden layers of each dueling stream or bootstrapped head."""
    channels: Widths = (16, 16)
    """For images: the convolutions, with their kernels and strides, and the width of the layer after them."""
    kernels: Widths = (4, 3)
    strides: Widths = (4, 2)
    features_dim: Annotated[int, Within(1, 8192)] = 128
    subtract_background: bool = False
    """For images: show the network how each differs from the mean image."""
    pool: tuple[Annotated[int, Within(1, 32)], Annotated[int, Within(1, 32)]] = (1, 1)
    """For images: average each block of this height and width before the convolutions."""


@dataclass(frozen=True)
class QTableSettings(AgentSettings):
    kind = "qtable"
    grid_x: Annotated[int, Within(1, 100)] = 10
    """The width of a cell, in pixels."""
    grid_y: Annotated[int, Within(1, 100)] = 5
    """The height of a cell, in pixels."""
    learning_rate: Share = 0.7
    gamma: Share = 1.0
    confirmation_games: Count | None = None
    """Stop once the table has reached the score limit in this many games in a row."""
    restart_steps: Count | None = None
    """Start again with an empty table when one that has had this many steps still dies."""


@dataclass(frozen=True)
class EvolutionSettings(AgentSettings):
    kind = "evolution"
    population: Annotated[int, Within(10, 100_000)] = 1000
    hidden: Annotated[int, Within(1, 256)] = 8
    """Neurons in the hidden layer."""
    elite_share: Share = 0.1
    """The best birds, which survive unchanged."""
    crossover_share: Share = 0.5
    """Of the rest, those crossed with an elite bird. The others are mutated."""
    mutation_rate: Share = 0.3
    """The chance that a mutation changes each weight."""
    mutation_scale: Amount = 1.0
    """The size of the largest mutations, against a weight's usual size."""
    generations: Count = 1000
    """Stop after this many."""
    goal: Count = 50_000
    """Or stop when a bird scores this, and then confirms it on fresh courses."""
    confirmation_games: Annotated[int, Within(0, 10_000)] = 50
    confirmation_score: Count = 10_000
    """What the champion must reach in every one of those games."""


KINDS = {kind.kind: kind for kind in (PPOSettings, DQNSettings, QRDQNSettings, QTableSettings, EvolutionSettings)}
