from collections.abc import Sequence
from pathlib import Path

from gym_arcade.cli.console import parse, print_json
from gym_arcade.cli.options import require_replaceable


def report(folders: list[str], /, out: Path, force: bool = False, trust: bool = False, json: bool = False) -> None:
    """Compare runs, finished or not: curves, final scores, the settings that differ, and clips.

    Args:
        folders: Run folders, folders that hold them, or baselines' names.
        out: A .html or .png file.
        force: Replace the file if it exists.
        trust: For clips, let other people's runs start the code that they name, now and from now on.
        json: Print JSON.
    """
    from gym_arcade.runs.report import write_report  # Only now, so that --help is quick.

    require_replaceable(out, force)
    runs = {group.label: [str(run.folder.path) for run in group.runs] for group in write_report(folders, out, trust)}
    if json:
        print_json({"file": str(out), "runs": runs})
    else:
        count = sum(map(len, runs.values()))
        print(f"wrote {out}: {count} run{'s' * (count > 1)}")


def main(args: Sequence[str]) -> None:
    parse(report, "report", args)
