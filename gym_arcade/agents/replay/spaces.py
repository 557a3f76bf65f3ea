"""The spaces that replay can hold."""

import numpy as np
from gymnasium import spaces

from gym_arcade.errors import InvalidInput


def require_supported(observation_space: spaces.Space, action_space: spaces.Space) -> None:
    if not isinstance(action_space, spaces.Discrete) or action_space.start != 0:
        raise InvalidInput(f"actions must be Discrete and start at 0, not {action_space}; wrap the environment")
    kinds = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    scalar_box = isinstance(observation_space, spaces.Box) and not observation_space.shape
    if not isinstance(observation_space, kinds) or scalar_box or np.any(getattr(observation_space, "start", 0)):
        raise InvalidInput(
            f"observations must be arrays, or discrete and start at 0, not this {type(observation_space).__name__}; "
            "wrap the environment in gymnasium.wrappers.FlattenObservation"
        )


def require_categories(frames: np.ndarray, space: spaces.Space) -> None:
    """For stored frames. The network takes a discrete observation as an index."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec.ravel()[: frames.shape[1]]
        if ((frames < 0) | (frames >= sizes)).any():
            raise ValueError(f"the replay holds an observation outside {space}")
