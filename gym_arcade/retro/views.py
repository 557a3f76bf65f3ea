"""Gymnasium's two views of a session: one environment, or a batch with a process for each emulator."""

import tempfile
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle, seeding
from gymnasium.vector import AutoresetMode

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv, Infos, Step
from gym_arcade.engine.window import Window
from gym_arcade.retro.frames import Frame
from gym_arcade.retro.hosting import Worker, host
from gym_arcade.retro.recipes import Info, Recipe
from gym_arcade.retro.session import Description, Session

MAX_EMULATORS = 256


class _View:
    """What both views tell about their game."""

    write_recipe: ClassVar[Callable[..., Recipe]]
    metadata: dict[str, Any] = {"render_modes": checks.RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def _describe(self, recipe: Recipe, description: Description) -> Box:
        self.frame_stack, self.frame_skip = recipe.frame_stack, recipe.settings.frame_skip
        self.action_buttons = description.actions
        self.action_names = recipe.action_names or tuple("+".join(held) or "nothing" for held in description.actions)
        self.metadata = self.metadata | {"render_fps": description.frame_rate / self.frame_skip}
        self._report = recipe.report
        self._window = Window(recipe.task.game, self.metadata["render_fps"])
        return Box(0, 255, (self.frame_stack, *description.screen_size), np.uint8)


def _game_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**32))


class EmulatorEnv(_View, gymnasium.Env[Any, Any], EzPickle):
    """Runs in this process if its one emulator is free, and otherwise in a worker. A copy starts afresh."""

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        EzPickle.__init__(self, render_mode=render_mode, **keywords)
        self.render_mode = checks.render_mode(render_mode)
        recipe = type(self).write_recipe(**keywords)
        self._session: Session | None = host(Session, recipe.task, recipe.settings)
        self.observation_space = self._describe(recipe, self._session.describe())
        self.action_space = Discrete(len(self.action_names))
        self._playing = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, Info]:
        super().reset(seed=None if seed is None else checks.seed(seed))
        frame, variables = self._open_session().reset(_game_seed(self.np_random))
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


class EmulatorVectorEnv(_View, AutoresetVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self._workers: list[Worker] = []
        self.render_mode = checks.render_mode(render_mode)
        self._max_steps = np.inf if max_episode_steps is None else checks.whole("max_episode_steps", max_episode_steps)
        recipe = type(self).write_recipe(**keywords)
        try:
            for _ in range(checks.whole("num_envs", num_envs, 1, MAX_EMULATORS)):
                self._workers.append(Worker())
            self._ask_all(Session, recipe.task, recipe.settings)
            space = self._describe(recipe, self._workers[0].describe())
            super().__init__(num_envs, space, len(self.action_names), autoreset_mode)
            self._frames = self._share_frames(space.shape[1:])
        except BaseException:
            self._stop_workers()
            raise
        self._generators = [seeding.np_random()[0] for _ in self._workers]
        self._stacks = self._new_observations()
        self._infos: list[Info] = [{} for _ in self._workers]
        self._steps = np.zeros(num_envs, int)

    def _share_frames(self, size: tuple[int, ...]) -> Frame:
        """Memory that the workers draw into. Sending frames down the pipes would keep each waiting on the others."""
        with tempfile.NamedTemporaryFile() as file:
            frames = np.memmap(file, np.uint8, "w+", shape=(self.num_envs, *size))
            for row, worker in enumerate(self._workers):
                worker.share_frames(file.name, row)
        return np.asarray(frames)

    def _step_games(self, actions: np.ndarray, restart: np.ndarray) -> Step:
        workers, restarting = self._open_workers(), restart.tolist()
        for index, action in enumerate(actions.tolist()):
            if restarting[index]:
                self._send_reset(index)
            else:
                workers[index].send("step", action)
        # This much needs no reply, so it is done while the workers run.
        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        self._stacks[:, :-1] = self._stacks[:, 1:]
        self._steps += 1
        for index, worker in enumerate(workers):
            if restarting[index]:
                self._receive_reset(index)
            else:
                _, rewards[index], terminated[index], truncated[index], variables = worker.receive()
                self._stacks[index, -1], self._infos[index] = self._frames[index], self._report(variables)
        truncated |= self._steps >= self._max_steps
        if self.render_mode == "human":
            self.render()
        return self._stacks.copy(), rewards, terminated, truncated, self._batch_infos()

    def _restart_games(self, mask: np.ndarray, seeds: Sequence[int | None] | None, observations: np.ndarray) -> Infos:
        chosen = np.flatnonzero(mask).tolist()
        for index in chosen:
            if seeds is not None and seeds[index] is not None:
                self._generators[index] = seeding.np_random(seeds[index])[0]
            self._send_reset(index)
        for index in chosen:
            self._receive_reset(index)
            observations[index] = self._stacks[index]
        return self._batch_infos()

    def _observe_games(self, observations: np.ndarray) -> None:
        observations[:] = self._stacks

    def _send_reset(self, index: int) -> None:
        self._open_workers()[index].send("reset", _game_seed(self._generators[index]))

    def _receive_reset(self, index: int) -> None:
        _, variables = self._workers[index].receive()
        self._stacks[index], self._infos[index] = self._frames[index], self._report(variables)
        self._steps[index] = 0

    def _batch_infos(self) -> Infos:
        # A script may set a variable in one game before the others.
        keys = {key: None for info in self._infos for key in info}
        return {key: np.array([info.get(key, 0) for info in self._infos]) for key in keys}

    def render(self) -> Any:
        """Every game's screen, or in a window, the first game's."""
        if self.render_mode == "human":
            return self._window.show(self._open_workers()[0].screen())
        return self.render_mode and tuple(self._ask_all("screen"))

    def _ask_all(self, method: Any, *args: Any) -> list[Any]:
        for worker in self._open_workers():
            worker.send(method, *args)
        return [worker.receive() for worker in self._workers]

    def _open_workers(self) -> list[Worker]:
        if not self._workers:
            raise ClosedEnvironmentError("these environments are closed; make new ones")
        return self._workers

    def _stop_workers(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def close_extras(self, **kwargs: Any) -> None:
        if self._workers:
            self._stop_workers()
            self._window.close()
