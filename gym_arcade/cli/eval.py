from collections.abc import Sequence
from dataclasses import dataclass

from gym_arcade.cli.console import parse, print_json
from gym_arcade.cli.options import AgentOptions


@dataclass(frozen=True)
class Options(AgentOptions):
    """Score an agent: one whole greedy episode for each seed, on seeds that no run has seen."""

    episodes: int = 100
    seed: int = 0
    """The first seed."""
    cap: int | None = None
    """Where an episode is cut off: points in Flappy Bird, steps elsewhere. By default, the run's own cap."""
    json: bool = False
    """Print JSON."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "eval", args)
    # Only now, so that --help is quick.
    from gym_arcade.cli.progress import scoring_progress
    from gym_arcade.runs import evaluate

    agent = options.load()
    with scoring_progress(options.episodes) as watch:
        result = evaluate(agent, options.episodes, options.seed, options.cap, watch)
    if options.json:
        print_json(result.to_json())
    else:
        print(result)
