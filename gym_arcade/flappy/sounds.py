"""Three synthesised sounds."""

from functools import cache

import numpy as np

from gym_arcade.engine.window import SAMPLE_RATE
from gym_arcade.flappy.rules import FLAP_ROTATION, Flight


def sound_of(game: Flight) -> np.ndarray | None:
    """The sound of the tick just played."""
    if game.status.terminated:
        return _sweep(220, 50, 0.35)
    if game.scored:
        return np.concatenate([_sweep(880, 880, 0.07), _sweep(1320, 1320, 0.2)])
    return _sweep(280, 560, 0.08) if game.bird.rotation == FLAP_ROTATION else None


@cache
def _sweep(first_hertz: float, last_hertz: float, seconds: float) -> np.ndarray:
    count = int(seconds * SAMPLE_RATE)
    phase = 2 * np.pi * np.cumsum(np.geomspace(first_hertz, last_hertz, count)) / SAMPLE_RATE
    return (8000 * np.linspace(1, 0, count) ** 2 * np.sin(phase)).astype(np.int16)
