"""A bare window for `render_mode="human"`. It opens at the first frame, and pygame is not imported before that."""

import io
import os
import time
import warnings
import wave
from types import ModuleType
from typing import Any

import numpy as np

from gym_arcade.errors import needs_extra
from gym_arcade.traits import Traits

SAMPLE_RATE = 22050


def load_pygame() -> ModuleType:
    """pygame or pygame-ce, with its display started."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # Otherwise SDL turns Ctrl-C and SIGTERM into events that nobody may be reading.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    with needs_extra("play"):
        import pygame
    pygame.display.init()
    return pygame


def has_display() -> bool:
    """False when SDL found no screen and fell back, unasked, on a driver that shows nothing."""
    pygame = load_pygame()
    return "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in ("offscreen", "dummy")


class Playable:
    """For an environment with `traits`, which `gymnasium.utils.play` can then play."""

    traits: Traits

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """The action for each combination of pygame's key codes."""
        code = load_pygame().key.key_code
        return {tuple(sorted(map(code, held))): action for action, held in enumerate(self.traits.keys) if held}


class Window:
    """Shows frames at a steady rate. Each window stands alone: closing one leaves the others open."""

    def __init__(self, title: str, fps: float) -> None:
        self._title, self._fps = title, fps
        self._window: Any = None
        self._renderer: Any = None
        self._due = 0.0
        self._dismissed = self._silent = False

    def show(self, frame: np.ndarray) -> None:
        """Show a (height, width, 3) frame once its time has come. After the user closes the window, do nothing."""
        if self._dismissed:
            return
        pygame = load_pygame()
        from pygame._sdl2 import video  # plain pygame's public calls give a process only one window

        size = frame.shape[1::-1]
        if self._window is None:
            if not has_display():
                warnings.warn('there is no display to show a window on; use render_mode="rgb_array"', stacklevel=2)
            zoom = max(1, pygame.display.get_desktop_sizes()[0][1] * 2 // 3 // size[1])
            self._window = video.Window(self._title, size=(size[0] * zoom, size[1] * zoom), resizable=True)
            self._renderer = video.Renderer(self._window)
            self._renderer.logical_size = size
            pygame.register_quit(self.close)  # closing Gymnasium's own games quits pygame; our next frame opens anew
        time.sleep(max(0.0, self._due - time.perf_counter()))
        self._due = max(self._due + 1 / self._fps, time.perf_counter())
        picture = pygame.image.frombuffer(np.ascontiguousarray(frame), size, "RGB")
        self._renderer.clear()
        video.Texture.from_surface(self._renderer, picture).draw()
        self._renderer.present()
        self._watch_close_button(pygame)

    def play(self, samples: np.ndarray) -> None:
        """Start a sound: mono int16 at `SAMPLE_RATE`."""
        if self._silent or self._dismissed:
            return
        pygame = load_pygame()
        try:
            pygame.mixer.init()
            pygame.mixer.Sound(file=_as_wav(samples)).play()
        except pygame.error as error:
            self._silent = True
            warnings.warn(f"playing without sound: {error}", stacklevel=2)

    def close(self) -> None:
        window, self._window, self._renderer = self._window, None, None
        if window is not None:
            window.destroy()

    def _watch_close_button(self, pygame: ModuleType) -> None:
        # Keys stay in the queue, for programs that read them with pygame themselves.
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window is self._window:
                self._dismissed = True
                self.close()
            elif event.window is not None:
                pygame.event.post(event)

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._title, self._fps)


def _as_wav(samples: np.ndarray) -> io.BytesIO:
    """pygame converts a file to the mixer's format, which the user's program may have chosen, but not bare samples."""
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, samples.itemsize, SAMPLE_RATE, len(samples), "NONE", ""))
        sound.writeframes(samples.tobytes())
    return io.BytesIO(file.getvalue())
