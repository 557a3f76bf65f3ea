"""The observation of `Banana-v0`: seven rays, then the agent's velocity. A ray is a sphere, cast level."""

import math

import numpy as np

from gym_arcade import banana_task as task
from gym_arcade.banana.world import (
    BANANA_REACH,
    COS,
    F32,
    HALF_HEIGHT,
    HALF_LENGTH,
    HALF_WIDTH,
    NO_SLOTS,
    SIN,
    WALL,
    Rules,
    World,
    in_rectangle,
    pop,
    to_local,
)
from gym_arcade.engine.arithmetic import square
from gym_arcade.engine.jit import kernel, loop_kernel

RADIUS, RANGE = 0.5, 50.0
LANES = 8  # the seven rays and a spare, which make a whole SIMD vector

# Each ray's direction, for each yaw of the agent.
_BEARINGS = (np.arange(360)[:, None] + 90 - np.resize(task.ANGLES, LANES)) % 360
RAY_SIN, RAY_COS = SIN[_BEARINGS].astype(F32), COS[_BEARINGS].astype(F32)
CORRIDOR = BANANA_REACH + RADIUS

# A hit is one integer, the distance above two bits for what was seen, so that `min` picks the nearer of two.
HIT_UNIT, SEEN_BITS = F32(2**-20), 3
NO_HIT = np.int32(int(RANGE / HIT_UNIT) << 2 | task.SEES_NOTHING)


@loop_kernel
def observe(game: World, rules: Rules, frame: np.ndarray) -> None:
    agent, candidates = game.agent, NO_SLOTS
    hits = frame.view(np.int32)  # worked out in the frame itself, which spares an allocation
    for ray in range(task.RAYS):
        sin, cos = RAY_SIN[agent.yaw, ray], RAY_COS[agent.yaw, ray]
        length = min(_to_wall(agent.x, sin), _to_wall(agent.z, cos))
        hits[ray] = _hit(F32(length), task.SEES_WALL)
        half = RANGE / 2
        candidates |= in_rectangle(
            game.bananas, agent.x + half * sin, agent.z + half * cos, sin, cos, CORRIDOR, half + CORRIDOR
        )
    while candidates:
        slot, candidates = pop(candidates)
        _cast_at_banana(game, slot, hits)
    for ray in range(task.RAYS - 1, -1, -1):  # backwards, so that no hit is overwritten before it is read
        seen, share = hits[ray] & SEEN_BITS, (hits[ray] >> 2) * (np.float64(HIT_UNIT) / RANGE)
        for entry in range(task.DISTANCE):
            frame[ray * task.RAY_SIZE + entry] = entry == seen
        frame[ray * task.RAY_SIZE + task.DISTANCE] = share * (seen != task.SEES_NOTHING)
    aside, ahead = to_local(agent.velocity_x, agent.velocity_z, SIN[agent.yaw], COS[agent.yaw])
    frame[task.VELOCITY], frame[task.VELOCITY + 1] = aside, ahead


@kernel
def _to_wall(position: float, direction: float) -> float:
    return abs((math.copysign(WALL - RADIUS, direction) - position) / direction) if direction else np.inf


@loop_kernel
def _cast_at_banana(game: World, slot: int, hits: np.ndarray) -> None:
    """Shorten each ray that meets a banana's box.

    Grow the box by the sphere's radius, and find where the ray enters that. The box's nearest point to there is the
    only one that the sphere can touch first. There are no branches, so the processor casts all the rays at once.
    """
    agent, bananas = game.agent, game.bananas
    clearance = max(abs(bananas.y[slot] - agent.y) - HALF_HEIGHT, 0.0)
    radius = np.sqrt(F32(RADIUS**2 - square(clearance)))  # of the sphere's slice that is level with the box
    sin, cos, yaw = bananas.sin[slot], bananas.cos[slot], np.uint64(agent.yaw)
    x, z = to_local(F32(agent.x - bananas.x[slot]), F32(agent.z - bananas.z[slot]), sin, cos)
    width, length = F32(HALF_WIDTH), F32(HALF_LENGTH)
    seen = task.SEES_YELLOW if slot < game.parameters.yellow_bananas else task.SEES_BLUE
    for ray in range(LANES):
        along_x, along_z = to_local(RAY_SIN[yaw, ray], RAY_COS[yaw, ray], sin, cos)
        enters_x = (-math.copysign(width + radius, along_x) - x) / along_x
        enters_z = (-math.copysign(length + radius, along_z) - z) / along_z
        enters = max(enters_x, enters_z, F32(0))
        point_x = min(max(x + enters * along_x, -width), width)
        point_z = min(max(z + enters * along_z, -length), length)
        aside, ahead = to_local(point_x - x, point_z - z, along_x, along_z)
        hits[ray] = min(hits[ray], _hit(ahead - np.sqrt(radius * radius - aside * aside), seen))


@kernel
def _hit(distance: F32, seen: int) -> np.int32:
    """A sphere that passes by has a distance of NaN. One that starts inside has a negative one, and passes through."""
    in_range = (distance >= F32(0)) & (distance <= F32(RANGE))
    return np.int32(np.int32(distance / HIT_UNIT) << 2 | seen) if in_range else NO_HIT
