import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import tyro

from gym_arcade.agents.making import traits_for
from gym_arcade.cli.console import parse
from gym_arcade.cli.options import AgentOptions, Pairs, parse_pairs
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput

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
    """The first episode's seed; by default, a random one."""
    device: str | None = None
    """Where the agent's network runs, such as cpu or cuda:1."""
    trust: bool = False
    """Let someone else's run start the code that it names, now and from now on."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "play", args)
    # These load numba, which --help should not wait for.
    from gym_arcade.flappy.envs import Flappy
    from gym_arcade.ui.game_window import present
    from gym_arcade.ui.messages import Heading
    from gym_arcade.ui.modes.race import open_race
    from gym_arcade.ui.modes.solo import open_solo

    env, keywords = options.env, parse_pairs(options.env_kwargs)
    seed = secrets.randbits(31) if options.seed is None else checks.seed(options.seed)
    if env is not None and (traits := traits_for(env, keywords)).game != Flappy.traits.game:
        if options.against is not None:
            raise InvalidInput(f"only Flappy Bird has a race; leave out --against to play {env}")
        present(partial(open_solo, env, keywords, seed), Heading(env, "You play", traits.upright))
        return
    rival = AgentOptions(options.against or DEFAULT_RIVAL, device=options.device, trust=options.trust)
    settings = rival.settings()
    if settings.traits().game != Flappy.traits.game:
        raise InvalidInput(f"{rival.agent} plays {settings.env}, and only Flappy Bird has a race; use gym-arcade watch")
    heading = Heading("Flappy Bird", f"You against {settings.name}", upright=True)
    present(partial(open_race, rival.load, env, keywords, seed), heading)
