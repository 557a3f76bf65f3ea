import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import tyro

from gym_arcade.cli.console import note, print_json, print_table
from gym_arcade.cli.options import Pairs, parse_grid
from gym_arcade.cli.progress import progress, saving_on_interrupt
from gym_arcade.cli.scripts import baseline_names, load_settings
from gym_arcade.cli.settings import TrainingOptions, parse_baseline
from gym_arcade.engine import checks
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs.scoring import read_score

USAGE = """usage: gym-arcade sweep NAME --seeds N [--grid SETTING=A,B ...] --out DIR [--address HOST:PORT] [SETTINGS]

Train a baseline on each seed and each mix of values, several at once. The same command again finishes what is left.
NAME is a baseline, or the path of your own script. Add --help after it for its settings.
Baselines: {}"""


@dataclass(frozen=True)
class Options(TrainingOptions):
    seeds: int = 3
    """Train on seeds 1 to this."""
    grid: Annotated[Pairs, tyro.conf.arg(metavar="SETTING=A,B ...")] = ()
    """Values to try, such as gamma=0.9,0.99 net_arch=[64],[64,64] env_kwargs.course=wide,rush."""
    out: Path | None = None
    """The folder of run folders; by default runs/NAME-sweep. On a cluster, every node must mount it."""
    address: str | None = None
    """A Ray cluster's HOST:PORT, or auto. Without it, trials run on this machine."""
    workers: int | None = None
    """The most trials at once; by default, as many as there are cores for."""
    gpus: float = 0
    """Each trial's share of a GPU, such as 0.25. With 0, trials see none."""


def main(args: Sequence[str]) -> None:
    if not args or args[0].startswith("-"):
        if {"-h", "--help"} & {*args}:
            return print(USAGE.format(", ".join(baseline_names())))
        raise InvalidInput(f"name a script or a baseline first: {', '.join(baseline_names())}")
    settings, options = parse_baseline("sweep", load_settings(args[0]), args[1:], Options())
    from gym_arcade.runs.sweep import Sweep  # Only now, so that --help is quick.

    out = options.out or Path("runs") / f"{settings.name}-sweep"
    seeds = range(1, checks.whole("--seeds", options.seeds) + 1)
    sweep = Sweep(settings, seeds, out, parse_grid(options.grid), options.eval_episodes)
    # Ray prints news of a dead node, which must not land among the results.
    with saving_on_interrupt(sweep.stop), progress("sweeping", sweep.describe), redirect_stdout(sys.stderr):
        sweep.run(options.address, options.workers, options.gpus)
    rows = [_row(trial, sweep.faults.get(trial.folder.path)) for trial in sweep.trials]
    if options.json:
        print_json({"folder": str(out), "trials": rows})
    elif any(row["done"] for row in rows):
        _print_scores(rows, len(seeds))
        print(f"\ncompare the runs with: gym-arcade report {shlex.quote(str(out))} --out report.html")
    left = f"{sum(not row['done'] for row in rows)} of {len(rows)} trials"
    if sweep.faults:
        folder, fault = min(sweep.faults.items())
        raise ArcadeError(f"{left} are not done, and the same command tries them again. {folder.name}: {fault}")
    if not all(row["done"] for row in rows):
        note(f"stopped with {left} left; the same command goes on from there")
        sys.exit(130)
    return None


def _row(trial: Any, fault: str | None) -> dict[str, Any]:
    score, ended_by = read_score(trial.folder), trial.folder.read().progress.ended_by if trial.trained else None
    row = {"folder": str(trial.folder.path), "seed": trial.seed, "values": trial.values, "done": trial.done}
    row |= {"score": score and score.mean, "score_unit": score and score.score_unit}
    return row | {"ended_by": ended_by, "error": fault}


def _print_scores(rows: list[dict[str, Any]], seeds: int) -> None:
    """A line for each mix of values. Each seed's rows hold every mix, in the grid's order."""
    lines, mixes = [], len(rows) // seeds
    for group in (rows[index::mixes] for index in range(mixes)):
        scores = [row["score"] for row in group]
        mean = "-" if None in scores else f"{fmean(scores):,.1f} ({group[-1]['score_unit']})"
        by_seed = "  ".join("-" if score is None else f"{score:,.1f}" for score in scores)
        lines.append([*group[0]["values"].values(), mean, by_seed])
    print_table([*rows[0]["values"], "Mean score", "By seed"], lines)
