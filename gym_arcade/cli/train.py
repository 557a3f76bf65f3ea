import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gym_arcade.cli import one_line_errors
from gym_arcade.cli.console import print_json
from gym_arcade.cli.options import parse_pairs
from gym_arcade.cli.progress import evaluation_bar, saving_on_interrupt, training_bar
from gym_arcade.cli.scripts import baseline_names, baseline_script
from gym_arcade.cli.settings import Flag, TrainingOptions, parse_baseline, parse_settings, peek
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs import RunFolder, Settings, Training
from gym_arcade.runs.files import naming
from gym_arcade.runs.folder import Progress
from gym_arcade.runs.scoring import score_run

USAGE = """usage: gym-arcade train NAME [--seed S] [--out DIR] [SETTINGS]
       gym-arcade train --resume DIR [SETTINGS]

Add --help after NAME for its settings. Baselines: {}"""
# What a resume may change. Anything else would not be the same run.
RESUMABLE = {"steps", "seconds", "episodes", "keep_replay", "selection.target", "agent.device", "agent.threads"}
RESUMABLE |= {"agent.generations", "env_kwargs.file_name", "env_kwargs.game"}


@dataclass(frozen=True)
class Options(TrainingOptions):
    seed: int = 1
    out: Path | None = None
    """The run folder; by default a new one under runs/."""
    watch: Flag = False
    """Train in a window, with the agent playing beside its learning curve."""


def train_script(settings: Settings) -> None:
    """The one call in a baseline's script: train with these settings and the command line's changes to them."""
    with one_line_errors():
        _start(settings, sys.argv[1:])


def main(args: Sequence[str]) -> None:
    known, rest = peek(args, "--resume")
    if known.resume:
        _resume(RunFolder(known.resume), rest)
    elif args and not args[0].startswith("-"):
        _start(baseline_script(args[0]).SETTINGS, args[1:])
    elif {"-h", "--help"} & {*args}:
        print(USAGE.format(", ".join(baseline_names())))
    else:
        raise InvalidInput(f"name a baseline first ({', '.join(baseline_names())}), or pass --resume DIR")


def _start(baseline: Settings, args: Sequence[str]) -> None:
    settings, options = parse_baseline("train", baseline, args, Options())
    out = options.out or RunFolder.unused(Path("runs") / f"{settings.name}-seed{options.seed}").path
    _train(Training(settings, options.seed, out), options)


def _resume(folder: RunFolder, args: Sequence[str]) -> None:
    if not folder.record_file.is_file():
        raise InvalidInput(f"{folder.path} is not a run folder (it has no run.json); start the run again")
    record, defaults = folder.read(), Options(out=folder.path)
    settings, options = parse_settings("train", record.settings, args, replace(defaults, seed=record.seed))
    env, keywords = peek(args, "--env")[0].env, parse_pairs(options.env_kwargs)
    with naming(folder.record_file):
        record.settings.vouched(env, keywords)
    before = record.settings.flat() | {"seed": record.seed, "out": folder.path}
    after = settings.flat() | {"seed": options.seed, "out": options.out}
    if changed := sorted({name for name in after if after[name] != before.get(name)} - RESUMABLE):
        raise InvalidInput(f"a resumed run cannot change {', '.join(changed)}; start a new run for that")
    unscored = options.eval_episodes and not folder.score_file.exists()
    if record.progress.finished and settings == record.settings and unscored:  # It was stopped while being scored.
        _conclude(folder, settings, record.progress, options)
    else:
        _train(Training.resume(folder.path, settings), options)


def _train(training: Training, options: Options) -> None:
    folder, resume = training.folder, training.folder.resume_command
    try:
        with saving_on_interrupt(training.stop):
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
    _conclude(folder, training.settings, progress, options)


def _conclude(folder: RunFolder, settings: Settings, progress: Progress, options: Options) -> None:
    if not options.json:
        print(f"trained for {progress.steps:,} steps in {progress.seconds:,.1f} s; the run is in {folder.path}")
    result = None
    if options.eval_episodes:
        with evaluation_bar(options.eval_episodes) as watch_games:
            result = score_run(folder, settings, options.eval_episodes, watch_games)
    if options.json:
        print_json({"folder": str(folder.path), **vars(progress), "score": result and result.to_json()})
    elif result:
        print(result)


def _run_in_terminal(training: Training) -> Progress:
    with training_bar() as watch:
        return training.run(watch)


def _run_in_window(training: Training) -> Progress | None:
    from gym_arcade.ui.training_control import watch_training

    return watch_training(training)
