"""Speed benchmarks. A suite is a function from the seconds given to each rate to its figures."""

from collections.abc import Iterator
from importlib import import_module

from gym_arcade.bench.figures import Figure

SUITES = {
    "flappy": "games.flappy",
    "banana": "games.banana",
    "scale": "scale.vectors",
    "wrappers": "scale.wrapped",
    "sb3": "scale.for_sb3",
    "start": "start_up.figures",
    "memory": "soak.figures",
    "dqn": "dqn_updates.figures",
    "retro": "retro.figures",
    "learning": "time_to_score.figures",
    "sweep": "sweep.figures",
}


def measure(suite: str, seconds: float) -> Iterator[Figure]:
    module, function = SUITES[suite].split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)(seconds)
