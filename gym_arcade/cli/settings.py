"""A script's settings as command-line options, for the commands that train."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field, make_dataclass, replace
from typing import Annotated, Any, TypeVar

import tyro

from gym_arcade.agents.making import spec_of
from gym_arcade.agents.wrapping import outside_name
from gym_arcade.cli.console import note, parse
from gym_arcade.cli.options import Pairs, parse_pairs
from gym_arcade.engine import checks
from gym_arcade.registration import is_ours
from gym_arcade.runs import Settings

Flag = Annotated[bool, tyro.conf.FlagCreatePairsOff]
HIDDEN = ("name", "env_kwargs", "script")


@dataclass(frozen=True)
class TrainingOptions:
    env_kwargs: Pairs = ()
    """Keywords for the environment, such as course=rush."""
    eval_episodes: int = 100
    """Unseen episodes to score the best agent on at the end. 0 skips that."""
    device: str | None = None
    """Short for --agent.device."""
    json: Flag = False
    """Print JSON."""


Options = TypeVar("Options", bound=TrainingOptions)


def parse_baseline(command: str, baseline: Settings, args: Sequence[str], options: Options) -> tuple[Settings, Options]:
    """`parse_settings`, after moving the baseline to the environment that `--env` names."""
    early = peek(args)
    moved = baseline.on(early.env or baseline.env, parse_pairs(early.env_kwargs))
    settings, options = parse_settings(command, moved, args, options)
    settings.agent.require_used(moved.agent)
    before, adapted, after = baseline.flat(), moved.flat(), settings.flat()
    changes = [name for name in before if before[name] != adapted.get(name) == after.get(name) and name != "env"]
    if changes and settings.env != baseline.env:
        told = ", ".join(f"{name}={after[name]}" if name in after else f"no {name}" for name in changes)
        note(f"note: these settings were made for {baseline.env}; for {settings.env}, using {told}")
    return settings if _needs_script(settings) else replace(settings, script=None), options


def parse_settings(command: str, defaults: Settings, args: Sequence[str], options: Options) -> tuple[Settings, Options]:
    """Every setting is an option, beside the command's own."""
    shown = _unchecked(defaults, HIDDEN, agent=_unchecked(defaults.agent), selection=_unchecked(defaults.selection))
    unprefixed: Any = tyro.conf.arg(name="")
    parts: Any = [("options", Annotated[type(options), unprefixed]), ("settings", Annotated[type(shown), unprefixed])]
    both, description = make_dataclass("Train", parts, frozen=True), f"Train on {defaults.env}."
    command = f"{command} {defaults.name}"
    parsed = parse(both, command, args, default=both(options, shown), description=description, config=())
    options, typed = parsed.options, parsed.settings
    checks.whole("--eval-episodes", options.eval_episodes, 0, checks.MAX_ENVS)
    agent = replace(defaults.agent, **vars(typed.agent)).on_device(options.device)
    selection, keywords = replace(defaults.selection, **vars(typed.selection)), parse_pairs(options.env_kwargs)
    parts = {"agent": agent, "selection": selection, "env_kwargs": defaults.env_kwargs | keywords}
    return Settings(**vars(typed) | parts), options


def peek(args: Sequence[str]) -> argparse.Namespace:
    """Read some options early, because they decide the defaults of the others."""
    parser = argparse.ArgumentParser("gym-arcade", add_help=False, allow_abbrev=False)
    parser.add_argument("--resume", nargs="?")
    parser.add_argument("--env", nargs="?")
    parser.add_argument("--env-kwargs", "--env_kwargs", nargs="*", action="append", default=[])
    parser.add_argument("--trust", action="store_true")
    return parser.parse_known_args(args)[0]


def _unchecked(settings: Any, hidden: Sequence[str] = (), **parts: Any) -> Any:
    """A copy for tyro to fill. It checks nothing, since tyro would put our one-line refusal in a box."""
    suppressed: Any = tyro.conf.Suppress
    fields: list[Any] = [(name, suppressed[Any], field(default=None)) for name in hidden]
    fields += [(name, type(part), field(default=part)) for name, part in parts.items()]
    namespace = {"__post_init__": lambda self: None}
    kind = make_dataclass("Typed", fields, bases=(type(settings),), namespace=namespace, frozen=True, kw_only=True)
    return kind(**vars(settings) | parts)


def _needs_script(settings: Settings) -> bool:
    """A run that takes nothing from its script does not name it, and so opens for anyone."""
    if not settings.script or ":" in settings.agent.kind or any(map(outside_name, settings.wrappers)):
        return bool(settings.script)
    if is_ours(settings.env):
        return False
    return ":" in settings.env or not str(spec_of(settings.env).entry_point).startswith("gymnasium.")
