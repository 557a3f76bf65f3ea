"""Ids that a user might register."""

import gymnasium
import numpy as np
from gymnasium import wrappers

from gym_arcade.wrappers import FrameStack


class Countdown(gymnasium.Env):
    """It takes no keywords, draws nothing, and has keys in `info` that only look like ours."""

    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (2,)), gymnasium.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.left = 4
        return np.zeros(2, np.float32), {}

    def step(self, action):
        assert action in self.action_space
        self.left -= 1
        info = {"score": 99, "won": False, "boss_hp": 1} if self.left == 2 else {}
        return np.zeros(2, np.float32), 0.625, self.left == 0, False, info


class Twice(gymnasium.Wrapper):
    """Action 1 flaps and then glides."""

    def step(self, action):
        result = self.env.step(action)
        return result if result[2] else self.env.step(0)


def register(name, wrap, base="FlappyBirdFeatures-v0"):
    gymnasium.register(name, lambda: wrap(gymnasium.make(f"gym_arcade/{base}")))


gymnasium.register("Countdown-v0", Countdown)
register("Twice-v0", Twice)
register("OurStack-v0", lambda env: FrameStack(env, 3))
register("TheirStack-v0", lambda env: wrappers.FrameStackObservation(env, 3))
register("StackedRays-v0", lambda env: wrappers.FrameStackObservation(env, 2), "Banana-v0")
register("StackedPixels-v0", lambda env: wrappers.FrameStackObservation(env, 2), "BananaPixels-v1")
register("Normalized-v0", wrappers.NormalizeObservation, "Banana-v0")
register("Timed-v0", lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 50)))
