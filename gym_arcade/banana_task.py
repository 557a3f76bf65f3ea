"""What our Banana simulator and Udacity's own player have in common: the actions, the score and the 37 numbers."""

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.traits import Colour, Traits

ANGLES = (20, 90, 160, 45, 135, 70, 110)  # degrees from the agent's right, so 90 is straight ahead
SEES_YELLOW, SEES_WALL, SEES_BLUE, SEES_NOTHING, DISTANCE = range(5)
COLOURS = ((255, 208, 20), (128, 136, 160), (104, 132, 255), (70, 79, 108))  # of a ray, by what it sees
RAYS, RAY_SIZE = len(ANGLES), 5
VELOCITY = RAYS * RAY_SIZE
TOP_SPEED = 13.0  # never reached: pushing and braking balance at 12.5
SPACE = Box(
    np.array([0] * VELOCITY + [-TOP_SPEED] * 2, np.float32), np.array([1] * VELOCITY + [TOP_SPEED] * 2, np.float32)
)

TRAITS = Traits(
    game="Banana",
    score_key="score",
    score_unit="bananas",
    cap=100_000,
    copies=1024,
    action_names=("forward", "backward", "left", "right"),
    keys=(("up",), ("down",), ("left",), ("right",)),
)


def fan(frame: np.ndarray) -> tuple[np.ndarray, list[Colour]]:
    """For `Traits.rays`: where each ray's sphere stops, with the agent facing up, and the colour of what it sees."""
    readings = frame[:VELOCITY].reshape(RAYS, RAY_SIZE)
    seen = readings[:, :DISTANCE].argmax(axis=1)
    shares = np.where(seen == SEES_NOTHING, 1, np.maximum(readings[:, DISTANCE], 1e-6))  # 0 has no direction
    return shares * np.exp(1j * np.radians(ANGLES)), [COLOURS[kind] for kind in seen]
