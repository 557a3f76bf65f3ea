"""The observation of `Banana-v0`: seven rays, then the agent's velocity. A ray is a sphere, cast level."""

import math

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.banana.rules import TOP_SPEED
from gym_arcade.banana.world import (
    BANANA_REACH,
    COS,
    HALF_HEIGHT,
    HALF_LENGTH,
    HALF_WIDTH,
    NO_SLOTS,
    SIN,
    SLOTS,
    WALL,
    YELLOW_COUNT,
    Agent,
    Bananas,
    Rules,
    Slots,
    World,
    only,
    pop,
    to_local,
)
from gym_arcade.engine.jit import kernel

ANGLES = np.array([20, 90, 160, 45, 135, 70, 110])  # degrees from the agent's right, so 90 is straight ahead
RADIUS, RANGE = 0.5, 50.0
SEES_YELLOW, SEES_WALL, SEES_BLUE, SEES_NOTHING, DISTANCE = range(5)
RAYS, RAY_SIZE = len(ANGLES), 5
VELOCITY = RAYS * RAY_SIZE

SPACE = Box(
    np.array([0] * VELOCITY + [-TOP_SPEED] * 2, np.float32), np.array([1] * VELOCITY + [TOP_SPEED] * 2, np.float32)
)
CORRIDOR = np.float32(BANANA_REACH + RADIUS + 0.001)  # with room for float32's rounding


@kernel
def observe(game: World, rules: Rules, frame: np.ndarray) -> None:
    agent = game.agent
    for entry in range(VELOCITY):
        frame[entry] = 0.0
    for ray in range(RAYS):
        seen, distance = cast(agent, game.bananas, bearing(agent.yaw, ray))
        frame[ray * RAY_SIZE + seen] = 1.0
        frame[ray * RAY_SIZE + DISTANCE] = 0.0 if seen == SEES_NOTHING else distance / RANGE
    frame[VELOCITY], frame[VELOCITY + 1] = to_local(agent.velocity_x, agent.velocity_z, SIN[agent.yaw], COS[agent.yaw])


@kernel
def bearing(yaw: int, ray: int) -> int:
    """The yaw along which a ray points."""
    return (yaw + 90 - ANGLES[ray]) % 360


@kernel
def cast(agent: Agent, bananas: Bananas, yaw: int) -> tuple[int, float]:
    """What the sphere meets first, and how far its centre travels."""
    sin, cos = SIN[yaw], COS[yaw]
    nearest = to_wall(agent, sin, cos, WALL - RADIUS)
    seen, nearest = (SEES_WALL, nearest) if nearest <= RANGE else (SEES_NOTHING, RANGE)
    candidates = _in_corridor(agent, bananas, sin, cos, nearest)
    while candidates:
        slot, candidates = pop(candidates)
        distance = _to_banana(agent, bananas, slot, sin, cos)
        # A sphere that starts inside a banana has a negative distance, and passes through it.
        if (distance >= 0) & (distance < nearest):
            seen, nearest = SEES_YELLOW if slot < YELLOW_COUNT else SEES_BLUE, distance
    return seen, nearest


@kernel
def to_wall(agent: Agent, along_x: float, along_z: float, wall: float) -> float:
    """How many lengths of a vector lead from the agent to the edge of the square that reaches to ±`wall`."""
    across_x = (math.copysign(wall, along_x) - agent.x) / along_x if along_x else np.inf
    across_z = (math.copysign(wall, along_z) - agent.z) / along_z if along_z else np.inf
    return abs(min(across_x, across_z))


@kernel
def _in_corridor(agent: Agent, bananas: Bananas, sin: float, cos: float, length: float) -> Slots:
    """The few bananas near a ray's path. There are no branches, so the processor tests several at once."""
    middle_x, middle_z = np.float32(agent.x + sin * length / 2), np.float32(agent.z + cos * length / 2)
    half_length, candidates = np.float32(length / 2) + CORRIDOR, NO_SLOTS
    for slot in range(SLOTS):
        aside, along = to_local(
            bananas.x[slot] - middle_x, bananas.z[slot] - middle_z, np.float32(sin), np.float32(cos)
        )
        candidates |= only(slot, (abs(aside) < CORRIDOR) & (abs(along) < half_length))
    return candidates


@kernel
def _to_banana(agent: Agent, bananas: Bananas, slot: int, sin: float, cos: float) -> float:
    """How far the sphere travels to touch a banana's box, or NaN if it never does.

    Grow the box by the radius, and find where the ray enters that. The box's nearest point to there is the only one
    that the sphere can touch first.
    """
    clearance = max(abs(bananas.y[slot] - agent.y) - HALF_HEIGHT, 0.0)
    radius = np.sqrt(RADIUS**2 - clearance**2)  # of the sphere's slice that is level with the box
    x, z = to_local(agent.x - bananas.x[slot], agent.z - bananas.z[slot], bananas.sin[slot], bananas.cos[slot])
    along_x, along_z = to_local(sin, cos, bananas.sin[slot], bananas.cos[slot])
    enters_x = (-math.copysign(HALF_WIDTH + radius, along_x) - x) / along_x
    enters_z = (-math.copysign(HALF_LENGTH + radius, along_z) - z) / along_z
    enters = max(enters_x, enters_z, 0.0)
    point_x = min(max(x + enters * along_x, -HALF_WIDTH), HALF_WIDTH)
    point_z = min(max(z + enters * along_z, -HALF_LENGTH), HALF_LENGTH)
    aside, ahead = to_local(point_x - x, point_z - z, along_x, along_z)
    return ahead - np.sqrt(radius**2 - aside**2)
