"""The settings of each kind of agent. Names are Stable-Baselines3's where it has one.

Run folders store every field, so a field may be added, with a default that keeps the old behaviour, but not renamed.
"""

from dataclasses import asdict, dataclass, replace
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from gym_arcade.agents.fields import (
    LARGEST,
    Amount,
    Checked,
    Count,
    Role,
    Share,
    Size,
    Tally,
    Text,
    Width,
    Widths,
)
from gym_arcade.agents.modules import import_name
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import Traits

KINDS: dict[str, type["AgentSettings"]] = {}
"""Every settings class that has been defined, by the name that run folders store."""

Positive = Annotated[float, Meta(gt=0, le=LARGEST)]
PositiveShare = Annotated[float, Meta(gt=0, le=1)]
BlockSide = Annotated[int, Meta(ge=1, le=32)]


class Part(Enum):
    """Marks a field of `NetworkSettings` that is not a keyword of the algorithm itself, with what takes it."""

    POLICY = auto()
    CNN = auto()
    LEARNER = auto()


@dataclass(frozen=True)
class AgentSettings(Checked):
    """Another package adds a kind of agent by subclassing this as a frozen dataclass, and naming its learner."""

    learner: ClassVar[Any]
    """A `Learner` subclass, or "module:Class" to import it only when it is needed."""
    kind: ClassVar[str]
    """By default "module:Class" of the settings class, which tells a later process what to import."""

    def __init_subclass__(cls) -> None:
        if "kind" not in vars(cls):
            cls.kind = import_name(cls)
        KINDS[cls.kind] = cls

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind} | asdict(self)

    def moved_to(self, traits: Traits) -> "AgentSettings":
        """These settings, made for one game, as they suit another."""
        return replace(self, **dict.fromkeys(self.names_with(Role.FROM_GAME)))

    def on_device(self, device: str | None) -> "AgentSettings":
        if device and hasattr(self, "device"):
            return replace(self, device=device)  # type: ignore[call-arg]
        if device not in (None, "auto", "cpu"):
            raise InvalidInput(f"{self.kind} runs only on the CPU, not on {device}; leave out the device")
        return self

    def completed_by(self, traits: Traits) -> "AgentSettings":
        """With what these settings leave to the game filled in."""
        return self

    def unused(self) -> dict[str, str]:
        """The fields that other settings leave with no effect, each with the reason."""
        return {}

    def require_used(self, baseline: "AgentSettings") -> None:
        """Refuse a change to the baseline that would do nothing. What it sets itself may be left unused."""
        for name, reason in self.unused().items():
            if getattr(self, name) != getattr(baseline, name):
                raise InvalidInput(f"{name} has no effect while {reason}; change that too, or leave it out")


@dataclass(frozen=True)
class NetworkSettings(AgentSettings):
    n_envs: Annotated[Size, Part.LEARNER] = 16
    """Copies of the environment, played side by side."""
    net_arch: Annotated[Widths, Part.POLICY] = (64, 64)
    """The hidden layers."""
    standardize: Annotated[bool, Part.LEARNER] = False
    """Give each input mean 0 and variance 1, by running statistics. Images are left as they are."""
    learning_rate: Amount = 1e-3
    final_learning_rate: Annotated[Amount | None, Part.LEARNER] = None
    """Where the learning rate arrives, in a straight line, by the last step."""
    gamma: Share = 0.99
    batch_size: Size = 256
    device: Annotated[Text, Role.LOCAL, Part.LEARNER] = "auto"
    """Such as cpu or cuda:1. With auto, only a network that is faster on a GPU gets one."""
    threads: Annotated[int, Meta(ge=1, le=256), Role.LOCAL, Part.LEARNER] = 1
    """Threads for torch. Small networks are fastest on one."""

    def moved_to(self, traits: Traits) -> Any:
        return replace(super().moved_to(traits), n_envs=min(self.n_envs, traits.copies))  # type: ignore[call-arg]


@dataclass(frozen=True)
class RolloutSettings(NetworkSettings):
    n_steps: Size = 32
    """Steps of each environment between updates."""
    n_epochs: Size = 4
    gae_lambda: Share = 0.95
    max_grad_norm: Positive = 0.5
    flatten_images: Annotated[bool, Part.LEARNER] = False
    """Treat an image as any other vector, with no convolutions. It suits small ones."""

    def moved_to(self, traits: Traits) -> Any:
        """Fewer environments each play for longer, so that a rollout keeps its size."""
        moved = super().moved_to(traits)
        return replace(moved, n_steps=self.n_steps * self.n_envs // moved.n_envs)


@dataclass(frozen=True)
class PPOSettings(RolloutSettings):
    kind, learner = "ppo", "gym_arcade.agents.sb3.algorithms:PPOLearner"
    clip_range: Amount = 0.2
    ent_coef: Amount = 0.0
    final_ent_coef: Annotated[Amount | None, Part.LEARNER] = None
    """Where ent_coef arrives, in a straight line, by the last step."""
    vf_coef: Amount = 0.5
    activation_fn: Annotated[Literal["Tanh", "ReLU"], Part.POLICY] = "Tanh"
    game_exploration: Annotated[bool, Part.LEARNER] = False
    """Start with the actions' chances that the game declares for exploring, if it does."""


@dataclass(frozen=True)
class EpsilonGreedySettings(NetworkSettings):
    exploration_initial_eps: Share = 1.0
    exploration_final_eps: Share = 0.01
    exploration_steps: Count = 100_000
    """The step at which epsilon reaches its final value."""
    exploration_probabilities: Annotated[tuple[Share, ...] | None, Role.FROM_GAME] = None
    """Each action's chance when acting at random. By default, what the game declares, or else equal."""

    def completed_by(self, traits: Traits) -> Any:
        return replace(self, exploration_probabilities=self.exploration_probabilities or traits.exploration)


@dataclass(frozen=True)
class PQNSettings(EpsilonGreedySettings, RolloutSettings):
    kind, learner = "pqn", "gym_arcade.agents.sb3.algorithms:PQNLearner"
    n_epochs: Size = 2
    gae_lambda: Share = 0.65
    """The λ of its returns."""
    max_grad_norm: Positive = 10.0
    dueling: Annotated[bool, Part.POLICY] = False
    layer_norm: Annotated[bool, Part.POLICY] = True


@dataclass(frozen=True)
class ReplaySettings(EpsilonGreedySettings):
    buffer_size: Count = 200_000
    learning_starts: Tally = 10_000
    replay_ratio: Annotated[float, Meta(ge=0, le=2**20)] = 1 / 64
    """Updates for each transition, whatever the number of environments."""
    n_steps: Size = 1
    """Steps in a return."""
    target_update_interval: Count = 10_000
    """Transitions between updates of the target network."""
    tau: Share = 1.0


@dataclass(frozen=True)
class QRDQNSettings(ReplaySettings):
    kind, learner = "qrdqn", "gym_arcade.agents.sb3.algorithms:QRDQNLearner"
    n_quantiles: Annotated[int, Meta(ge=1, le=1000), Part.POLICY] = 16


@dataclass(frozen=True)
class DQNSwitches(Checked):
    """What our `DQN` adds to SB3's. Each is also one of its keywords, with the same default and bounds."""

    double: bool = False
    dueling: bool = False
    prioritized: bool = False
    n_heads: Width = 1
    mask_probability: PositiveShare = 0.5
    priority_alpha: Amount = 0.6
    priority_beta: Share = 0.4
    priority_beta_steps: Count | None = None
    """The step at which beta has risen to 1, if not the last."""
    loss: Literal["huber", "mse"] = "huber"


@dataclass(frozen=True)
class DQNSettings(DQNSwitches, ReplaySettings):
    kind, learner = "dqn", "gym_arcade.agents.sb3.algorithms:DQNLearner"
    exploration_decay: PositiveShare | None = None
    """Multiply epsilon by this after each episode, in place of exploration_steps."""
    optimizer: Annotated[Literal["Adam", "AdamW", "RMSprop"], Part.POLICY] = "Adam"
    max_grad_norm: Positive = 10.0
    layer_norm: Annotated[bool, Part.POLICY] = False
    head_arch: Annotated[Widths | None, Part.POLICY] = None
    """The hidden layers of each dueling stream or bootstrapped head."""
    channels: Annotated[Widths, Part.CNN] = (16, 16)
    """For images: the convolutions, with their kernels and strides, and the width of the layer after them."""
    kernels: Annotated[Widths, Part.CNN] = (4, 3)
    strides: Annotated[Widths, Part.CNN] = (4, 2)
    features_dim: Annotated[Width, Part.CNN] = 128
    subtract_background: Annotated[bool, Part.CNN] = False
    """For images: show the network how each differs from the mean image."""
    pool: Annotated[tuple[BlockSide, BlockSide], Part.LEARNER] = (1, 1)
    """For images: average each block of this height and width before the convolutions."""

    def unused(self) -> dict[str, str]:
        priorities = [] if self.prioritized else ["priority_alpha", "priority_beta", "priority_beta_steps"]
        reasons = dict.fromkeys(priorities, "prioritized is off")
        if self.n_heads == 1:
            reasons["mask_probability"] = "n_heads is 1"
        if self.exploration_decay is not None:
            reasons["exploration_steps"] = "exploration_decay is set"
        return reasons


@dataclass(frozen=True)
class QTableSettings(AgentSettings):
    kind, learner = "qtable", "gym_arcade.agents.flappy.qtable:QTable"
    grid_x: Annotated[int, Meta(ge=1, le=100)] = 10
    """The width of a cell, in pixels."""
    grid_y: Annotated[int, Meta(ge=1, le=100)] = 5
    """The height of a cell, in pixels."""
    learning_rate: Share = 0.7
    gamma: Share = 1.0
    confirmation_games: Count | None = None
    """Stop once the table has reached the score limit in this many episodes in a row."""
    restart_steps: Count | None = None
    """Start again with an empty table when one that has had this many steps still dies."""


@dataclass(frozen=True)
class EvolutionSettings(AgentSettings):
    kind, learner = "evolution", "gym_arcade.agents.flappy.evolution:Evolution"
    population: Annotated[int, Meta(ge=10, le=100_000)] = 1000
    hidden: Annotated[int, Meta(ge=1, le=256)] = 8
    """Neurons in the hidden layer."""
    elite_share: Share = 0.1
    """The best birds, which survive unchanged."""
    crossover_share: Share = 0.5
    """Of the rest, those crossed with an elite bird. The others are mutated."""
    mutation_rate: Share = 0.3
    """The chance that a mutation changes each weight."""
    mutation_scale: Amount = 1.0
    """The size of the largest mutations, against a weight's usual size."""
    generations: Annotated[Count, Role.LIMIT] = 1000
    """Stop after this many."""
    goal: Count = 50_000
    """Or stop when a bird scores this, and then confirms it on fresh courses."""
    confirmation_games: Annotated[int, Meta(ge=0, le=10_000)] = 50
    confirmation_score: Count = 10_000
    """What the champion must reach in every one of those episodes."""
