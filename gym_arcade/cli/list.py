from collections.abc import Sequence

from gym_arcade.cli.console import parse, print_json, print_table
from gym_arcade.cli.scripts import baseline_names, baseline_script
from gym_arcade.registration import ENVIRONMENTS
from gym_arcade.runs.folder import shipped_runs


def main(args: Sequence[str]) -> None:
    parse(show, "list", args)


def show(json: bool = False) -> None:
    """Show the environments and the baselines.

    Args:
        json: Print JSON.
    """
    environments = [{"id": name, "summary": entry.summary} for name, entry in ENVIRONMENTS.items()]
    shipped = shipped_runs()
    baselines = [
        {"name": name, "env": script.SETTINGS.env, "trained": name in shipped, "summary": script.__doc__.split("\n")[0]}
        for name in baseline_names()
        if (script := baseline_script(name)).__doc__
    ]
    if json:
        print_json({"environments": environments, "baselines": baselines})
        return
    print_table(["Environment", ""], [list(row.values()) for row in environments])
    print()
    rows = [(row["name"], "shipped" if row["trained"] else "", row["summary"]) for row in baselines]
    print_table(["Baseline", "Agent", ""], rows)
