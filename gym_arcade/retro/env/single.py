"""`RetroGame-v0` as a single environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.utils import EzPickle

from gym_arcade.engine import checks
from gym_arcade.retro.env.base import EmulatorBase
from gym_arcade.retro.process.emulator import closed_on_error
from gym_arcade.retro.process.session import Info, Session
from gym_arcade.retro.process.workers import start


class RetroGameEnv(EmulatorBase, gymnasium.Env[Any, Any], EzPickle):
    """Any stable-retro integration, by name or folder. `EnvConfig` has its other keywords. A copy starts afresh."""

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        EzPickle.__init__(self, render_mode=render_mode, **keywords)
        self.render_mode = checks.render_mode(render_mode)
        config = self.configure(**keywords)
        self._sessions = [start(Session, config, untrusted=config.game.untrusted)]
        with closed_on_error(self):
            self._set_up(config)
        self.observation_space, self.action_space = self._stacker.space, Discrete(len(self.action_names))
        self._playing = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=None if seed is None else checks.seed(seed))
        frame, variables = self._open_sessions()[0].reset(int(self.np_random.integers(2**32)))
        self._stacker.fill(0, frame)
        self._playing = True
        return self._observe(), self._info(variables)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        session = self._open_sessions()[0]
        if not self._playing:
            raise ResetNeeded("no episode is under way; call reset() first")
        frame, reward, terminated, truncated, variables = session.step(checks.action(action, len(self.action_names)))
        self._stacker.push(frame)
        self._playing = not (terminated or truncated)
        return self._observe(), reward, terminated, truncated, self._info(variables)

    def _observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._stacker.read(0)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        screen = np.ascontiguousarray(self._open_sessions()[0].screen())
        return self._window.show(screen) if self.render_mode == "human" else screen

    def close(self) -> None:
        self.close_extras()
