"""The window of `play` and `watch`."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from gym_arcade.engine.window import Window
from gym_arcade.errors import ArcadeError
from gym_arcade.ui.messages import FRAMES_PER_SECOND, Banner, Content, Heading, Hint, Key, Update
from gym_arcade.ui.processes import PIPE_CLOSED, try_send
from gym_arcade.ui.screen.canvas import Box, Canvas, pygame
from gym_arcade.ui.screen.cards import GAP, RADIUS, draw_column
from gym_arcade.ui.screen.keycaps import draw_hints
from gym_arcade.ui.theme import BACKGROUND, CARD, FAINT, MUTED, YELLOW

HEIGHT, MARGIN, HEADER, FOOTER = 720, 20, 68, 56
UPRIGHT_PICTURE = 335  # the width at which Flappy Bird fills the body's height
GAUGE = 90
SCREEN_SHARE = 0.85
LISTENING_SECONDS = 0.004


class GameWindow:
    """The picture, with cards beside it. A part of the page is drawn again only when what it shows has changed."""

    def __init__(self, mode: Connection, heading: Heading) -> None:
        self._mode, (self._title, self._subtitle, self._upright) = mode, heading
        self._page = Box(0, 0, self._page_width(), HEIGHT)
        self._body = self._page.inset(MARGIN, HEADER, MARGIN, FOOTER)
        self._content: Content | None = None
        self._contents = 0
        self._update = Update(None, [], False, 1, 0, 0)
        self._open, self._muted = True, False
        self._speaker = Window(self._title, FRAMES_PER_SECOND)
        self._frame_times: deque[float] = deque(maxlen=FRAMES_PER_SECOND + 1)
        self._drawn: dict[Box, Any] = {}
        self._changed: list[Any] = []

    def run(self) -> None:
        """Until Escape or the close button."""
        screen = Box(0, 0, *(SCREEN_SHARE * side for side in pygame.display.get_desktop_sizes()[0]))
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")  # a button answers the first click
        if pygame.display.get_driver() == "x11":  # through OpenGL, every update would copy the whole window
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.display.set_caption(f"{self._title} - gym_arcade")
        pygame.display.set_mode([round(side) for side in screen.fitting(*self._page[2:])[2:]], pygame.RESIZABLE)
        try:
            while self._open:
                self._draw_frame()
                self._wait_for_frame()
        finally:
            pygame.quit()

    def _page_width(self) -> int:
        return 800 if self._upright else 1240

    def _wait_for_frame(self) -> None:
        """Wait for the mode's next frame. While it loads or stalls, the window draws at its own rate."""
        due = self._frame_times[-1] + (1.5 if self._content else 1) / FRAMES_PER_SECOND
        while True:
            for event in pygame.event.get():
                self._handle(event)
            left = due - time.perf_counter()
            if self._receive(min(max(left, 0), LISTENING_SECONDS)) or left <= LISTENING_SECONDS:
                return

    def _receive(self, timeout: float) -> bool:
        """Take all that the mode has sent, and tell whether there was any."""
        heard = False
        try:
            while self._mode.poll(0 if heard else timeout):
                message, heard = self._mode.recv(), True
                if isinstance(message, ArcadeError):
                    raise message
                self._take(message)
        except PIPE_CLOSED:
            raise ArcadeError("the game stopped unexpectedly; the cause may be printed above") from None
        return heard

    def _take(self, update: Update) -> None:
        self._update, content = update, update.content
        if content is not None:
            self._content, self._contents = content, self._contents + 1
            if content.sound is not None and not self._muted:
                self._speaker.play(content.sound)

    def _handle(self, event: Any) -> None:
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            self._open = False
        elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
            self._drawn.clear()
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_m:
            self._muted = not self._muted
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and self._content:
            try_send(self._mode, Key(pygame.key.name(event.key), event.type == pygame.KEYDOWN))

    def _draw_frame(self) -> None:
        self._frame_times.append(time.perf_counter())
        self._canvas = Canvas(pygame.display.get_surface(), self._page)
        self._changed = [] if self._drawn else [self._canvas.surface.fill(BACKGROUND)]
        self._draw_part(Box(0, 0, self._page.width, HEADER), self._draw_header, self._gauges())
        self._draw_parts()
        pygame.display.update(self._changed)

    def _draw_part(self, box: Box, draw: Callable[..., None], *content: Any) -> None:
        if self._drawn.get(box) != content:
            self._drawn[box] = content
            self._canvas.surface.set_clip(self._canvas.rect(box))
            self._canvas.clear(box)
            draw(box, *content)
            self._changed.append(self._canvas.surface.get_clip())
            self._canvas.surface.set_clip(None)

    def _draw_parts(self) -> None:
        width = UPRIGHT_PICTURE if self._upright else 840
        picture, cards = self._body.columns([width, self._body.width - width - GAP], GAP)
        self._draw_content(picture, cards, draw_column)
        self._draw_part(Box(0, self._body.bottom, self._page.width, FOOTER), self._draw_footer, self._update.hints)

    def _draw_content(self, picture: Box, cards: Box, arrange: Callable[..., None]) -> None:
        if (content := self._content) is None:
            self._draw_part(picture, self._draw_loading, time.perf_counter())
            self._draw_part(cards, lambda box: self._canvas.fill(box, CARD, RADIUS))
        else:
            banner = Banner("Paused", "P goes on") if self._update.paused else content.banner
            self._draw_part(picture, lambda box, *_: self._draw_picture(box, content, banner), self._contents, banner)
            self._draw_part(cards, lambda box, _: arrange(self._canvas, content.cards, box), self._contents)

    def _gauges(self) -> list[tuple[str, str]]:
        """They hold still for half a second, to be legible."""
        times, (*_, speed, ticks, delay) = self._frame_times, self._update
        if len(times) < 3 or int(2 * times[-1]) != int(2 * times[-2]):
            self._frames_per_second = (len(times) - 1) / max(times[-1] - times[0], 1e-3)
        return [
            ("speed", "max" if speed == math.inf else f"{speed:g}x"),
            ("ticks/s", f"{ticks:,.0f}"),
            ("frames/s", f"{self._frames_per_second:.0f}"),
            ("added delay", f"{delay * 1000:.{1 if delay < 0.01 else 0}f} ms"),
        ]

    def _draw_header(self, box: Box, gauges: list[tuple[str, str]]) -> None:
        canvas, left = self._canvas, box.right - MARGIN - GAUGE * len(gauges)
        canvas.text(self._title, MARGIN, 26, 22)
        canvas.text(self._subtitle, MARGIN, 49, 13, FAINT)
        canvas.clear(box.inset(left, 0, 0, 0))
        for place, (label, text) in enumerate(gauges, 1):
            canvas.text(text, left + GAUGE * place, 28, 17, anchor="midright")
            canvas.text(label, left + GAUGE * place, 49, 12, FAINT, "midright")

    def _draw_footer(self, box: Box, hints: list[Hint]) -> None:
        draw_hints(self._canvas, [*hints, Hint(("escape",), "quit")], MARGIN, box.centre[1])

    def _draw_loading(self, box: Box, now: float) -> None:
        x, y = box.centre
        self._canvas.fill(box, CARD, RADIUS)
        for dot in (-1, 0, 1):
            hop = max(0.0, math.sin(6 * now - dot))
            self._canvas.dot(x + 22 * dot, y - 24 - 12 * hop, 6, YELLOW if hop else MUTED)
        self._canvas.text("Loading", x, y + 10, 18, anchor="center")
        self._canvas.text("The first start also compiles the game", x, y + 36, 13, FAINT, "center")

    def _draw_picture(self, box: Box, content: Content, banner: Banner | None) -> None:
        canvas, (x, y) = self._canvas, box.centre
        canvas.fill(box, CARD, RADIUS)
        if content.picture is not None:
            canvas.picture(content.picture, box)
        if banner:
            y = box.bottom - 62 if self._upright else y  # over the ground, where no bird flies
            width = max(canvas.text_width(banner.headline, 22), canvas.text_width(banner.detail, 14)) + 44
            canvas.fill(Box(x - width / 2, y - 38, width, 76), BACKGROUND, RADIUS)
            canvas.text(banner.headline, x, y - (11 if banner.detail else 0), 22, anchor="center")
            canvas.text(banner.detail, x, y + 17, 14, FAINT, "center")
