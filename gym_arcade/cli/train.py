import argparse
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, make_dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import tyro

from gym_arcade.cli import one_line_errors
from gym_arcade.cli.console import parse, print_json
from gym_arcade.cli.options import Pairs, parse_pairs
from gym_arcade.cli.progress import evaluation_bar, training_bar
from gym_arcade.cli.scripts import baseline_names, baseline_script
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs import RunFolder, Settings, Training
from gym_arcade.runs.folder import Progress
from gym_arcade.runs.scoring import score_run

USAGE = """usage: gym-arcade train NAME [--seed S] [--out DIR] [SETTINGS]
       gym-arcade train --resume DIR [SETTINGS]

Add --help after NAME for its settings. Baselines: {}"""
# What a resume may change. Anything else would not be the same run.
RESUMABLE = {"steps", "seconds", "episodes", "keep_replay", "selection.target", "agent.device", "agent.threads"}
RESUMABLE |= {"agent.generations", "env_kwargs.file_name", "env_kwargs.game"}


@dataclass(frozen=True)
class Options:
    seed: int = 1
    out: Path | None = None
    """The run folder; by default a new one under runs/."""
    env_kwargs: Pairs = ()
    """Keywords for the environment, such as course=rush."""
    eval_episodes: int = 100
    """Unseen games to score the best agent on at the end. 0 skips that."""
    watch: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Train in a window, with the agent playing beside its learning curve."""
    json: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Print JSON."""


def train_script(settings: Settings) -> None:
    """The one call in a baseline's script: train with these settings and the command line's changes to them."""
    with one_line_errors():
        _start(settings, sys.argv[1:])


def main(args: Sequence[str]) -> None:
    known, rest = _peek(args, "--resume")
    if known.resume:
        _resume(RunFolder(known.resume), rest)
    elif args and not args[0].startswith("-"):
        _start(baseline_script(args[0]).SETTINGS, args[1:])
    elif {"-h", "--help"} & {*args}:
        print(USAGE.format(", ".join(baseline_names())))
    else:
        raise InvalidInput(f"name a baseline first ({', '.join(baseline_names())}), or pass --resume DIR")


def _start(baseline: Settings, args: Sequence[str]) -> None:
    settings, options = _parse(baseline.on(_peek(args, "--env")[0].env or baseline.env), args, Options())
    now = settings.flat()
    dropped = [name for name, value in baseline.flat().items() if value is not None and now.get(name) is None]
    if dropped and settings.env != baseline.env:
        print(f"note: leaving out what belongs to {baseline.env}: {', '.join(dropped)}", file=sys.stderr)
    out = options.out or RunFolder.unused(Path("runs") / f"{settings.name}-seed{options.seed}").path
    _train(Training(settings, options.seed, out), options)


def _resume(folder: RunFolder, args: Sequence[str]) -> None:
    if not folder.record_file.is_file():
        raise InvalidInput(f"{folder.path} is not a run folder (it has no run.json); start the run again")
    record, defaults = folder.read(), Options(out=folder.path)
    settings, options = _parse(record.settings, args, replace(defaults, seed=record.seed))
    record.settings.vouched(_peek(args, "--env")[0].env, parse_pairs(options.env_kwargs))
    before = record.settings.flat() | {"seed": record.seed, "out": folder.path}
    after = settings.flat() | {"seed": options.seed, "out": options.out}
    if changed := sorted({name for name in after if after[name] != before.get(name)} - RESUMABLE):
        raise InvalidInput(f"a resumed run cannot change {', '.join(changed)}; start a new run for that")
    _train(Training.resume(folder.path, settings), options)


def _peek(args: Sequence[str], option: str) -> tuple[argparse.Namespace, list[str]]:
    """Read one option early, because it decides the defaults of the others."""
    parser = argparse.ArgumentParser("gym-arcade train", add_help=False, allow_abbrev=False)
    parser.add_argument(option, nargs="?")
    return parser.parse_known_args(args)


def _parse(defaults: Settings, args: Sequence[str], options: Options) -> tuple[Settings, Options]:
    """Every setting is an option."""
    overrides: list[Any] = [
        ("name", tyro.conf.Suppress[str], field(default=defaults.name)),
        ("env_kwargs", tyro.conf.Suppress[dict], field(default_factory=dict)),
        ("agent", type(defaults.agent), field(default=defaults.agent)),
    ]
    shown = make_dataclass("Settings", overrides, bases=(Settings,), frozen=True, kw_only=True)
    settings_type = Annotated[shown, tyro.conf.arg(name="")]  # type: ignore[valid-type]
    parts = [("options", Annotated[Options, tyro.conf.arg(name="")]), ("settings", settings_type)]
    both = make_dataclass("Train", parts, frozen=True)
    default = both(options, shown(**vars(defaults)))
    parsed = parse(
        both, f"train {defaults.name}", args, default=default, description=f"Train on {defaults.env}.", config=()
    )
    keywords = defaults.env_kwargs | parse_pairs(parsed.options.env_kwargs)
    if parsed.options.eval_episodes < 0:
        raise InvalidInput("--eval-episodes must be 0 or more")
    return Settings(**vars(parsed.settings) | {"env_kwargs": keywords}), parsed.options


def _train(training: Training, options: Options) -> None:
    folder = training.folder
    resume = f"gym-arcade train --resume {folder.path}"
    try:
        with _saving_on_interrupt(training):
            progress = _run_in_window(training) if options.watch else _run_in_terminal(training)
    except (ArcadeError, OSError) as error:
        if isinstance(error, InvalidInput) or not folder.record_file.exists():
            raise
        raise ArcadeError(f"{error}; once that is mended, go on with: {resume}") from error
    if progress is None:
        return
    if not progress.finished:
        print(f"stopped and saved at {progress.steps:,} steps; go on with: {resume}", file=sys.stderr)
        sys.exit(0 if options.watch else 130)
    if not options.json:
        print(f"trained for {progress.steps:,} steps in {progress.seconds:,.1f} s; the run is in {folder.path}")
    result = None
    if options.eval_episodes:
        with evaluation_bar(options.eval_episodes) as watch_games:
            result = score_run(folder, training.settings, options.eval_episodes, watch_games)
    if options.json:
        print_json({"folder": str(folder.path), **vars(progress), "score": result and result.to_json()})
    elif result:
        print(result)


def _run_in_terminal(training: Training) -> Progress:
    with training_bar() as watch:
        return training.run(watch)


def _run_in_window(training: Training) -> Progress | None:
    from gym_arcade.ui.training_window import watch_training

    return watch_training(training)


@contextmanager
def _saving_on_interrupt(training: Training) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM saves and stops. A second Ctrl-C stops at once."""

    def stop(number: int, frame: object) -> None:
        training.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
