"""Checks of DQN's arguments, by the bounds that `DQNSettings` declares."""

from typing import Annotated, Any

from msgspec import Meta

from gym_arcade.agents.dqn.policies import MlpPolicy
from gym_arcade.agents.fields import Amount, Count, checked, hints_of
from gym_arcade.agents.settings import DQNSettings, Part
from gym_arcade.errors import InvalidInput

FOR_OTHER_PARTS = set().union(*map(DQNSettings().names_with, Part))
HINTS = {name: hint for name, hint in hints_of(DQNSettings).items() if name not in FOR_OTHER_PARTS}
# Arguments that a run lacks, and those where SB3 takes more than a run can store.
HINTS |= {"frame_stack": Count, "exploration_fraction": Amount, "gradient_steps": int}
HINTS |= {"learning_rate": Any, "learning_starts": Amount, "max_grad_norm": Annotated[float, Meta(gt=0)]}
HINTS |= {"exploration_probabilities": Any}  # Checked against the actions.
OPTIONAL = ("replay_ratio", "exploration_steps", "frame_stack")


def check_settings(model: Any) -> None:
    if not issubclass(model.policy_class, MlpPolicy):
        raise InvalidInput("that file is from stock SB3; open it with stable_baselines3.DQN.load")
    if "n_heads" in model.policy_kwargs:
        raise InvalidInput("pass n_heads to DQN itself, not in policy_kwargs")
    if model.replay_buffer_class or model.replay_buffer_kwargs:
        raise InvalidInput("DQN has its own replay; leave out replay_buffer_class and replay_buffer_kwargs")
    for name, hint in HINTS.items():
        if getattr(model, name) is not None or name not in OPTIONAL:
            checked(name, getattr(model, name), hint)
    frequency, unit = model.train_freq
    if unit.value != "step" or frequency < 1:
        raise InvalidInput(f"train_freq must be a number of steps, 1 or more, not {frequency} by {unit.value}")
    if model.replay_ratio is not None and model.gradient_steps != 1:
        raise InvalidInput("replay_ratio and gradient_steps both set how many updates are made; give one of them")
    if model.exploration_steps is not None and model.exploration_decay is not None:
        raise InvalidInput("exploration_steps and exploration_decay are two schedules for epsilon; give one of them")
