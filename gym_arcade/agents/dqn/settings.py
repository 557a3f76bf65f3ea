"""Checks of DQN's arguments, by the bounds that `DQNSettings` declares."""

from typing import Annotated, Any

from msgspec import Meta

from gym_arcade.agents.dqn.timeline import NEVER
from gym_arcade.agents.fields import Amount, Count, checked, hints_of
from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.agents.settings import DQNSettings, Part
from gym_arcade.errors import InvalidInput

FOR_OTHER_PARTS = set().union(*map(DQNSettings().names_with, Part))
HINTS = {name: hint for name, hint in hints_of(DQNSettings).items() if name not in FOR_OTHER_PARTS}
# Arguments that a run lacks, and those where SB3 takes more than a run can store.
HINTS |= {"frame_stack": Count, "exploration_fraction": Amount, "gradient_steps": int}
HINTS |= {"learning_rate": Any, "learning_starts": Amount, "max_grad_norm": Annotated[float, Meta(gt=0)]}
HINTS |= {"exploration_probabilities": Any}  # Checked against the actions.
HINTS |= {"target_update_interval": Annotated[float, Meta(ge=1, le=NEVER)]}
OPTIONAL = ("replay_ratio", "exploration_steps", "frame_stack")


def check_settings(model: Any) -> None:
    if "n_heads" in model.policy_kwargs:
        raise InvalidInput("pass n_heads to DQN itself, not in policy_kwargs")
    for name, hint in HINTS.items():
        if getattr(model, name) is not None or name not in OPTIONAL:
            checked(name, getattr(model, name), hint)
    frequency, unit = model.train_freq
    if frequency < 1:
        raise InvalidInput(f"train_freq must be 1 or more, not {frequency}")
    if unit.value == "episode" and (model.n_envs > 1 or model.replay_ratio is not None) and model.env is not None:
        raise InvalidInput("train_freq in episodes takes one env and no replay_ratio; give it in steps")
    if model.replay_ratio is not None and model.gradient_steps != 1:
        raise InvalidInput("replay_ratio and gradient_steps both set how many updates are made; give one of them")
    if model.exploration_steps is not None and model.exploration_decay is not None:
        raise InvalidInput("exploration_steps and exploration_decay are two schedules for epsilon; give one of them")


def check_replay(model: Any, replay: Any) -> None:
    """Refuse a replay that would leave one of the switches with no effect."""
    name, ours = type(replay).__name__, isinstance(replay, FrameReplayBuffer)
    if isinstance(replay, PrioritizedReplayBuffer) and not model.prioritized:
        raise InvalidInput(f"{name} needs its priorities refreshed; pass prioritized=True")
    lacks = {
        "prioritized=True": model.prioritized and not isinstance(replay, PrioritizedReplayBuffer),
        "n_steps": model.n_steps not in (1, getattr(replay, "n_steps", 1)),
        "mask_probability below 1": model.n_heads > 1 and model.mask_probability < 1 and not ours,
        "frame_stack": (model.frame_stack or 1) > 1 and not ours,
    }
    for setting, lacking in lacks.items():
        if lacking:
            raise InvalidInput(
                f"{name} cannot give {setting}; do without it, or use DQN's own replay, which takes "
                "no Dict observations, replay_buffer_class or replay_buffer_kwargs"
            )
