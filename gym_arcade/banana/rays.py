"""The observation of `Banana-v0`: seven rays, then the agent's velocity. A ray is a sphere, cast level."""

import math

import numpy as np

from gym_arcade.banana.world import (
    BANANA_REACH,
    COS,
    F32,
    HALF_HEIGHT,
    HALF_LENGTH,
    HALF_WIDTH,
    LANES,
    NO_SLOTS,
    SIN,
    WALL,
    YELLOW_COUNT,
    Rules,
    World,
    in_rectangle,
    pop,
    to_local,
)
from gym_arcade.banana_task import (
    ANGLES,
    DISTANCE,
    RAY_SIZE,
    RAYS,
    SEES_BLUE,
    SEES_NOTHING,
    SEES_WALL,
    SEES_YELLOW,
    VELOCITY,
)
from gym_arcade.banana_task import SPACE as SPACE
from gym_arcade.engine.jit import kernel

RADIUS, RANGE = 0.5, 50.0

# Each ray's direction, for each yaw of the agent.
_BEARINGS = (np.arange(360)[:, None] + 90 - np.resize(ANGLES, LANES)) % 360
RAY_SIN, RAY_COS = SIN[_BEARINGS].astype(F32), COS[_BEARINGS].astype(F32)
CORRIDOR = BANANA_REACH + RADIUS

# A hit is one integer, the distance above two bits for what was seen, so that `min` picks the nearer of two.
HIT_UNIT, SEEN_BITS = F32(2**-20), 3
NO_HIT = np.int32(int(RANGE / HIT_UNIT) << 2 | SEES_NOTHING)


@kernel
def observe(game: World, rules: Rules, frame: np.ndarray) -> None:
    agent, candidates = game.agent, NO_SLOTS
    for ray in range(RAYS):
        sin, cos = RAY_SIN[agent.yaw, ray], RAY_COS[agent.yaw, ray]
        length = min(_to_wall(agent.x, sin), _to_wall(agent.z, cos))
        game.hits[ray] = _hit(F32(length), SEES_WALL)
        half = RANGE / 2
        candidates |= in_rectangle(
            game.bananas, agent.x + half * sin, agent.z + half * cos, sin, cos, CORRIDOR, half + CORRIDOR
        )
    while candidates:
        slot, candidates = pop(candidates)
        _cast_at_banana(game, slot)
    for ray in range(RAYS):
        seen, share = game.hits[ray] & SEEN_BITS, (game.hits[ray] >> 2) * (HIT_UNIT / RANGE)
        for entry in range(DISTANCE):
            frame[ray * RAY_SIZE + entry] = entry == seen
        frame[ray * RAY_SIZE + DISTANCE] = share * (seen != SEES_NOTHING)
    frame[VELOCITY], frame[VELOCITY + 1] = to_local(agent.velocity_x, agent.velocity_z, SIN[agent.yaw], COS[agent.yaw])


@kernel
def _to_wall(position: float, direction: float) -> float:
    return abs((math.copysign(WALL - RADIUS, direction) - position) / direction) if direction else np.inf


@kernel
def _cast_at_banana(game: World, slot: int) -> None:
    """Shorten each ray that meets a banana's box.

    Grow the box by the sphere's radius, and find where the ray enters that. The box's nearest point to there is the
    only one that the sphere can touch first. There are no branches, so the processor casts all the rays at once.
    """
    agent, bananas = game.agent, game.bananas
    clearance = max(abs(bananas.y[slot] - agent.y) - HALF_HEIGHT, 0.0)
    radius = np.sqrt(F32(RADIUS**2 - clearance**2))  # of the sphere's slice that is level with the box
    sin, cos, yaw = bananas.sin[slot], bananas.cos[slot], np.uint64(agent.yaw)
    x, z = to_local(F32(agent.x - bananas.x[slot]), F32(agent.z - bananas.z[slot]), sin, cos)
    width, length = F32(HALF_WIDTH), F32(HALF_LENGTH)
    seen = SEES_YELLOW if slot < YELLOW_COUNT else SEES_BLUE
    for ray in range(LANES):
        along_x, along_z = to_local(RAY_SIN[yaw, ray], RAY_COS[yaw, ray], sin, cos)
        enters_x = (-math.copysign(width + radius, along_x) - x) / along_x
        enters_z = (-math.copysign(length + radius, along_z) - z) / along_z
        enters = max(enters_x, enters_z, F32(0))
        point_x = min(max(x + enters * along_x, -width), width)
        point_z = min(max(z + enters * along_z, -length), length)
        aside, ahead = to_local(point_x - x, point_z - z, along_x, along_z)
        game.hits[ray] = min(game.hits[ray], _hit(ahead - np.sqrt(radius * radius - aside * aside), seen))


@kernel
def _hit(distance: F32, seen: int) -> np.int32:
    """A sphere that passes by has a distance of NaN. One that starts inside has a negative one, and passes through."""
    in_range = (distance >= F32(0)) & (distance <= F32(RANGE))
    return np.int32(np.int32(distance / HIT_UNIT) << 2 | seen) if in_range else NO_HIT
