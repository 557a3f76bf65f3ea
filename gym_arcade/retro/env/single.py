"""`RetroGame-v0` as a single environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.utils import EzPickle

from gym_arcade.engine import checks
from gym_arcade.engine.snapshots import Snapshot
from gym_arcade.retro.env.base import EmulatorBase, Moment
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
        self._playing, self._steps = False, -1

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        checks.options(options or {}, ())
        super().reset(seed=None if seed is None else checks.seed(seed))
        frame, variables = self._open_sessions()[0].reset(int(self.np_random.integers(2**32)))
        self._stacker.fill(0, frame)
        self._playing, self._steps = True, 0
        return self._observe(), self._info(variables)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        session = self._open_sessions()[0]
        if not self._playing:
            raise ResetNeeded("no episode is under way; call reset() first")
        frame, reward, terminated, truncated, variables = session.step(checks.action(action, len(self.action_names)))
        self._stacker.push(frame)
        self._playing, self._steps = not (terminated or truncated), self._steps + 1
        return self._observe(), reward, terminated, truncated, self._info(variables)

    def clone_state(self) -> Snapshot:
        """A snapshot of the game as it stands."""
        if self._steps < 0:
            raise ResetNeeded("call reset() before clone_state()")
        session, generator = self._open_sessions()[0].clone(), self.np_random.bit_generator.state
        return self._pack([Moment(session, self._stacker.read(0), generator, self._steps, not self._playing)])

    def restore_state(self, state: Snapshot) -> np.ndarray:
        """Go back to a snapshot, and return its observation. The same actions then give the same steps."""
        moment = self._unpack(state)[0][0]
        self._sessions[0].restore(moment.session)
        self._stacker.write(0, moment.observation)
        self._np_random = moment.generator_in(self.np_random)
        self._playing, self._steps = not moment.ended, moment.steps
        return self._observe()

    def _observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._stacker.read(0)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        screen = self._open_sessions()[0].screen()
        return self._window.show(screen) if self.render_mode == "human" else screen

    def close(self) -> None:
        self.close_extras()
