import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gym_arcade.cli import one_line_errors
from gym_arcade.cli.console import note, print_json
from gym_arcade.cli.options import parse_pairs
from gym_arcade.cli.progress import outliving_the_terminal, progress, saving_on_interrupt, scoring_progress
from gym_arcade.cli.scripts import baseline_names, load_settings
from gym_arcade.cli.settings import Flag, TrainingOptions, parse_baseline, parse_settings, peek
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs import RunFolder, Settings, Training, scripts
from gym_arcade.runs.files import naming
from gym_arcade.runs.folder import Progress
from gym_arcade.runs.scoring import score_run
from gym_arcade.runs.trust import vouched

USAGE = """usage: gym-arcade train NAME|SCRIPT.py [--seed S] [--out DIR] [SETTINGS]
       gym-arcade train --resume DIR [--trust] [SETTINGS]

Add --help after NAME for its settings. Baselines: {}"""
ENDINGS = {
    "steps": "until its limit of steps",
    "seconds": "until its time limit, so another machine would get another result",
    "episodes": "until its limit of episodes",
    "target": "until it reached its target",
    "learner": "until the learner had no more to do",
    None: "until it finished",
}


@dataclass(frozen=True)
class Options(TrainingOptions):
    seed: int = 1
    out: Path | None = None
    """The run folder; by default a new one under runs/."""
    watch: Flag = False
    """Train in a window, with the agent playing beside its learning curve."""


@dataclass(frozen=True)
class ResumeOptions(Options):
    resume: str = ""
    """The run folder."""
    trust: Flag = False
    """Let someone else's run start the code that it names, now and from now on."""


def train_script(settings: Settings) -> None:
    """The one call in a training script: train with these settings and the command line's changes to them."""
    if scripts.importing.get():
        return
    script = getattr(sys.modules["__main__"], "__file__", None)
    with one_line_errors():
        _start(replace(settings, script=script and str(Path(script).resolve())), sys.argv[1:])


def main(args: Sequence[str]) -> None:
    if folder := peek(args).resume:
        _resume(RunFolder(folder), args)
    elif args and not args[0].startswith("-"):
        _start(load_settings(args[0]), args[1:])
    elif {"-h", "--help"} & {*args}:
        print(USAGE.format(", ".join(baseline_names())))
    else:
        raise InvalidInput(f"name a baseline ({', '.join(baseline_names())}) or a script first, or pass --resume DIR")


def _start(baseline: Settings, args: Sequence[str]) -> None:
    settings, options = parse_baseline("train", baseline, args, Options())
    out = options.out or RunFolder.unused(Path("runs") / f"{settings.name}-seed{options.seed}").path
    _train(Training(settings, options.seed, out), options)


def _resume(folder: RunFolder, args: Sequence[str]) -> None:
    if not folder.record_file.is_file():
        raise InvalidInput(f"{folder.path} is not a run folder (it has no run.json); start the run again")
    record, early = folder.read(), peek(args)
    with naming(folder.record_file):
        stored = vouched(record.settings, early.env, parse_pairs(early.env_kwargs), early.trust)
    settings, options = parse_settings("train", stored, args, ResumeOptions(seed=record.seed, out=folder.path))
    if (options.seed, options.out) != (record.seed, folder.path):
        raise InvalidInput("a resumed run cannot change its seed or its folder; start a new run for that")
    training, unscored = Training.resume(folder.path, settings), not folder.score_file.exists()
    if record.progress.finished and not record.settings.differences(settings) and unscored and options.eval_episodes:
        _conclude(training, record.progress, options)  # It was stopped while being scored.
    else:
        _train(training, options)


def _train(training: Training, options: Options) -> None:
    folder, resume = training.folder, training.folder.resume_command
    try:
        with saving_on_interrupt(training.stop):
            result = _run_in_window(training) if options.watch else _run_in_terminal(training)
    except (ArcadeError, OSError) as error:
        if isinstance(error, InvalidInput) or not folder.record_file.exists():
            raise
        raise ArcadeError(f"{error}; once that is mended, go on with: {resume}") from error
    if result is None:
        return
    if not result.finished:
        note(f"stopped and saved at {result.steps:,} steps; go on with: {resume}")
        sys.exit(0 if options.watch else 130)
    _conclude(training, result, options)


def _conclude(training: Training, result: Progress, options: Options) -> None:
    folder, score = training.folder, None
    with outliving_the_terminal():
        if not options.json:
            print(f"trained for {result.steps:,} steps in {result.seconds:,.1f} s, {ENDINGS[result.ended_by]}")
            print(f"the run is in {folder.path}", flush=True)
        if options.eval_episodes:
            with scoring_progress(options.eval_episodes) as watch:
                score = score_run(folder, training.settings, options.eval_episodes, watch)
    if options.json:
        print_json({"folder": str(folder.path), **vars(result), "score": score and score.to_json()})
    elif score:
        print(score)


def _run_in_terminal(training: Training) -> Progress:
    def describe() -> tuple[float, str]:
        latest = training.curve[-1].train_score if training.curve else None
        scores = {"training score": latest, "best evaluation": training.history.top_score}
        known = [f"{name} {score:,.1f}" for name, score in scores.items() if score is not None]
        return training.share_done, ", ".join([f"{training.steps:,} steps", *known])

    with progress("training", describe):
        return training.run()


def _run_in_window(training: Training) -> Progress | None:
    from gym_arcade.ui.training_control import watch_training

    return watch_training(training)
