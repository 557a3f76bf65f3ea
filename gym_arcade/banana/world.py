"""What the Banana world is made of, with the sizes of Unity's scene.

x points right, z forward and y up. A yaw is clockwise from +z, seen from above.
"""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from gym_arcade.engine.arithmetic import trailing_zeros
from gym_arcade.engine.game import State
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import Record

FLOOR, WALL, WALL_TOP = 0.5, 49.5, 5.0
AGENT_HALF = 0.5
HALF_WIDTH, HALF_LENGTH, HALF_HEIGHT = 0.543, 1.4505, 0.544  # of a banana's box
BANANA_REACH = float(np.hypot(HALF_WIDTH, HALF_LENGTH))

# Yellow bananas come first. The spare slots lie far outside the arena, and let searches run in whole SIMD vectors.
SLOTS = 64

# By whole degree. Rounding makes the axes exact, and hides the last digit, on which math libraries disagree.
SIN, COS = (np.round(function(np.radians(np.arange(360))), 12) for function in (np.sin, np.cos))

if TYPE_CHECKING:
    F32 = float  # kernels mix the two freely, which NumPy's own types would forbid
else:
    F32 = np.float32
U32 = np.uint32
ROUNDING = 0.001  # more than float32 loses across the arena
BITS = U32(1) << np.arange(32, dtype=U32)

Column = Annotated[list[F32], SLOTS]
Slots = np.uint64  # a set of slots, one bit for each
NO_SLOTS = Slots(0)


class Parameters(Record):
    """What may change from one episode to the next."""

    yellow_bananas: int
    blue_bananas: int
    episode_steps: int


class Rules(Record):
    """Everything that keywords decide."""

    parameters: Parameters  # for the next episode
    frame_channels: int
    frame_height: int
    frame_width: int
    style: int  # a place in `styles.STYLES`


class Body(Record):
    x: float
    y: float
    z: float
    velocity_x: float
    velocity_y: float
    velocity_z: float
    yaw: int  # degrees, from 0 to 359


class Bananas(Record):
    x: Column
    y: Column
    z: Column
    sin: Column  # of the yaw; a banana's length lies along (sin, cos)
    cos: Column
    velocity_y: Column
    falling: Slots


class World(State):
    agent: Body
    bananas: Bananas
    parameters: Parameters  # of this episode


@kernel
def banana_count(game: World) -> int:
    return game.parameters.yellow_bananas + game.parameters.blue_bananas


@kernel
def to_local(x: float, z: float, sin: float, cos: float) -> tuple[float, float]:
    """How far a vector points to the right of a yaw, and how far along it."""
    return x * cos - z * sin, x * sin + z * cos


@kernel
def in_rectangle(
    bananas: Bananas, x: float, z: float, sin: float, cos: float, half_width: float, half_length: float
) -> Slots:
    """The bananas centred in a rectangle whose length lies along a yaw.

    With no branches and nothing wider than 32 bits, the processor tests eight at once.
    """
    rectangle = F32(x), F32(z), F32(sin), F32(cos), F32(half_width + ROUNDING), F32(half_length + ROUNDING)
    low = high = U32(0)
    for bit in range(SLOTS // 2):
        low = U32(low | (BITS[bit] if _inside(bananas, bit, rectangle) else U32(0)))
        high = U32(high | (BITS[bit] if _inside(bananas, bit + SLOTS // 2, rectangle) else U32(0)))
    return Slots(low) | Slots(high) << Slots(SLOTS // 2)


@kernel
def _inside(bananas: Bananas, slot: int, rectangle: tuple[F32, ...]) -> bool:
    x, z, sin, cos, half_width, half_length = rectangle
    aside, along = to_local(bananas.x[slot] - x, bananas.z[slot] - z, sin, cos)
    return (abs(aside) < half_width) & (abs(along) < half_length)


@kernel
def only(slot: int, present: bool) -> Slots:
    """The set of one slot, or the empty set."""
    return Slots(present) << Slots(slot)


@kernel
def pop(slots: Slots) -> tuple[int, Slots]:
    """The lowest slot of a set, and the rest."""
    lowest: Any = np.int64(trailing_zeros(slots))
    return lowest & (SLOTS - 1), slots & (slots - Slots(1))  # the mask spares the test for a negative index
