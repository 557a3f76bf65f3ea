"""Small environments whose right answers are known."""

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.env_util import make_vec_env


class Noise(gymnasium.Env):
    """Random observations and rewards. An episode ends at random, or times out on its fifth step."""

    def __init__(self, space=None, n_actions=3):
        self.observation_space = space or spaces.Box(-1, 1, (5,))
        self.action_space = spaces.Discrete(n_actions)
        self.log = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed)
        self.steps, self.obs = 0, self.observation_space.sample()
        return self.obs, {}

    def step(self, action):
        before, self.obs, self.steps = self.obs, self.observation_space.sample(), self.steps + 1
        reward, terminated = 2 * self.np_random.normal(), self.np_random.random() < 0.15
        self.log.append((before, action, reward, self.obs, terminated))
        return self.obs, reward, terminated, self.steps == 5, {}


class DeepSea(gymnasium.Env):
    """Osband et al.'s grid. Only a right move on every row pays, each costs a little, and which action is right
    differs from cell to cell: random play finds the treasure once in 2 ** size episodes."""

    def __init__(self, size, layout):
        self.size = size
        self.right = np.random.default_rng(layout).integers(2, size=(size, size))
        self.observation_space, self.action_space = spaces.Discrete(size * (size + 1) + 1), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.row = self.column = 0
        return 0, {}

    def step(self, action):
        right = action == self.right[self.row, self.column]
        self.row, self.column = self.row + 1, max(self.column + (1 if right else -1), 0)
        reward = float(self.column == self.size) - right * 0.01 / self.size
        return self.row * self.size + self.column, reward, self.row == self.size, False, {}


def image(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def noise(n_envs=1, space=None, **kwargs):
    return make_vec_env(lambda: Noise(space), n_envs, seed=0, **kwargs)


def stored(model):
    """Everything in a replay that has not wrapped, in order."""
    count = model.replay_buffer.size() * model.n_envs
    return model.replay_buffer.batch_at(np.arange(count), np.ones(count))
