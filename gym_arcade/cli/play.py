import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import tyro

from gym_arcade.agents.making import spec_of
from gym_arcade.cli.console import parse
from gym_arcade.cli.options import AgentOptions, Pairs, parse_pairs
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.registration import game_of

DEFAULT_RIVAL = "flappy-evolve"


@dataclass(frozen=True)
class Options:
    """Play a game by keyboard; the keys are on screen. In Flappy Bird you race an agent."""

    env: tyro.conf.Positional[str | None] = None
    """An environment id; by default, Flappy Bird as the agent knows it."""
    against: str | None = None
    """The agent to race: a run folder or a baseline's name. By default, flappy-evolve."""
    env_kwargs: Pairs = ()
    """Keywords for the environment, such as course=rush."""
    seed: int | None = None
    """The first game's seed; by default, a random one."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "play", args)
    # These load numba, which --help should not wait for.
    from gym_arcade.runs import RunFolder
    from gym_arcade.ui.game_window import present
    from gym_arcade.ui.modes.race import open_race
    from gym_arcade.ui.modes.solo import open_solo

    env, keywords = options.env, parse_pairs(options.env_kwargs)
    seed = secrets.randbits(31) if options.seed is None else checks.seed(options.seed)
    if env is not None:
        spec_of(env)
    if env is None or game_of(env) == "flappy":
        rival = options.against or DEFAULT_RIVAL
        settings = RunFolder.find(rival).read().settings
        if game_of(settings.env) != "flappy":
            raise InvalidInput(f"{rival} plays {settings.env}, and only Flappy Bird has a race; try: gym-arcade watch")
        opening = partial(open_race, AgentOptions(rival).load, env, keywords, seed)
        present(opening, "Flappy Bird", f"You against {settings.name}", settings.env)
    elif options.against is not None:
        raise InvalidInput(f"only Flappy Bird has a race; leave out --against to play {env}")
    else:
        present(partial(open_solo, env, keywords, seed), env, "You play", env)
