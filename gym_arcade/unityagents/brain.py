"""What a brain, Unity's word for a policy's slot, declares and reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(eq=False)
class BrainParameters:
    """The spaces of a brain's agents."""

    brain_name: str
    vector_observation_space_size: int
    number_visual_observations: int
    camera_resolutions: list[dict[str, Any]]
    vector_action_space_size: int
    vector_action_descriptions: list[str]
    vector_observation_space_type: str = "continuous"
    vector_action_space_type: str = "discrete"
    num_stacked_vector_observations: int = 1

    def __str__(self) -> str:
        return "\n    ".join(f"{name}: {value}" for name, value in vars(self).items())


@dataclass(eq=False)
class BrainInfo:
    """One step's report. Arrays are float64, with a row for each agent, and Banana has one agent."""

    visual_observations: list[np.ndarray]
    """One array for each camera: (1, 84, 84, 3), RGB from 0 to 1."""
    vector_observations: np.ndarray
    """(1, 37), or (1, 0) with a camera."""
    text_observations: list[str]
    memories: np.ndarray
    rewards: list[float]
    agents: list[int]
    local_done: list[bool]
    previous_vector_actions: np.ndarray
    previous_text_actions: list[str]
    max_reached: list[bool]


AllBrainInfo = dict[str, BrainInfo]
