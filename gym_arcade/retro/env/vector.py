"""`RetroGame-v0` as a vector environment, with a worker process for each emulator."""

import tempfile
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv, Infos, Step
from gym_arcade.engine.snapshots import EVERY_GAME, Snapshot, checked_indices
from gym_arcade.retro.env.base import EmulatorBase, Moment
from gym_arcade.retro.process.emulator import closed_on_error
from gym_arcade.retro.process.session import EnvConfig, Info, Session, SessionState
from gym_arcade.retro.process.workers import EmulatorWorker

MAX_EMULATORS = 256


class RetroGameVectorEnv(EmulatorBase, AutoresetVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self._sessions = []
        self.render_mode = checks.render_mode(render_mode)
        self._max_steps = checks.max_episode_steps(max_episode_steps)
        num_envs = checks.whole("num_envs", num_envs, 1, MAX_EMULATORS)
        config = self.configure(**keywords)
        with closed_on_error(self):
            # One goes first, so that a fault or a size past the limit is found before the others start.
            self._start_workers(1, config)
            self._set_up(config, num_envs)
            super().__init__(num_envs, self._stacker.space, len(self.action_names), autoreset_mode)
            self._start_workers(num_envs - 1, config)
            # The workers draw into shared memory. Sending frames down the pipes would keep each waiting on the others.
            with tempfile.NamedTemporaryFile() as file:
                shape = (num_envs, *self._stacker.space.shape[1:])
                self._frames = np.asarray(np.memmap(file, np.uint8, "w+", shape=shape))
                for row, worker in enumerate(self._sessions):
                    worker.share_frames(file.name, row)
        self._generators = [seeding.np_random()[0] for _ in self._sessions]
        self._infos: list[Info] = [{} for _ in self._sessions]
        self._steps = np.zeros(num_envs, int)

    def _start_workers(self, count: int, config: EnvConfig) -> None:
        running = len(self._sessions)
        for _ in range(count):
            self._sessions.append(EmulatorWorker(Session, config, untrusted=config.game.untrusted))
        for worker in self._sessions[running:]:
            worker.receive()

    def _step_games(self, actions: np.ndarray, restart: np.ndarray) -> Step:
        workers, restarting = self._open_sessions(), restart.tolist()
        for index, action in enumerate(actions.tolist()):
            if restarting[index]:
                self._send_reset(index)
            else:
                workers[index].send("step", action)
        # This much needs no reply, so it is done while the workers run.
        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        self._stacker.advance()
        observations = self._stacker.read()
        self._steps += 1
        for index, worker in enumerate(workers):
            if restarting[index]:
                self._receive_reset(index, observations)
            else:
                _, rewards[index], terminated[index], truncated[index], variables = worker.receive()
                observations[index, -1] = frame = self._frames[index]
                self._stacker.replace_newest(index, frame)
                self._infos[index] = self._info(variables)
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
        observations[:] = self._stacker.read()

    def clone_state(self, indices: Any = None) -> Snapshot:
        """A snapshot of these games, or of all."""
        self._require_start()
        workers = self._open_sessions()
        rows = checked_indices(EVERY_GAME if indices is None else indices, self.num_envs).tolist()
        for index in {*rows}:
            workers[index].send("clone")
        moments = {index: self._moment(index, workers[index].receive()) for index in {*rows}}
        return self._pack([moments[index] for index in rows])

    def _moment(self, index: int, session: SessionState) -> Moment:
        generator = self._generators[index].bit_generator.state
        return Moment(session, self._stacker.read(index), generator, int(self._steps[index]), bool(self._ended[index]))

    def restore_state(self, state: Snapshot, indices: Any = None) -> np.ndarray:
        """Put these games, or all, back to a snapshot of as many or of one. Returns every game's observation."""
        if indices is not None:
            self._require_start()
        moments, rows = self._unpack(state, indices)
        chosen = dict(zip(np.arange(self.num_envs)[rows].tolist(), cycle(moments)))
        for index, moment in chosen.items():
            self._sessions[index].send("restore", moment.session)
        for index, moment in chosen.items():
            self._sessions[index].receive()
            self._stacker.write(index, moment.observation)
            self._generators[index] = moment.generator_in(self._generators[index])
            self._steps[index], self._ended[index] = moment.steps, moment.ended
        self._started = True
        return self._stacker.read()

    def _send_reset(self, index: int) -> None:
        self._open_sessions()[index].send("reset", int(self._generators[index].integers(2**32)))

    def _receive_reset(self, index: int, observations: np.ndarray) -> None:
        _, variables = self._sessions[index].receive()
        observations[index] = frame = self._frames[index]
        self._stacker.fill(index, frame)
        self._infos[index], self._steps[index] = self._info(variables), 0

    def _batch_infos(self) -> Infos:
        # A script may set a variable in one copy of the game before the others.
        keys = {key: None for info in self._infos for key in info}
        return {key: np.array([info.get(key, 0) for info in self._infos]) for key in keys}

    def _render_game(self, index: int) -> Any:
        return self._open_sessions()[index].screen() if self.render_mode == "rgb_array" else None

    def render(self) -> Any:
        """Every emulator's screen, or in a window, the first one's."""
        if self.render_mode == "human":
            return self._window.show(self._open_sessions()[0].screen())
        return None if self.render_mode is None else tuple(worker.screen() for worker in self._open_sessions())
