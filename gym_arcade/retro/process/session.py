"""A game being played on an emulator: seeded starts, skipped frames, grey pictures and recordings."""

import itertools
import os
import zlib
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.files import absolute
from gym_arcade.retro.consoles import console_info, console_of, stable_retro
from gym_arcade.retro.integration.loading import LoadedGame
from gym_arcade.retro.integration.reading import is_file
from gym_arcade.retro.integration.validation import address_faults, refuse
from gym_arcade.retro.process.emulator import Emulator, closed_on_error
from gym_arcade.retro.process.evaluator import Progress, ScenarioEvaluator
from gym_arcade.retro.process.frames import Frame, write_grey

Buttons = tuple[str, ...]
Info = dict[str, Any]
MINUTE = 3600  # frames
RANDOM_STATE = "random_state"


@dataclass
class EnvConfig:
    """A game with its environment's keywords, each declared and checked here."""

    game: LoadedGame
    actions: tuple[Buttons, ...] | None = None
    """None takes the scenario's, numbered as stable-retro's `Actions.DISCRETE` numbers them."""
    _: KW_ONLY
    frame_skip: int = 2
    frame_stack: int = 2
    screen_size: tuple[int, int] | None = None
    max_frames: int = 30 * MINUTE
    noop_max: int = 0
    record: Path | None = None

    def __post_init__(self) -> None:
        self.frame_skip, self.frame_stack = checks.frame_skip(self.frame_skip), checks.frame_stack(self.frame_stack)
        self.screen_size = None if self.screen_size is None else checks.screen_size(self.screen_size)
        self.max_frames = checks.whole("max_frames", self.max_frames)
        self.noop_max = checks.whole("noop_max", self.noop_max, 0, MINUTE)
        if self.record is not None:
            if not (self.record and isinstance(self.record, str | os.PathLike)) or is_file(absolute(self.record)):
                raise InvalidInput(f"record must be the folder for the .bk2 files, not {self.record!r}")
            self.record = absolute(self.record)

    def origin(self) -> dict[str, Any]:
        """What environments must agree on to share snapshots. Files count by their content, wherever they lie."""
        game, keywords = self.game, {key: value for key, value in vars(self).items() if key not in ("game", "record")}
        files = {
            "ROM": game.rom.read_bytes(),
            "state": game.state or b"",
            "scenario or damage_penalty": repr((game.data, game.scenario, game.scripts)).encode(),
        }
        checksums = {f"checksum of the {name}": zlib.crc32(content) for name, content in files.items()}
        return {"game": game.name, **keywords, **checksums, "stable-retro": stable_retro.__version__}


class SessionState(NamedTuple):
    console: bytes
    save_ram: bytes
    screen: Frame
    """No console's state holds its picture."""
    progress: Progress
    frames_left: int


class Session:
    def __init__(self, config: EnvConfig) -> None:
        self._game, self._config = config.game, config
        self._movie: Any = None
        self._shared: Frame | None = None
        self._episodes = itertools.count()
        self._emulator = Emulator(config.game.rom)
        with closed_on_error(self):
            self._prepare(config.game, self._emulator)

    def _prepare(self, game: LoadedGame, emulator: Emulator) -> None:
        if not game.is_stock:
            refuse(address_faults(game.data, emulator.regions()))
        self._save_ram = emulator.save_ram()
        if game.state:
            emulator.load_state(game.state, f"{game.state_name}.state")
        self._state = game.state or emulator.state()
        self._begin(self._state)
        self._actions = self._config.actions or self._scenario_actions()
        self._masks = [emulator.mask(buttons) for buttons in self._actions]
        self._crop = emulator.data.crop_info()
        self._screen = emulator.screen(self._crop)
        height, width, _ = self._screen.shape
        if not height * width:
            raise InvalidInput("scenario.json: crop: leaves nothing of the screen; give left, top, width and height")
        self._size = self._config.screen_size or (height, width)
        emulator.press()
        if self._evaluator.evaluate()[1]:
            raise InvalidInput(f"scenario.json: done: is true as soon as {game.state_name} starts; change one of them")

    def _scenario_actions(self) -> tuple[Buttons, ...]:
        names = console_info(console_of(self._game.rom))["buttons"]
        choices = itertools.product(*reversed(self._emulator.data.valid_actions()))
        return tuple(
            tuple(name for bit, name in enumerate(names) if any(mask >> bit & 1 for mask in masks)) for masks in choices
        )

    def describe(self) -> tuple[tuple[int, int], tuple[Buttons, ...], float]:
        """What only a running emulator can tell: the size of a frame, the actions, and the frames a second."""
        return self._size, self._actions, self._emulator.frame_rate()

    def reset(self, seed: int) -> tuple[Frame, Info]:
        """Start an episode. `seed` has 32 bits."""
        self._end_recording()
        state = self._seeded_state(seed)
        self._begin(state)
        if self._config.record:
            self._start_recording(self._config.record, state)
        self._frames_left = self._config.max_frames
        return self._observe(), self._evaluator.variables()

    def _seeded_state(self, seed: int) -> bytes:
        """The seed goes into a state of its own, so that a recording needs nothing else."""
        emulator, variable = self._emulator, self._game.data["info"].get(RANDOM_STATE)
        if not (variable or self._config.noop_max):
            return self._state
        emulator.restore(self._state)
        if variable:
            emulator.data.memory.assign(variable["address"], variable["type"], seed)
        emulator.press(frames=seed % (self._config.noop_max + 1))
        return emulator.state()

    def _begin(self, state: bytes) -> None:
        """As stable-retro resets: the state, then one idle frame, which draws the screen."""
        self._emulator.restore(state)
        self._emulator.write_save_ram(self._save_ram)
        self._emulator.press()
        self._evaluator = ScenarioEvaluator(self._game, self._emulator)

    def step(self, action: int) -> tuple[Frame, float, bool, bool, Info]:
        mask, reward, terminated = self._masks[action], 0.0, False
        self._emulator.core.set_button_mask(mask, 0)
        for _ in range(min(self._config.frame_skip, self._frames_left)):
            if self._movie:
                for button, pressed in enumerate(mask.tolist()):
                    self._movie.set_key(button, pressed, 0)
                self._movie.step()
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
        return self._screen.copy()

    def clone(self) -> SessionState:
        progress, emulator = self._evaluator.progress(), self._emulator
        return SessionState(emulator.state(), emulator.save_ram(), self._screen, progress, self._frames_left)

    def restore(self, state: SessionState) -> None:
        self._evaluator.restore(state.console, state.progress)
        self._emulator.write_save_ram(state.save_ram)
        self._screen, self._frames_left = state.screen, state.frames_left

    def share_frames(self, file: str, row: int) -> None:
        """From now on, write each frame into a row of this memory-mapped array, and return None in its place."""
        self._shared = np.asarray(np.memmap(file, np.uint8, "r+")).reshape(-1, *self._size)[row]

    def _observe(self) -> Any:
        frame = np.empty(self._size, np.uint8) if self._shared is None else self._shared
        self._screen = self._emulator.screen(self._crop)
        write_grey(self._screen, frame)
        return frame if self._shared is None else None

    def _start_recording(self, folder: Path, state: bytes) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for episode in self._episodes:
            path = folder / f"{self._game.name}-{self._game.state_name}-{episode:06}.bk2"
            # Claiming the name keeps earlier runs' files, and those of other emulators that share the folder.
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        self._movie = stable_retro.Movie(str(path), True, 1)
        self._movie.configure(self._game.name, self._emulator.core)
        self._movie.set_state(state)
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
