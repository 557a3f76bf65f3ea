"""Gymnasium's view of a batch of sessions, with a process for each emulator."""

import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv, Infos, Step
from gym_arcade.retro.env.base import Info, Recipe
from gym_arcade.retro.env.single import EmulatorBase, game_seed
from gym_arcade.retro.process.frames import Frame
from gym_arcade.retro.process.session import Session
from gym_arcade.retro.process.workers import EmulatorWorker

MAX_EMULATORS = 256


class EmulatorVectorEnv(EmulatorBase, AutoresetVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self._workers: list[EmulatorWorker] = []
        self.render_mode = checks.render_mode(render_mode)
        self._max_steps = checks.max_episode_steps(max_episode_steps)
        num_envs = checks.whole("num_envs", num_envs, 1, MAX_EMULATORS)
        recipe = type(self).write_recipe(**keywords)
        try:
            # One goes first, so that a fault or a size past the limit is found before the others start.
            self._start_workers(1, recipe)
            space = self._describe(recipe, self._workers[0].describe())
            super().__init__(num_envs, space, len(self.action_names), autoreset_mode)
            self._start_workers(num_envs - 1, recipe)
            self._frames = self._share_frames(space.shape[1:])
        except BaseException:
            self._stop_workers()
            raise
        self._generators = [seeding.np_random()[0] for _ in self._workers]
        # A ring of each game's frames, so that a step copies each of them once. `_order` has its slots, oldest first.
        self._history, self._order = self._new_observations(), list(range(self.frame_stack))
        self._infos: list[Info] = [{} for _ in self._workers]
        self._steps = np.zeros(num_envs, int)

    def _start_workers(self, count: int, recipe: Recipe) -> None:
        running = len(self._workers)
        for _ in range(count):
            self._workers.append(EmulatorWorker(recipe.task.untrusted))
            self._workers[-1].send(Session, recipe.task, recipe.settings)
        for worker in self._workers[running:]:
            worker.receive()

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
        self._order.append(newest := self._order.pop(0))
        observations = self._history.take(self._order, axis=1)
        self._steps += 1
        for index, worker in enumerate(workers):
            if restarting[index]:
                self._receive_reset(index, observations)
            else:
                _, rewards[index], terminated[index], truncated[index], variables = worker.receive()
                observations[index, -1] = self._history[index, newest] = self._frames[index]
                self._infos[index] = self._report(variables)
        truncated |= self._steps >= self._max_steps
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, self._batch_infos()

    def _restart_games(self, mask: np.ndarray, seeds: Sequence[int | None] | None, observations: np.ndarray) -> Infos:
        chosen = np.flatnonzero(mask).tolist()
        for index in chosen:
            if seeds is not None and seeds[index] is not None:
                self._generators[index] = seeding.np_random(seeds[index])[0]
            self._send_reset(index)
        for index in chosen:
            self._receive_reset(index, observations)
        return self._batch_infos()

    def _observe_games(self, observations: np.ndarray) -> None:
        observations[:] = self._history[:, self._order]

    def _send_reset(self, index: int) -> None:
        self._open_workers()[index].send("reset", game_seed(self._generators[index]))

    def _receive_reset(self, index: int, observations: np.ndarray) -> None:
        _, variables = self._workers[index].receive()
        observations[index] = self._history[index] = self._frames[index]
        self._infos[index], self._steps[index] = self._report(variables), 0

    def _batch_infos(self) -> Infos:
        # A script may set a variable in one game before the others.
        keys = {key: None for info in self._infos for key in info}
        return {key: np.array([info.get(key, 0) for info in self._infos]) for key in keys}

    def render(self) -> Any:
        """Every game's screen, or in a window, the first game's."""
        if self.render_mode == "human":
            return self._window.show(self._open_workers()[0].screen())
        if self.render_mode is None:
            return None
        for worker in self._open_workers():
            worker.send("screen")
        return tuple(worker.receive() for worker in self._workers)

    def _open_workers(self) -> list[EmulatorWorker]:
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
