"""The colours of the picture. None of them reaches an observation."""

from dataclasses import dataclass
from typing import NamedTuple

from gym_arcade.engine import checks
from gym_arcade.traits import Colour


class Backdrop(NamedTuple):
    zenith: Colour
    horizon: Colour
    orb: Colour
    cloud: Colour
    far_hills: Colour
    near_hills: Colour
    stars: int


BIRDS = {"yellow": (255, 203, 56), "blue": (86, 168, 255), "red": (243, 92, 84)}
PIPES = {"green": (58, 178, 124), "red": (214, 96, 76)}
BACKDROPS = {
    "day": Backdrop(
        (72, 160, 232), (206, 238, 246), (255, 246, 205), (255, 255, 255), (160, 206, 214), (132, 198, 164), 0
    ),
    "night": Backdrop((12, 16, 48), (72, 70, 132), (238, 238, 216), (84, 88, 140), (48, 56, 106), (34, 62, 88), 70),
}
PLAIN = (200, 200, 200)
INK = (38, 36, 56)
GRASS, SOIL = (124, 200, 84), (206, 164, 110)
BEAK, RAY = (255, 128, 56), (255, 70, 90)


@dataclass(frozen=True)
class Look:
    bird: str = "yellow"
    pipe: str = "green"
    background: str | None = "day"

    def __post_init__(self) -> None:
        checks.choice("bird_color", self.bird, BIRDS)
        checks.choice("pipe_color", self.pipe, PIPES)
        checks.choice("background", self.background, [*BACKDROPS, None])
