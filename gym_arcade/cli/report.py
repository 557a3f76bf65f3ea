from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tyro

from gym_arcade.cli.console import parse, print_json
from gym_arcade.cli.options import require_replaceable


@dataclass(frozen=True)
class Options:
    """Compare runs, finished or not: curves, final scores, the settings that differ, and clips."""

    folders: tyro.conf.Positional[tuple[str, ...]]
    """Run folders, folders that hold them, or baselines' names."""
    out: Path
    """A .html or .png file."""
    force: bool = False
    """Replace the file if it exists."""
    json: bool = False
    """Print JSON."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "report", args)
    from gym_arcade.runs.report import write_report  # Only now, so that --help is quick.

    require_replaceable(options.out, options.force)
    groups = write_report(options.folders, options.out)
    runs = {group.label: [str(run.folder.path) for run in group.runs] for group in groups}
    if options.json:
        print_json({"file": str(options.out), "runs": runs})
    else:
        count = sum(map(len, runs.values()))
        print(f"wrote {options.out}: {count} run{'s' * (count > 1)}")
