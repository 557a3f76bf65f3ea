"""A baseline's settings as command-line options, for the commands that train."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, TypeVar

import tyro

from gym_arcade.cli.console import parse
from gym_arcade.cli.options import Pairs, parse_pairs
from gym_arcade.engine import checks
from gym_arcade.runs import Settings

Flag = Annotated[bool, tyro.conf.FlagCreatePairsOff]


@dataclass(frozen=True)
class TrainingOptions:
    env_kwargs: Pairs = ()
    """Keywords for the environment, such as course=rush."""
    eval_episodes: int = 100
    """Unseen games to score the best agent on at the end. 0 skips that."""
    json: Flag = False
    """Print JSON."""

    def __post_init__(self) -> None:
        checks.whole("--eval-episodes", self.eval_episodes, 0, checks.MAX_ENVS)


Options = TypeVar("Options", bound=TrainingOptions)


def parse_baseline(command: str, baseline: Settings, args: Sequence[str], options: Options) -> tuple[Settings, Options]:
    """`parse_settings`, after moving the baseline to the environment that `--env` names."""
    settings, options = parse_settings(command, baseline.on(peek(args, "--env")[0].env or baseline.env), args, options)
    now = settings.flat()
    dropped = [name for name, value in baseline.flat().items() if value is not None and now.get(name) is None]
    if dropped and settings.env != baseline.env:
        print(f"note: leaving out what belongs to {baseline.env}: {', '.join(dropped)}", file=sys.stderr)
    return settings, options


def parse_settings(command: str, defaults: Settings, args: Sequence[str], options: Options) -> tuple[Settings, Options]:
    """Every setting is an option, beside the command's own."""
    overrides: list[Any] = [
        ("name", tyro.conf.Suppress[str], field(default=defaults.name)),
        ("env_kwargs", tyro.conf.Suppress[dict], field(default_factory=dict)),
        ("agent", type(defaults.agent), field(default=defaults.agent)),
    ]
    shown = make_dataclass("Settings", overrides, bases=(Settings,), frozen=True, kw_only=True)
    unprefixed: Any = tyro.conf.arg(name="")
    parts: Any = [("options", Annotated[type(options), unprefixed]), ("settings", Annotated[shown, unprefixed])]
    both = make_dataclass("Train", parts, frozen=True)
    default, description = both(options, shown(**vars(defaults))), f"Train on {defaults.env}."
    parsed = parse(both, f"{command} {defaults.name}", args, default=default, description=description, config=())
    keywords = defaults.env_kwargs | parse_pairs(parsed.options.env_kwargs)
    return Settings(**vars(parsed.settings) | {"env_kwargs": keywords}), parsed.options


def peek(args: Sequence[str], option: str) -> tuple[argparse.Namespace, list[str]]:
    """Read one option early, because it decides the defaults of the others."""
    parser = argparse.ArgumentParser("gym-arcade", add_help=False, allow_abbrev=False)
    parser.add_argument(option, nargs="?")
    return parser.parse_known_args(args)
