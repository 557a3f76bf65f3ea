"""The rules of the Banana collector: Unity's physics, in ticks of 0.02 s, for the few shapes that the scene holds."""

import math
from typing import Any

import numpy as np

from gym_arcade.banana.world import (
    AGENT_HALF,
    BANANA_REACH,
    COS,
    FLOOR,
    HALF_HEIGHT,
    HALF_LENGTH,
    HALF_WIDTH,
    NO_SLOTS,
    SIN,
    SLOTS,
    WALL,
    Bananas,
    Body,
    Rules,
    Slots,
    World,
    banana_count,
    in_rectangle,
    only,
    pop,
)
from gym_arcade.banana_task import TOP_SPEED
from gym_arcade.engine.arithmetic import square
from gym_arcade.engine.jit import kernel
from gym_arcade.engine.streams import integer_below, skip_to_next_episode, uniform

FORWARD, BACKWARD, LEFT, RIGHT = range(4)
TICKS_PER_STEP = 5
TICK: Any = np.float64(0.02)  # NumPy's, which stays 64 bits beside a float32 even uncompiled

SPAWN_RANGE, SPAWN_Y, RESPAWN_RISE, OUT_OF_PLAY = 45.0, 2.0, 3.0, 1e6
AGENT_REST_Y, BANANA_REST_Y = FLOOR + AGENT_HALF, FLOOR + HALF_HEIGHT

PUSH, TURN = 2.0, 6
BRAKING_SPEED, BRAKE, DRAG, GRAVITY = 5.0, 0.85, 0.99, 9.81
CONTACT_GAP = 0.02
FLOOR_FRICTION, WALL_FRICTION, IMPACT_LOSS = 1.2, 2.4, 1 / 3

STEP_REACH = TOP_SPEED * TICK * TICKS_PER_STEP + math.sqrt(2) * AGENT_HALF + BANANA_REACH


@kernel
def start(game: World, rules: Rules) -> None:
    """Begin an episode, with the agent in the air."""
    stream, agent, bananas = game.stream, game.agent, game.bananas
    game.parameters = rules.parameters
    skip_to_next_episode(stream)
    agent.x, agent.z = uniform(stream, -SPAWN_RANGE, SPAWN_RANGE), uniform(stream, -SPAWN_RANGE, SPAWN_RANGE)
    agent.y, agent.yaw = SPAWN_Y, integer_below(stream, 360)
    agent.velocity_x = agent.velocity_y = agent.velocity_z = 0.0
    for slot in range(banana_count(game)):
        place_banana(game, slot, BANANA_REST_Y)
        yaw = uniform(stream, 0.0, 2 * math.pi)
        bananas.sin[slot], bananas.cos[slot] = math.sin(yaw), math.cos(yaw)
    for slot in range(banana_count(game), SLOTS):
        bananas.x[slot] = bananas.z[slot] = OUT_OF_PLAY
    bananas.falling = NO_SLOTS


@kernel
def advance(game: World, rules: Rules, action: int) -> None:
    """Hold an action for one step."""
    agent = game.agent
    nearby = in_rectangle(game.bananas, agent.x, agent.z, 0.0, 1.0, STEP_REACH, STEP_REACH)
    for _ in range(TICKS_PER_STEP):
        drive(agent, action)
        meet_floor(agent)
        collect(game, nearby)
        move(agent)
        drop(game.bananas)
    game.status.truncated = game.status.steps >= game.parameters.episode_steps


@kernel
def drive(agent: Body, action: int) -> None:
    """Apply the brake, the action, gravity and drag. A turn leaves the agent sliding the way it was going."""
    too_fast = square(agent.velocity_x) + square(agent.velocity_y) + square(agent.velocity_z) > BRAKING_SPEED**2
    brake = BRAKE if too_fast else 1.0
    push = PUSH * ((action == FORWARD) - (action == BACKWARD))
    agent.yaw = (agent.yaw + TURN * ((action == RIGHT) - (action == LEFT))) % 360
    agent.velocity_x = (agent.velocity_x * brake + push * SIN[agent.yaw]) * DRAG
    agent.velocity_z = (agent.velocity_z * brake + push * COS[agent.yaw]) * DRAG
    agent.velocity_y = (agent.velocity_y * brake - GRAVITY * TICK) * DRAG


@kernel
def meet_floor(agent: Body) -> None:
    """Stop a fall. The harder the landing, the more sliding speed friction takes."""
    if agent.y <= AGENT_REST_Y + CONTACT_GAP:
        speed = math.sqrt(square(agent.velocity_x) + square(agent.velocity_z))
        loss = FLOOR_FRICTION * -agent.velocity_y
        kept = 1 - loss / speed if speed > loss else 0.0
        agent.velocity_x, agent.velocity_z = agent.velocity_x * kept, agent.velocity_z * kept
        agent.y, agent.velocity_y = AGENT_REST_Y, 0.0


@kernel
def move(agent: Body) -> None:
    """Move for one tick, as far as the walls allow."""
    limit = WALL - AGENT_HALF * (abs(SIN[agent.yaw]) + abs(COS[agent.yaw]))
    agent.x += agent.velocity_x * TICK
    agent.y += agent.velocity_y * TICK
    agent.z += agent.velocity_z * TICK
    if abs(agent.x) > limit:
        agent.x = math.copysign(limit, agent.x)
        agent.velocity_x, agent.velocity_z = meet_wall(agent.x, agent.velocity_x, agent.velocity_z)
    if abs(agent.z) > limit:
        agent.z = math.copysign(limit, agent.z)
        agent.velocity_z, agent.velocity_x = meet_wall(agent.z, agent.velocity_z, agent.velocity_x)


@kernel
def meet_wall(side: float, across: float, along: float) -> tuple[float, float]:
    """What is left of the velocity across a wall and along it."""
    if across * side <= 0:
        return across, along
    return 0.0, math.copysign(max(abs(along) - WALL_FRICTION * abs(across), 0.0), along)


@kernel
def collect(game: World, nearby: Slots) -> None:
    """Score each banana that the agent touches, and drop it somewhere else."""
    agent, bananas = game.agent, game.bananas
    while nearby:
        slot, nearby = pop(nearby)
        gap, normal_x, normal_z = separation(agent, bananas, slot)
        if gap <= CONTACT_GAP and abs(bananas.y[slot] - agent.y) <= AGENT_HALF + HALF_HEIGHT + CONTACT_GAP:
            loss = IMPACT_LOSS * max(agent.velocity_x * normal_x + agent.velocity_z * normal_z, 0.0)
            agent.velocity_x -= loss * normal_x
            agent.velocity_z -= loss * normal_z
            points = 1 if slot < game.parameters.yellow_bananas else -1
            game.status.reward += points
            game.status.score += points
            place_banana(game, slot, bananas.y[slot] + RESPAWN_RISE)
            bananas.falling |= only(slot, True)


@kernel
def separation(agent: Body, bananas: Bananas, slot: int) -> tuple[float, float, float]:
    """The widest gap between the two boxes along any of their sides, and its direction from the agent."""
    sin, cos = SIN[agent.yaw], COS[agent.yaw]
    its_sin, its_cos = np.float64(bananas.sin[slot]), np.float64(bananas.cos[slot])
    away_x, away_z = bananas.x[slot] - agent.x, bananas.z[slot] - agent.z
    crossed, aligned = abs(its_sin * cos - its_cos * sin), abs(its_sin * sin + its_cos * cos)
    agent_extent = AGENT_HALF * (crossed + aligned)
    widest, normal_x, normal_z = -np.inf, 0.0, 0.0
    for axis_x, axis_z, extent in (
        (its_cos, -its_sin, HALF_WIDTH + agent_extent),
        (its_sin, its_cos, HALF_LENGTH + agent_extent),
        (cos, -sin, AGENT_HALF + HALF_WIDTH * aligned + HALF_LENGTH * crossed),
        (sin, cos, AGENT_HALF + HALF_WIDTH * crossed + HALF_LENGTH * aligned),
    ):
        distance = away_x * axis_x + away_z * axis_z
        if abs(distance) - extent > widest:
            toward = math.copysign(1.0, distance)
            widest, normal_x, normal_z = abs(distance) - extent, toward * axis_x, toward * axis_z
    return widest, normal_x, normal_z


@kernel
def place_banana(game: World, slot: int, y: float) -> None:
    bananas = game.bananas
    bananas.x[slot] = uniform(game.stream, -SPAWN_RANGE, SPAWN_RANGE)
    bananas.z[slot] = uniform(game.stream, -SPAWN_RANGE, SPAWN_RANGE)
    bananas.y[slot], bananas.velocity_y[slot] = y, 0.0


@kernel
def drop(bananas: Bananas) -> None:
    """Let the bananas that are in the air fall for one tick."""
    falling = bananas.falling
    while falling:
        slot, falling = pop(falling)
        bananas.velocity_y[slot] -= GRAVITY * TICK
        y = bananas.y[slot] + bananas.velocity_y[slot] * TICK
        bananas.y[slot] = max(y, BANANA_REST_Y)
        bananas.falling ^= only(slot, y <= BANANA_REST_Y)
