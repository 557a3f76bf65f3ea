"""What a window, its mode and a training run tell each other."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from gym_arcade.traits import Colour
from gym_arcade.ui.theme import TEXT

FRAMES_PER_SECOND = 30


class Heading(NamedTuple):
    title: str
    subtitle: str
    upright: bool


class Figure(NamedTuple):
    label: str
    text: str
    colour: Colour = TEXT


class Figures(NamedTuple):
    title: str
    figures: list[Figure]


class Bar(NamedTuple):
    label: str
    text: str
    start: float
    end: float
    """Both are shares of the track."""
    colour: Colour


class Bars(NamedTuple):
    title: str
    bars: list[Bar]


class Frames(NamedTuple):
    title: str
    frames: list[np.ndarray]


class Rays(NamedTuple):
    title: str
    ends: np.ndarray
    """Right + i × up, within the unit circle."""
    colours: list[Colour]


class Hint(NamedTuple):
    keys: tuple[str, ...]
    """As pygame names them."""
    meaning: str


class Controls(NamedTuple):
    title: str
    hints: list[Hint]
    held: frozenset[str]


Card = Figures | Bars | Frames | Rays | Controls


class Banner(NamedTuple):
    headline: str
    detail: str = ""


class Content(NamedTuple):
    picture: np.ndarray | None
    cards: list[Card]
    banner: Banner | None = None
    sound: np.ndarray | None = None


class Update(NamedTuple):
    """Sent for every frame. The content is None if it has not changed."""

    content: Content | None
    hints: list[Hint]
    paused: bool
    speed: float
    ticks_per_second: float
    added_delay: float
    """Seconds of waiting for each tick."""


class Key(NamedTuple):
    name: str
    down: bool


class Order(Enum):
    """What the buttons ask of a training run."""

    WAIT, TRAIN, ACCELERATE, STOP = range(4)


class RunStatus(NamedTuple):
    """How a training run is doing."""

    steps: int
    seconds: float
    episodes: int
    share_done: float
    training_scores: list[tuple[int, float]]
    evaluation_scores: list[tuple[int, float]]
    """Both are (steps, score), and hold only what is new."""
    solved_score: float | None
    finished: bool
