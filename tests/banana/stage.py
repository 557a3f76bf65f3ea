"""Sets a game up by hand."""

import gymnasium
import numpy as np

import gym_arcade  # noqa: F401
from gym_arcade.engine.records import fields_of

FORWARD, BACKWARD, LEFT, RIGHT = range(4)
YELLOW, BLUE = 0, 30  # the first slot of each colour
RESTING = 1.044


def make(name="Banana-v0", **keywords):
    return gymnasium.make(gymnasium.spec(f"gym_arcade/{name}"), **keywords)


def empty_arena(x=0.0, z=0.0, yaw=0, y=1.0, name="Banana-v0", **keywords):
    """An environment and its game's record, with the agent at rest and every banana out of reach."""
    env = make(name, **keywords).unwrapped
    env.reset(seed=0)
    game = fields_of(env.states)
    game.agent.x, game.agent.y, game.agent.z, game.agent.yaw = x, y, z, yaw
    game.bananas.x[:] = game.bananas.z[:] = -1e6
    return env, game


def put(game, slot, x, z, yaw=0, y=RESTING):
    bananas = game.bananas
    bananas.x[slot], bananas.y[slot], bananas.z[slot] = x, y, z
    bananas.sin[slot], bananas.cos[slot] = np.sin(np.radians(yaw)), np.cos(np.radians(yaw))


def look(env):
    """The observation of the game as it stands."""
    observation = np.empty(env.observation_space.shape, env.observation_space.dtype)
    env._stepper.look_batch(env.states, env.game.rules, env._history, np.ones(1, bool), False, observation)
    return observation


def readings(observations):
    """The rays, as (..., 7, 5)."""
    return observations[..., :35].reshape(*observations.shape[:-1], 7, 5)


def to_boxes(points, bananas):
    """The distance from points, as (..., 60, 3), to each banana's box."""
    x, y, z = np.moveaxis(points - np.column_stack([bananas.x, bananas.y, bananas.z])[:60], -1, 0)
    local = (x + 1j * z) * np.exp(1j * np.arctan2(bananas.sin[:60], bananas.cos[:60], dtype=float))
    outside = np.abs(np.stack([local.real, y, local.imag], -1)) - [0.543, 0.544, 1.4505]
    return np.linalg.norm(np.maximum(outside, 0), axis=-1)
