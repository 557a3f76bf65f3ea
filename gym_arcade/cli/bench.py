import sys
from collections.abc import Sequence

import tyro

from gym_arcade.bench import SUITES, measure
from gym_arcade.bench.figures import Figure
from gym_arcade.cli.console import parse, print_json
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput, MissingExtra


def main(args: Sequence[str]) -> None:
    parse(run, "bench", args)


def run(suites: tyro.conf.Positional[tuple[str, ...]] = (), seconds: float = 1.0, json: bool = False) -> None:
    """Measure speed on this machine. Keep it otherwise idle.

    Args:
        suites: Any of flappy, banana, course, scale, wrappers, sb3, start, memory, dqn, ppo, retro, snapshots,
            learning and sweep. By default, all that are installed, which takes about half an hour.
        seconds: The time given to each rate. The work of memory, retro and sweep scales with it.
        json: Print JSON.
    """
    if not 0 < seconds <= 600:
        raise InvalidInput(f"--seconds must be above 0 and at most 600, not {seconds}")
    rows = []
    for suite in [checks.choice("a suite", name, SUITES) for name in suites] or SUITES:
        try:
            for figure in measure(suite, seconds):
                rows.append({"suite": suite} | figure._asdict())
                if not json:
                    print(_line(figure), flush=True)
        except MissingExtra as error:
            if suites:
                raise
            print(f"skipping {suite}: {error}", file=sys.stderr)
    if json:
        print_json(rows)


def _line(figure: Figure) -> str:
    name, value, unit, yardstick, ratio = figure
    amount = "not reached" if value is None else f"{value:,.{0 if value >= 100 or isinstance(value, int) else 2}f}"
    return f"{name:<60}{amount:>12} {unit:<12}" + (f"{ratio:>8,.2f}× {yardstick}" if ratio else "")
