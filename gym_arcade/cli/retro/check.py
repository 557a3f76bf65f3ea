from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from gym_arcade.cli.console import parse, print_json, print_table
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput

if TYPE_CHECKING:
    from gym_arcade.retro.tools.check import Play


def run(game: str, /, state: str | None = None, frames: int = 3600, json: bool = False) -> None:
    """Validate an integration, then play it at random and report what moved and what was paid.

    Args:
        game: The integration's name or folder.
        state: The start state to play, if not the default one.
        frames: How long to play.
        json: Print the report as JSON.
    """
    from gym_arcade.retro.tools.check import check
    from gym_arcade.retro.tools.inputs import MOST_FRAMES

    report = check(game, state, checks.whole("--frames", frames, 1, MOST_FRAMES))
    if json:
        print_json(asdict(report))
    else:
        if report.play:
            _print_play(report.play)
        for kind, messages in (("warning", report.warnings), ("fault", report.faults)):
            for message in messages:
                print(f"{kind}: {message}")
        if not report.faults:
            print(f"{report.game} has no faults.")
    if count := len(report.faults):
        raise InvalidInput(f"{report.game} has {count} fault{'s' * (count > 1)}; the report says what to change")


def _print_play(play: "Play") -> None:
    print(f"Played {play.frames:,} frames at random from {play.state}" + (f", {play.boss}." if play.boss else "."))
    print_table(
        ("variable", "first", "last", "lowest", "highest", "changes"),
        (
            (
                name,
                *(f"{value:.12g}" for value in (one.first, one.last, one.lowest, one.highest)),
                one.changes or "none",
            )
            for name, one in play.variables.items()
        ),
    )
    print(f"Paid {play.gained:g} and charged {play.lost:g}. Episodes that ended: {len(play.endings)}.")


def main(args: Sequence[str]) -> None:
    parse(run, "retro check", args)
