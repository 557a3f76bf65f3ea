"""Environments as other people write them. Name one as "tests.runs.outside:Plain-v0"."""

import time
from types import SimpleNamespace

import gymnasium
import numpy as np

from gym_arcade.traits import Traits

MODULE = __name__
costs = SimpleNamespace(start=0.0, step=0.0, now=0.0)


class Plain(gymnasium.Env):
    """Ten steps that pay 1 each, whatever the seed and the actions."""

    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (2,)), gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, length=10, render_mode=None):
        self.length, self.render_mode = length, render_mode
        costs.now += costs.start

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.steps += 1
        costs.now += costs.step
        return np.zeros(2, np.float32), 1.0, self.steps == self.length, False, self.info()

    def info(self):
        return {}

    def render(self):
        return np.full((4, 4, 3), self.steps, np.uint8)


class GlobalSeed(Plain):
    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed)  # noqa: NPY002
        return super().reset(seed=seed)


class ClearedScore(Plain):
    def info(self):
        return {"score": 0 if self.steps == self.length else 7 * self.steps}


class SparseCoins(Plain):
    """It tells its coins on steps 3, 6 and 9 of an even seed's episodes, and on steps 4 and 8 of an odd one's."""

    def reset(self, *, seed=None, options=None):
        self.period = self.period if seed is None else 3 + seed % 2
        return super().reset(seed=seed)

    def info(self):
        return {} if self.steps % self.period else {"coins": 100 + self.steps}


class Declared(ClearedScore):
    traits = Traits(game="Mine", score_key="laps", score_unit="laps", cap=6, win_key="done")

    def info(self):
        return {"laps": self.steps // 2, "done": self.steps > 5}


class RareSurprise(Plain):
    """Only the seed 40 shows anything new, and only on its last step."""

    def reset(self, *, seed=None, options=None):
        self.surprise = seed == 40
        return super().reset(seed=seed)

    def step(self, action):
        observation, *rest = super().step(action)
        return observation + np.float32(self.surprise and self.steps == self.length), *rest


class Talkative(Plain):
    def info(self):
        print("step", self.steps, "é鳥", flush=True)
        time.sleep(0.0001)
        return {}


def wrapped_flappy():
    return gymnasium.Wrapper(gymnasium.make("gym_arcade:FlappyBirdFeatures-v0"))


for game in (Plain, GlobalSeed, ClearedScore, SparseCoins, Declared, RareSurprise, Talkative):
    gymnasium.register(f"{game.__name__}-v0", game)
gymnasium.register("WrappedFlappy-v0", wrapped_flappy)


class Bonus(gymnasium.RewardWrapper):
    def __init__(self, env, amount=5):
        super().__init__(env)
        self.amount = amount

    def reward(self, reward):
        return reward + self.amount


class Shorter(gymnasium.Wrapper):
    """A curriculum's first lesson."""

    training_only = True

    def __init__(self, env):
        super().__init__(env)
        env.unwrapped.length = 4


class Doubled(gymnasium.vector.VectorRewardWrapper):
    def rewards(self, rewards):
        return 2 * rewards
