"""Training beside a window. The run stays in this process, and checks for the window's orders between steps."""

import multiprocessing
import time
from functools import partial
from multiprocessing.connection import Connection, wait

from gym_arcade.agents.flappy.evolution import Evolution
from gym_arcade.agents.making import spec_of
from gym_arcade.runs import Training
from gym_arcade.runs.curve import Point
from gym_arcade.runs.folder import Progress
from gym_arcade.ui.game_window import require_display
from gym_arcade.ui.messages import Heading, Order, RunStatus
from gym_arcade.ui.modes.learning import Copy, open_learning
from gym_arcade.ui.modes.mode import Opening, run_mode
from gym_arcade.ui.processes import PIPE_CLOSED, child_process, try_send

POLL_SECONDS, STATUS_SECONDS = 0.02, 0.25
SLOWDOWN = 8


def watch_training(training: Training) -> Progress | None:
    """Train when the user clicks Start. Returns None if the window was closed before that."""
    require_display("train without --watch, and then ")
    settings, (mode, theirs) = training.settings, multiprocessing.Pipe()
    heading = Heading(f"Training {settings.name}", f"{settings.env}, seed {training.seed}", settings.traits().upright)
    opening = partial(open_learning, settings.to_json(), training.seed)
    with mode, child_process(_open_window, heading, opening, theirs, timeout=10) as window:
        return TrainingControl(training, window, mode).run()


def _open_window(run: Connection, heading: Heading, opening: Opening, copies: Connection) -> None:
    from gym_arcade.ui.screen.training import TrainingWindow  # importing it starts SDL

    with child_process(run_mode, opening, copies) as mode, run:
        TrainingWindow(mode, run, heading).run()


class TrainingControl:
    """Carries out the window's orders. Time that the run is held back does not count as training time."""

    def __init__(self, training: Training, window: Connection, mode: Connection) -> None:
        self._training, self._window, self._mode = training, window, mode
        self._pipes = [window, mode]
        self._order = Order.WAIT
        self._copy_wanted = self._finished = False
        self._points_sent = 0
        self._generation_shown = -1
        self._last_poll = self._next_status = 0.0

    def run(self) -> Progress | None:
        training = self._training
        while self._order is Order.WAIT and not training.stopping:
            self._listen(STATUS_SECONDS)
        if self._order is Order.WAIT:
            return None
        progress = training.run(self._watch)
        self._finished = progress.finished
        self._send_status()
        while not training.stopping:
            self._send_copy()
            self._listen(STATUS_SECONDS)
        return progress

    def _watch(self, training: Training) -> None:
        now, new_flock = time.perf_counter(), self._order is Order.TRAIN and self._unseen_flock()
        if now < self._last_poll + POLL_SECONDS and not new_flock:
            return
        self._listen(0)
        if now >= self._next_status or new_flock:
            self._send_status(with_present=new_flock)
        if self._order is Order.TRAIN:
            with training.paused():
                self._hold_back(now - (self._last_poll or now))
        self._send_copy()
        self._last_poll = time.perf_counter()

    def _hold_back(self, worked: float) -> None:
        """Evolution waits until the flock on screen has flown. Anything else rests for longer than it has worked."""
        if not isinstance(self._training.agent.learner, Evolution):
            until = time.perf_counter() + (SLOWDOWN - 1) * min(worked, STATUS_SECONDS)
            while self._going_slowly() and (left := until - time.perf_counter()) > 0:
                self._listen(min(left, STATUS_SECONDS))
        elif self._unseen_flock():
            while self._going_slowly() and not self._copy_wanted and self._mode in self._pipes:
                self._listen(STATUS_SECONDS)

    def _going_slowly(self) -> bool:
        return self._order is Order.TRAIN and not self._training.stopping

    def _unseen_flock(self) -> bool:
        return getattr(self._training.agent.learner, "generation", -1) > self._generation_shown

    def _listen(self, timeout: float) -> None:
        ready = wait(self._pipes, timeout)
        for pipe in [pipe for pipe in self._pipes if pipe in ready]:
            try:
                message = pipe.recv()
            except PIPE_CLOSED:
                self._pipes.remove(pipe)
                message = Order.STOP if pipe is self._window else None
            if pipe is self._mode:
                self._copy_wanted = True
            elif message is Order.STOP:
                self._training.stop()
            else:
                self._order = message

    def _send_copy(self) -> None:
        if self._copy_wanted:
            copy = Copy.of(self._training.agent.learner, self._finished)
            self._copy_wanted, self._generation_shown = False, copy.generation.number if copy.generation else -1
            try_send(self._mode, copy)

    def _send_status(self, with_present: bool = False) -> None:
        """An early generation trains in less time than lies between the curve's points, so it needs one of its own."""
        training = self._training
        points = training.curve[self._points_sent :]
        if with_present:
            points.append(Point(training.steps, training.seconds, training.episodes, training.train_score, None))
        self._points_sent, self._next_status = len(training.curve), time.perf_counter() + STATUS_SECONDS
        status = RunStatus(
            training.steps,
            training.seconds,
            training.episodes,
            training.share_done,
            [(point.steps, point.train_score) for point in points if point.train_score is not None],
            [(point.steps, point.greedy_score) for point in points if point.greedy_score is not None],
            spec_of(training.settings.env).reward_threshold if training.settings.score_key is None else None,
            self._finished,
        )
        try_send(self._window, status)
