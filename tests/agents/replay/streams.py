"""Random vector steps of stacked frames, and a buffer that keeps them whole, to compare with."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces


class Step(NamedTuple):
    obs: np.ndarray
    next_obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    done: np.ndarray
    infos: list


class Stream:
    def __init__(self, seed=0, n_envs=1, depth=1, frame=(3,), dtype=np.float32, padding="repeat", ending=0.2):
        self.rng = np.random.default_rng(seed)
        self.n_envs, self.depth, self.frame, self.dtype = n_envs, depth, frame, dtype
        self.padding, self.ending = padding, ending
        self.space = spaces.Box(0, 255, (depth * frame[0], *frame[1:]), dtype)
        self.restart()

    def buffer(self, kind, size, **kwargs):
        return kind(size, self.space, spaces.Discrete(5), "cpu", self.n_envs, frame_stack=self.depth, **kwargs)

    def restart(self):
        self.stacks = [self.first_stack() for _ in range(self.n_envs)]

    def new_frame(self):
        # Still pictures tempt a buffer to share frames that it must not.
        highest = 1 if self.rng.random() < 0.2 else 256
        return self.rng.integers(highest, size=self.frame).astype(self.dtype)

    def first_stack(self):
        frame = self.new_frame()
        pad = {"repeat": lambda: frame, "zero": lambda: 0 * frame, "noise": self.new_frame}[self.padding]
        return [*(pad() for _ in range(self.depth - 1)), frame]

    def observe(self):
        return np.array([np.concatenate(stack) for stack in self.stacks])

    def step(self):
        obs = self.observe()
        self.stacks = [[*stack[1:], self.new_frame()] for stack in self.stacks]
        next_obs = self.observe()
        done = self.rng.random(self.n_envs) < self.ending
        infos = [{"TimeLimit.truncated": bool(ended and self.rng.random() < 0.5)} for ended in done]
        for env in done.nonzero()[0]:
            self.stacks[env] = self.first_stack()
        reward = self.rng.normal(size=self.n_envs).astype(np.float32)
        return Step(obs, next_obs, self.rng.integers(5, size=self.n_envs), reward, done, infos)

    def fill(self, buffer, steps):
        for _ in range(steps):
            buffer.add(*self.step())
        return buffer


def naive(history, seams, time, env, n_steps, gamma):
    """The observation, action, return, last observation, termination and discount from one step of one env."""
    rewards = []
    for last in range(time, min(time + n_steps, len(history))):
        step = history[last]
        rewards.append(step.reward[env])
        if step.done[env] or last + 1 in seams:
            break
    total = sum(reward * gamma**i for i, reward in enumerate(rewards))
    terminated = step.done[env] and not step.infos[env]["TimeLimit.truncated"]
    first = history[time]
    return first.obs[env], first.action[env], total, step.next_obs[env], terminated, gamma ** len(rewards)
