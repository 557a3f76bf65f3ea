"""All that one version of the camera draws differently from another. Colours are (red, green, blue, grey)."""

import math
from typing import Annotated

import numpy as np

from gym_arcade.banana.figure import PART_STARTS, PLUMP, SLIM
from gym_arcade.banana.lens import SPREAD, shades
from gym_arcade.engine.records import Record

# The light in Unity's scene.
AMBIENT, SUNLIGHT, TO_SUN = 0.537, np.array([0.503, 0.436, 0.351]), np.array([0.5, 0.707, -0.5])
AWAY_FROM_SUN = 315  # a yaw

FLOOR_ROWS = 256  # from the horizon to the bottom of the view, whatever its size
FINE = 64  # the floor's light is summed in 64ths, which fit 16 bits

Colour = Annotated[list[np.int16], 4]
Ball = Annotated[list[float], 3]
Pair = Annotated[list[Colour], 2]


class Style(Record):
    sky: Colour
    walls: Annotated[list[Colour], 4]  # at -x, +x, -z and +z
    floor: Annotated[list[Colour], FLOOR_ROWS]  # in 64ths, with the sun to one side
    glare: Annotated[list[Colour], FLOOR_ROWS]  # how much brighter with the sun behind, and darker with it ahead
    bodies: Pair  # of a yellow banana, then of a blue one
    tips: Pair
    undersides: Annotated[list[float], 2]  # how much darker they are
    balls: Annotated[list[Ball], PART_STARTS[-1]]


def _lit_floor(yaw: float) -> np.ndarray:
    """Each row's colour under Unity's Standard shader, where only the direction of view counts. It can pass 255."""
    slope = (np.arange(FLOOR_ROWS) + 0.5) / FLOOR_ROWS * SPREAD
    slope /= math.hypot(1, 0.2)  # that of a typical column, which is off centre
    ahead = np.array([math.sin(math.radians(yaw)), 0, math.cos(math.radians(yaw))])
    to_eye = (np.outer(slope, [0, 1, 0]) - ahead) / np.hypot(1, slope)[:, None]
    up, halfway = to_eye[:, 1], np.sqrt((1 + to_eye @ TO_SUN) / 2)
    grazing = 2 * halfway**2 - 0.5
    diffuse = 0.707 * (1 + 0.0022 * grazing) * (1 + grazing * (1 - up) ** 5)
    gloss = 0.707 * np.sqrt(0.5 / (0.707 + up)) * (0.221 + 0.779 * (1 - halfway) ** 5)
    colours = 255 * (0.779 * AMBIENT + np.outer(0.779 * diffuse + gloss, SUNLIGHT))
    return np.column_stack([colours, np.minimum(colours, 255) @ [0.299, 0.587, 0.114]])


_SUN_BEHIND, _SUN_ASIDE, _SUN_AHEAD = (_lit_floor(AWAY_FROM_SUN + turn) for turn in (0, 90, 180))
# Between those three, the shade follows the cosine of the turn to within 3 levels.

_V0 = Style.of(
    sky=shades((214, 185, 149)),
    walls=shades((170, 170, 173), (170, 170, 173), (189, 189, 192), (189, 189, 192)),
    floor=255 * FINE,
    bodies=shades((255, 208, 20), (46, 40, 189)),
    tips=shades((92, 62, 30)),
    undersides=0.3,
    balls=SLIM,
)
_V1 = Style.of(
    sky=shades((214, 185, 149)),
    walls=shades((123, 117, 111), (79, 79, 80), (79, 79, 80), (123, 117, 111)),
    floor=np.rint(FINE * (_SUN_BEHIND + 2 * _SUN_ASIDE + _SUN_AHEAD) / 4),
    glare=np.rint((_SUN_BEHIND - _SUN_AHEAD) / 2),
    bodies=shades((250, 187, 38), (30, 26, 100)),
    tips=shades((200, 149, 84), (19, 17, 79)),
    undersides=(0.0, 0.4),
    balls=PLUMP,
)
STYLES = np.concatenate([_V0, _V1])
V0, V1 = range(2)
