"""An outside environment that does what a sweep must cope with. Name it `tests.runs.sweep.games:Odd-v0`."""

import multiprocessing
import os
import signal
from pathlib import Path

import gymnasium
import numpy as np

ODD = "tests.runs.sweep.games:Odd-v0"


class Odd(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (2,)), gymnasium.spaces.Discrete(2)

    def __init__(self, notes, habit="none", deaths=0):
        self.diary, self.habit, self.deaths = Path(notes) / f"{habit}-{deaths}", habit, deaths

    def misbehave(self):
        print("a chatty game", flush=True)
        with self.diary.open("a") as diary:
            print(os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES"), file=diary)
        if len({*self.diary.read_text().splitlines()}) <= self.deaths:
            os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        if self.habit == "exit":
            raise SystemExit("the game gave up")
        if self.habit == "spawn":
            child = multiprocessing.get_context("spawn").Process(target=int)
            child.start()
            child.join()
            assert child.exitcode == 0
            self.habit = None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.misbehave()
        self.steps = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(2, np.float32), 1.0, self.steps == 10, False, {}


gymnasium.register("Odd-v0", Odd)
