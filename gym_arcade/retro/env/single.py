"""Gymnasium's view of one session, and what it shares with the view of a batch."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle

from gym_arcade.engine import checks
from gym_arcade.engine.window import Window
from gym_arcade.retro.consoles import console_of, usual_keys
from gym_arcade.retro.env.base import Info, Recipe
from gym_arcade.retro.process.frames import Frame
from gym_arcade.retro.process.session import Description, Session
from gym_arcade.retro.process.workers import start
from gym_arcade.traits import Traits


class EmulatorBase:
    """What both views tell about their game."""

    write_recipe: ClassVar[Callable[..., Recipe]]
    traits = Traits(costs_process=True, copies=4, cap=100_000)
    metadata: dict[str, Any] = {"render_modes": checks.RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def _describe(self, recipe: Recipe, description: Description) -> Box:
        shape = (recipe.frame_stack, *description.screen_size)
        checks.observation_bytes(math.prod(shape))
        self.frame_stack, self.frame_skip = recipe.frame_stack, recipe.settings.frame_skip
        self.action_buttons = description.actions
        self.action_names = recipe.action_names or tuple("+".join(held) or "nothing" for held in description.actions)
        self.metadata = self.metadata | {"render_fps": description.frame_rate / self.frame_skip}
        key_of = usual_keys(console_of(recipe.task.rom))
        keys = tuple(tuple(key_of.get(button, button) for button in held) for held in self.action_buttons)
        buttons = tuple((key, button) for button, key in key_of.items() if any(key in held for held in keys))
        if recipe.action_names:  # A boss fight has no idle action, but up alone does nothing.
            keys, buttons = tuple(() if held == ("up",) else held for held in keys), ()
        game = self.traits.game or recipe.task.game
        self.traits = replace(self.traits, game=game, action_names=self.action_names, keys=keys, buttons=buttons)
        self._report = recipe.report
        self._window = Window(recipe.task.game, self.metadata["render_fps"])
        return Box(0, 255, shape, np.uint8)


def game_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**32))


class EmulatorEnv(EmulatorBase, gymnasium.Env[Any, Any], EzPickle):
    """Runs in this process or in a worker, as `start` decides. A copy starts afresh."""

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        EzPickle.__init__(self, render_mode=render_mode, **keywords)
        self.render_mode = checks.render_mode(render_mode)
        recipe = type(self).write_recipe(**keywords)
        session = start(Session, recipe.task, recipe.settings, untrusted=recipe.task.untrusted)
        try:
            self.observation_space = self._describe(recipe, session.describe())
        except BaseException:
            session.close()
            raise
        self._session: Session | None = session
        self.action_space = Discrete(len(self.action_names))
        self._playing = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, Info]:
        super().reset(seed=None if seed is None else checks.seed(seed))
        frame, variables = self._open_session().reset(game_seed(self.np_random))
        self._stack = [frame] * self.frame_stack
        self._playing = True
        return self._observe(), self._report(variables)

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, Info]:
        session = self._open_session()
        if not self._playing:
            raise ResetNeeded("no episode is under way; call reset() first")
        frame, reward, terminated, truncated, variables = session.step(checks.action(action, len(self.action_names)))
        self._stack = [*self._stack[1:], frame]
        self._playing = not (terminated or truncated)
        return self._observe(), reward, terminated, truncated, self._report(variables)

    def _observe(self) -> Frame:
        if self.render_mode == "human":
            self.render()
        return np.array(self._stack)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        screen = np.ascontiguousarray(self._open_session().screen())
        return self._window.show(screen) if self.render_mode == "human" else screen

    def _open_session(self) -> Session:
        if self._session is None:
            raise ClosedEnvironmentError("this environment is closed; make a new one")
        return self._session

    def close(self) -> None:
        if self._session is not None:
            self._session.close()
        self._session = None
        self._window.close()
