from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gym_arcade.cli.console import parse
from gym_arcade.cli.options import AgentOptions
from gym_arcade.engine import checks


@dataclass(frozen=True)
class Options(AgentOptions):
    """Watch an agent play, with what it sees and how it rates each action."""

    seed: int = 0
    """The first game's seed."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "watch", args)
    # These load numba, which --help should not wait for.
    from gym_arcade.ui.game_window import present
    from gym_arcade.ui.messages import Heading
    from gym_arcade.ui.modes.watching import open_watching

    settings = options.settings()
    heading = Heading(settings.name, settings.env, settings.traits().upright)
    present(partial(open_watching, options.load, checks.seed(options.seed)), heading)
