"""The bird, the pipes and the score, for subclasses and wrappers to read. Lengths are pixels, and y points down."""

from typing import Any, NamedTuple

from gym_arcade.engine.members import PerGame


class BirdPosition(NamedTuple):
    """The top left corner of a 34×24 box, its velocity, and its rotation in degrees, beak up."""

    x: int
    y: float
    velocity: float
    rotation: int


class PipePosition(NamedTuple):
    """The left edge of a pair of pipes, 52 wide, and the gap between them."""

    x: float
    gap_top: int
    gap_bottom: int


class _Bird(PerGame):
    def get(self, env: Any, index: int) -> BirdPosition:
        return BirdPosition(env.game.rules["bird_x"].item(0), *env.states["bird"].item(index))


class _Pipes(PerGame):
    def get(self, env: Any, index: int) -> tuple[PipePosition, ...]:
        gap = env.states["parameters"]["pipe_gap"].item(index)
        return tuple(PipePosition(x, top, top + gap) for x, top in env.states["pipes"][index].tolist())


class _Score(PerGame):
    def get(self, env: Any, index: int) -> int:
        return env.states["status"]["score"].item(index)


class FlightAttributes:
    bird, pipes, score = _Bird(), _Pipes(), _Score()
