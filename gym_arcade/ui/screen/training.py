"""The window of `train --watch`: the game window, with the learning curve and three buttons."""

import sys
import time
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from gym_arcade.errors import ArcadeError
from gym_arcade.runs.report.numbers import duration
from gym_arcade.traits import Colour
from gym_arcade.ui.messages import Banner, Content, Heading, Order, RunStatus
from gym_arcade.ui.processes import PIPE_CLOSED, try_send
from gym_arcade.ui.screen.canvas import Box, pygame
from gym_arcade.ui.screen.cards import GAP, draw_row
from gym_arcade.ui.screen.chart import Series, draw_chart
from gym_arcade.ui.screen.window import FOOTER, UPRIGHT_PICTURE, GameWindow
from gym_arcade.ui.theme import BACKGROUND, BLUE, CARD, FAINT, GREEN, MUTED, RED, TRACK, YELLOW

BUTTON_WIDTH = 124


class Button(NamedTuple):
    label: str
    colour: Colour
    order: Order
    enabled: bool


class TrainingWindow(GameWindow):
    def __init__(self, mode: Connection, run: Connection, heading: Heading) -> None:
        super().__init__(mode, heading)
        self._run, self._order = run, Order.WAIT
        self._status: RunStatus | None = None
        self._training_scores: Series = []
        self._evaluation_scores: Series = []
        self._failed = False
        width = 3 * BUTTON_WIDTH + 2 * GAP
        self._button_row = Box(self._body.right - width, self._body.bottom + 11, width, FOOTER - 22)

    def _page_width(self) -> int:
        return 1240

    def _receive(self, timeout: float) -> bool:
        try:
            while self._run.poll():
                self._status = status = self._run.recv()
                self._training_scores += status.training_scores
                self._evaluation_scores += status.evaluation_scores
        except PIPE_CLOSED:
            self._open = False
        if self._failed:
            time.sleep(timeout)
            return False
        try:
            return super()._receive(timeout)
        except ArcadeError as error:  # a game that cannot be shown can still be trained on
            print(f"warning: cannot show the game: {error}", flush=True, file=sys.stderr)
            self._content, self._failed = Content(None, [], Banner("No picture", "The terminal says why")), True
            return True

    def _buttons(self) -> list[Button]:
        order, finished = self._order, bool(self._status and self._status.finished)
        running = order in (Order.TRAIN, Order.ACCELERATE) and not finished
        pace = ("Slow down", Order.TRAIN) if order is Order.ACCELERATE else ("Accelerate", Order.ACCELERATE)
        return [
            Button("Start", GREEN, Order.TRAIN, order is Order.WAIT),
            Button(pace[0], YELLOW, pace[1], running),
            Button("Close" if finished else "Stop", RED, Order.STOP, running or finished),
        ]

    def _button_under(self, position: tuple[int, int]) -> int | None:
        boxes = self._button_row.columns([1, 1, 1], GAP)
        return next((index for index, box in enumerate(boxes) if self._canvas.rect(box).collidepoint(position)), None)

    def _handle(self, event: Any) -> None:
        clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        if not clicked or (index := self._button_under(event.pos)) is None:
            super()._handle(event)
        elif (button := self._buttons()[index]).enabled:
            self._order = button.order
            try_send(self._run, button.order)
            try_send(self._mode, button.order)

    def _draw_parts(self) -> None:
        body, status = self._body, self._status
        if self._upright:
            picture, rest = body.columns([UPRIGHT_PICTURE, body.width - UPRIGHT_PICTURE - GAP], GAP)
            progress, cards = rest.rows([3, 2], GAP)
        else:
            top, cards = body.rows([3, 2], GAP)
            picture, progress = top.columns([1, 1], GAP)
        self._draw_content(picture, cards, draw_row)
        self._draw_part(progress, self._draw_progress, status, self._order)
        footer = Box(0, body.bottom, self._button_row.x, FOOTER)
        self._draw_part(footer, self._draw_footer, self._update.hints)
        hovered = self._button_under(pygame.mouse.get_pos())
        self._draw_part(self._button_row, self._draw_buttons, self._buttons(), hovered)

    def _draw_progress(self, box: Box, status: RunStatus | None, order: Order) -> None:
        canvas, shown = self._canvas, status or RunStatus(0, 0, 0, 0, [], [], None, False)
        chart, strip = box.rows([box.height - 44 - GAP, 44], GAP)
        draw_chart(canvas, chart, self._training_scores, self._evaluation_scores, shown.steps, shown.solved_score)
        states = {Order.WAIT: "Ready", Order.TRAIN: "Training slowly", Order.ACCELERATE: "Training at full speed"}
        state = states.get(order, "Saving") if status or order in (Order.WAIT, Order.STOP) else "Starting"
        canvas.fill(strip, CARD, 10)
        canvas.text("Finished and saved" if shown.finished else state, strip.x + 16, strip.y + 17, 14)
        counts = f"{shown.steps:,} steps  ·  {shown.episodes:,} episodes  ·  {duration(shown.seconds)}"
        canvas.text(counts, strip.right - 16, strip.y + 17, 13, FAINT, "midright")
        track = strip.inset(16, 32, 16, 8)
        canvas.fill(track, TRACK, 2)
        share = 1 if shown.finished else min(shown.share_done, 1)
        canvas.fill(track._replace(width=share * track.width), GREEN if shown.finished else BLUE, 2)

    def _draw_buttons(self, row: Box, buttons: list[Button], hovered: int | None) -> None:
        for index, (button, box) in enumerate(zip(buttons, row.columns([1, 1, 1], GAP), strict=True)):
            face = tuple(pygame.Color(button.colour).lerp("white", 0.25 * (index == hovered)))[:3]
            self._canvas.fill(box, face if button.enabled else CARD, 8)
            self._canvas.text(button.label, *box.centre, 16, BACKGROUND if button.enabled else MUTED, "center")
