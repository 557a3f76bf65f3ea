"""A task being played on an emulator: seeded starts, skipped frames, grey pictures and recordings."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import console_info, console_of, stable_retro
from gym_arcade.retro.integration.loading import LoadedGame
from gym_arcade.retro.integration.validation import address_faults, refuse
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.evaluator import ScenarioEvaluator
from gym_arcade.retro.process.frames import Frame, write_grey

Buttons = tuple[str, ...]
Step = tuple[Frame, float, bool, bool, dict[str, Any]]
RANDOM_STATE = "random_state"


@dataclass(frozen=True)
class SessionConfig:
    frame_skip: int
    max_frames: int
    screen_size: tuple[int, int] | None = None
    actions: tuple[Buttons, ...] | None = None
    """None takes the scenario's, numbered as stable-retro's `Actions.DISCRETE` numbers them."""
    noop_max: int = 0
    record: Path | None = None


class Description(NamedTuple):
    screen_size: tuple[int, int]
    actions: tuple[Buttons, ...]
    frame_rate: float


class Session:
    def __init__(self, task: LoadedGame, settings: SessionConfig) -> None:
        self._task, self._settings = task, settings
        self._movie: Any = None
        self._shared: Frame | None = None
        self._episodes = itertools.count()
        self._emulator = Emulator(task.rom)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        task, settings, emulator = self._task, self._settings, self._emulator
        if not task.is_stock:
            refuse(address_faults(task.data, emulator.regions()))
        self._save_ram = emulator.save_ram()
        if task.state:
            emulator.load_state(task.state, f"{task.state_name}.state")
        self._state = task.state or emulator.state()
        self._begin(self._state)
        self._actions = settings.actions or self._scenario_actions()
        self._masks = [emulator.mask(buttons) for buttons in self._actions]
        self._crop, self._turns = self._evaluator.crop(), emulator.core.get_rotation()
        height, width, _ = self.screen().shape
        if not height * width:
            raise InvalidInput("scenario.json: crop: leaves nothing of the screen; give left, top, width and height")
        self._size = settings.screen_size or (height, width)
        emulator.press()
        if self._evaluator.evaluate()[1]:
            raise InvalidInput(
                f"scenario.json: done: is true as soon as {task.state_name} starts; change it, or capture a later state"
            )

    def _scenario_actions(self) -> tuple[Buttons, ...]:
        names = console_info(console_of(self._task.rom))["buttons"]
        choices = itertools.product(*reversed(self._evaluator.action_groups()))
        return tuple(
            tuple(name for bit, name in enumerate(names) if any(mask >> bit & 1 for mask in masks)) for masks in choices
        )

    def describe(self) -> Description:
        return Description(self._size, self._actions, self._emulator.frame_rate())

    def reset(self, seed: int) -> tuple[Frame, dict[str, Any]]:
        """Start an episode. `seed` has 32 bits."""
        self._end_recording()
        state = self._seeded_state(seed)
        self._begin(state)
        if self._settings.record:
            self._start_recording(self._settings.record, state)
        self._frames_left = self._settings.max_frames
        return self._observe(), self._evaluator.variables()

    def _seeded_state(self, seed: int) -> bytes:
        """The seed goes into a state of its own, so that a recording needs nothing else."""
        emulator, variable = self._emulator, self._task.data["info"].get(RANDOM_STATE)
        if not (variable or self._settings.noop_max):
            return self._state
        emulator.restore(self._state)
        if variable:
            emulator.data.memory.assign(variable["address"], variable["type"], seed)
        emulator.press(frames=seed % (self._settings.noop_max + 1))
        return emulator.state()

    def _begin(self, state: bytes) -> None:
        """As stable-retro resets: the state, then one idle frame, which draws the screen."""
        self._emulator.restore(state)
        self._emulator.write_save_ram(self._save_ram)
        self._emulator.press()
        self._evaluator = ScenarioEvaluator(self._task, self._emulator)

    def step(self, action: int) -> Step:
        mask, reward, terminated = self._masks[action], 0.0, False
        self._emulator.core.set_button_mask(mask, 0)
        for _ in range(min(self._settings.frame_skip, self._frames_left)):
            if self._movie:
                self._record_frame(mask)
            self._emulator.core.step()
            self._frames_left -= 1
            paid, terminated = self._evaluator.evaluate()
            reward += paid
            if terminated:
                break
        truncated = not (terminated or self._frames_left)
        if terminated or truncated:
            self._end_recording()
        return self._observe(), reward, terminated, truncated, self._evaluator.variables()

    def screen(self) -> Frame:
        """In colour, at the console's size."""
        left, top, width, height = self._crop
        screen = self._emulator.unturned_screen()[top:, left:][: height or None, : width or None]
        return np.rot90(screen, self._turns) if self._turns else screen

    def share_frames(self, file: str, row: int) -> None:
        """From now on, write each frame into a row of this memory-mapped array, and return None in its place."""
        self._shared = np.asarray(np.memmap(file, np.uint8, "r+")).reshape(-1, *self._size)[row]

    def _observe(self) -> Any:
        frame = np.empty(self._size, np.uint8) if self._shared is None else self._shared
        write_grey(self.screen(), frame)
        return frame if self._shared is None else None

    def _start_recording(self, folder: Path, state: bytes) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for episode in self._episodes:
            path = folder / f"{self._task.game}-{self._task.state_name}-{episode:06}.bk2"
            # Claiming the name keeps earlier runs' files, and those of other emulators that share the folder.
            try:
                path.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
        self._movie = stable_retro.Movie(str(path), True, 1)
        self._movie.configure(self._task.game, self._emulator.core)
        self._movie.set_state(state)
        self._movie.step()

    def _record_frame(self, mask: NDArray[np.uint8]) -> None:
        for button, pressed in enumerate(mask.tolist()):
            self._movie.set_key(button, pressed, 0)
        self._movie.step()

    def _end_recording(self) -> None:
        if self._movie:
            self._movie.close()
            self._movie = None

    def close(self) -> None:
        self._end_recording()
        # The evaluator reads the emulator's memory directly, so it must not outlive it.
        vars(self).pop("_evaluator", None)
        self._emulator.close()
