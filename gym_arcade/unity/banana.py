"""`BananaUnity-v0`: Udacity's own Banana players, with the spaces of the built-in game."""

import io
import math
import os
from dataclasses import replace
from inspect import signature
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit
from PIL import Image

from gym_arcade.banana_task import SPACE, TRAITS, fan
from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import checked_mode
from gym_arcade.engine.window import Playable
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import traits_of
from gym_arcade.unity import api4
from gym_arcade.unity.builds import find_executable
from gym_arcade.unity.player import API4, DEFAULT_TIMEOUT, MAX_PLAYERS, Player, player_seed
from gym_arcade.wrappers import FrameStacker

ACTIONS = len(TRAITS.action_names)
SIDE = 84
CAMERA = Box(0, 255, (3, SIDE, SIDE), np.uint8)
# The visual player leaks a texture for each picture that it sends, so it is replaced after 50 episodes' worth.
PICTURES_PER_PLAYER = 15_000


class BananaUnityEnv(Playable, gymnasium.Env, EzPickle):
    """One player, vector or visual. In `human` mode it plays in its own window, in real time."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012
    traits = replace(TRAITS, costs_process=True, copies=4, own_window=True)
    _brain: api4.Brain
    _seeded: bool
    _pictures: int

    def __init__(
        self,
        file_name: str | os.PathLike[str] | None = None,
        frame_stack: int = 1,
        no_graphics: bool | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        render_mode: str | None = None,
        **unknown: Any,
    ) -> None:
        checks.keywords(unknown, [*signature(BananaUnityEnv).parameters][:-1])
        self.frame_stack = checks.frame_stack(frame_stack)
        self.render_mode = checks.choice("render_mode", render_mode, [None, *self.metadata["render_modes"]])
        self._timeout = checks.positive("timeout", timeout)
        if checks.choice("no_graphics", no_graphics, (None, True, False)) and render_mode:
            raise InvalidInput(f"render_mode={render_mode!r} needs graphics; leave no_graphics out")
        self._executable = find_executable(file_name)
        EzPickle.__init__(self, self._executable, frame_stack, no_graphics, timeout, render_mode)

        self._launch(headless=no_graphics in (None, True) and render_mode is None)
        self._suit_build(no_graphics)
        self._stacker = FrameStacker(CAMERA if self._brain.cameras else SPACE, frame_stack)
        self.observation_space, self.action_space = self._stacker.space, Discrete(ACTIONS)
        self._latest: np.ndarray | None = None
        self._playing = self._closed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        if self._closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
        checks.options(options or {}, ())
        seed = None if seed is None else checks.seed(seed)
        super().reset(seed=seed)
        self._playing = False
        reseeded = self._seeded and seed is not None  # A player takes one seed in its life.
        if reseeded or not self._player.running or self._pictures >= PICTURES_PER_PLAYER:
            self._player.close()
            self._launch(self._headless)
        if not self._seeded:
            self._seeded = True
            # A replacement draws its seed from our generator: it has new worlds, and a seeded run still repeats.
            seed = int(self.np_random.integers(2**62)) if seed is None else seed
            self._player.exchange(api4.seed_reply(player_seed(seed)))
        training = self.render_mode != "human"  # read here, since gym_arcade.unityagents sets it for each episode
        self._steps = [api4.step_reply(self._brain.name, action, training) for action in range(ACTIONS)]
        _, agent = self._ask(api4.reset_reply(training))
        self._latest = self._frame(agent)
        self._stacker.fill(0, self._latest)
        self._playing, self._score = True, 0
        return self._stacker.read(0), {"score": 0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if not self._playing:
            raise ResetNeeded("the episode is over, or has not begun; call reset() before step()")
        reply = self._steps[checks.action(action, ACTIONS)]
        self._playing = False
        report, agent = self._ask(reply)
        truncated = report.global_done or agent.max_step_reached
        ended = truncated or agent.done
        # An episode's last message already shows the next world, so the frame before it stands in.
        self._latest = self._latest if ended else self._frame(agent)
        self._stacker.push(self._latest)
        self._playing, self._score = not ended, self._score + round(agent.reward)
        return self._stacker.read(0), agent.reward, ended and not truncated, truncated, {"score": self._score}

    def render(self) -> Any:
        if self._latest is None:
            raise ResetNeeded("call reset() before render()")
        return self._latest.transpose(1, 2, 0).copy() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._player.close()

    def _launch(self, headless: bool) -> None:
        """Start a player and hear what it is. It then waits for its seed."""
        self._player = Player(self._executable, API4, headless, self._timeout)
        self._headless, self._seeded, self._pictures = headless, False, 0
        hello = self._read(self._player.exchange()).hello
        if hello.version != api4.VERSION:
            raise self._player.failure(f"speaks {hello.version!r}, not {api4.VERSION}; use Udacity's Banana build")
        if len(hello.brains) != 1 or not _is_banana(hello.brains[0]):
            raise self._player.failure(f"is not one of Udacity's Banana builds: its brains are {hello.brains}")
        self._brain = hello.brains[0]

    def _suit_build(self, no_graphics: bool | None) -> None:
        """Only the player can say whether it has a camera."""
        if self._brain.cameras and self._headless:
            self._player.close()
            if no_graphics:
                raise InvalidInput("the visual build sees nothing without graphics; leave no_graphics out")
            self._launch(headless=False)
        if not self._brain.cameras:
            self.metadata = {**self.metadata, "render_modes": ["human"]}
            self.traits = replace(self.traits, rays=fan)
            if self.render_mode == "rgb_array":
                self._player.close()
                raise InvalidInput('this build sends no pictures; use render_mode="human", or the visual build')

    def _ask(self, reply: bytes) -> tuple[api4.RLOutput, api4.AgentInfo]:
        report = self._read(self._player.exchange(reply)).report
        agents = [agent for brain in report.brains for agent in brain.value.agents]
        if len(agents) != 1:
            raise self._player.failure(f"reported {len(agents)} agents, where Udacity's Banana builds have one")
        if not math.isfinite(agents[0].reward):
            raise self._player.failure(f"sent a reward of {agents[0].reward}")
        self._pictures += len(agents[0].images)
        return report, agents[0]

    def _read(self, data: bytes) -> api4.Output:
        with self._player.blamed(f"sent a message that is not {api4.VERSION}"):
            message = api4.UnityMessage.loads(data)
        if message.header.status != api4.OK:
            raise self._player.failure(f"quit, with status {message.header.status}")
        return message.output or api4.Output()

    def _frame(self, agent: api4.AgentInfo) -> np.ndarray:
        with self._player.blamed("sent an observation that cannot be read"):
            if self._brain.cameras:
                image = Image.open(io.BytesIO(agent.images[0]), formats=("JPEG", "PNG"))
                if image.size != (SIDE, SIDE):
                    raise ValueError(f"its size is {image.size}")
                return np.asarray(image.convert("RGB")).transpose(2, 0, 1)
            values = np.frombuffer(agent.observation, api4.FLOAT).reshape(SPACE.shape)
            if np.isnan(values).any():
                raise ValueError("it holds NaN")
            return values.clip(SPACE.low, SPACE.high)


class BananaUnityVectorEnv(SyncVectorEnv):
    """Several players, stepped in turn. Left to itself, Gymnasium would launch any number of them."""

    traits = BananaUnityEnv.traits

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        count = checks.whole("num_envs", num_envs, 1, MAX_PLAYERS)
        limit, mode = checks.max_episode_steps(max_episode_steps), checked_mode(autoreset_mode)
        super().__init__([lambda: TimeLimit(BananaUnityEnv(**keywords), limit)] * count, autoreset_mode=mode)
        self.traits = traits_of(self.envs[0])


def _is_banana(brain: api4.Brain) -> bool:
    if brain.cameras:
        sees_alike = brain.cameras == [api4.Resolution(SIDE, SIDE)]
    else:
        sees_alike = (brain.observation_size, brain.stacked) == (SPACE.low.size, 1)
    return sees_alike and (brain.action_size, brain.action_type) == (ACTIONS, api4.DISCRETE)
