"""Speed benchmarks. A suite is a function from the seconds given to each rate to its figures."""

from collections.abc import Iterator
from pkgutil import resolve_name

from gym_arcade.bench.figures import Figure

SUITES = {
    "flappy": "games:flappy",
    "banana": "games:banana",
    "course": "course:figures",
    "scale": "scale:vectors",
    "wrappers": "scale:wrapped",
    "sb3": "scale:for_sb3",
    "start": "start_up:figures",
    "memory": "soak:figures",
    "dqn": "dqn:updates",
    "ppo": "ppo:figures",
    "retro": "retro:figures",
    "snapshots": "snapshots:figures",
    "learning": "dqn:time_to_score",
    "sweep": "sweep:figures",
}


def measure(suite: str, seconds: float) -> Iterator[Figure]:
    return resolve_name(f"{__name__}.{SUITES[suite]}")(seconds)
