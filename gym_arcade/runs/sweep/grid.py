"""From a grid of values to the trials of a sweep."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gym_arcade.agents.seeds import MAX_RUN_SEED
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings
from gym_arcade.runs.sweep.trial import Trial, cores_for

Grid = Mapping[str, Sequence[Any]]

MAX_TRIALS = 1000
LONGEST_FOLDER_NAME = 255


def plan(settings: Settings, grid: Grid, seeds: Sequence[int], out: Path, eval_episodes: int) -> list[Trial]:
    """A trial for each seed and each mix of values. Seeds change slowest, so that every mix is seen early."""
    axes = {_full_name(name, settings): values for name, values in grid.items()}
    if len(axes) < len(grid):
        raise InvalidInput(f"the grid names one setting twice: {', '.join(grid)}")
    for name, values in axes.items():
        if not values:
            raise InvalidInput(f"{name} has no values in the grid; give some, as in gamma=0.9,0.99")
        if isinstance(settings.flat().get(name), list | tuple) and any(isinstance(one, int | float) for one in values):
            raise InvalidInput(f"{name} is a list, so each of its values needs brackets, as in [64],[64,64]")
    if not 0 < (count := len(seeds) * math.prod(map(len, axes.values()))) <= MAX_TRIALS:
        raise InvalidInput(f"a sweep takes from 1 to {MAX_TRIALS:,} trials, not {count:,}; change the seeds or grid")
    axes = dict(sorted(axes.items()))  # so that the order in which they were typed does not rename the folders
    mixes = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    variants = [*map(settings.changed, mixes)]
    trials: dict[str, Trial] = {}
    for seed, (mix, variant, cores) in product(seeds, zip(mixes, variants, map(cores_for, variants), strict=True)):
        folder = _folder_name(settings.name, mix, checks.whole("seed", seed, 0, MAX_RUN_SEED))
        if folder in trials:
            raise InvalidInput(f"{folder} is in the sweep twice; give each value once")
        trials[folder] = Trial(variant, seed, mix, RunFolder(out / folder), eval_episodes, cores)
    return list(trials.values())


def _full_name(name: str, settings: Settings) -> str:
    """The dotted name of a setting. Its group may be left out."""
    name, known = name.replace("-", "_"), settings.flat().keys() - {"name", "script", "agent.kind"}
    for candidate in (name, f"agent.{name}", f"selection.{name}", f"env_kwargs.{name}"):
        if candidate in known:
            return candidate
    if name.startswith("env_kwargs."):
        return name
    if name == "seed":
        raise InvalidInput("the seed is no part of the grid; use --seeds")
    raise InvalidInput(
        f"{settings.name} has no setting {name!r}; see gym-arcade sweep {settings.name} --help, "
        f"or write env_kwargs.{name} for a keyword of the environment"
    )


def _folder_name(baseline: str, mix: dict[str, Any], seed: int) -> str:
    """Such as flappy-dqn-gamma=0.9-net_arch=64x64-seed1. Quoting keeps a value from naming another folder."""
    pairs = [f"{name.removeprefix('agent.').removeprefix('env_kwargs.')}={_text(value)}" for name, value in mix.items()]
    name = quote("-".join([baseline, *pairs, f"seed{seed}"]), safe="=")
    if len(name) > LONGEST_FOLDER_NAME:
        raise InvalidInput(f"{name[:60]}... is too long for a folder's name; put fewer settings in the grid")
    return name


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "x".join(map(_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
