"""Options that several commands share."""

import json
import math
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from gym_arcade.errors import InvalidInput

if TYPE_CHECKING:
    from gym_arcade.runs import Agent, Settings

# A group of pairs for each time that the option is given.
Pairs = Annotated[tuple[tuple[str, ...], ...], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="NAME=VALUE ...")]

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[(]*[\])])")


@dataclass(frozen=True)
class AgentOptions:
    agent: tyro.conf.Positional[str]
    """A run folder, or a baseline's name."""
    last: bool = False
    """Take the run's last agent, not its best."""
    env: str | None = None
    """Play another environment with the same spaces."""
    env_kwargs: Pairs = ()
    """Keywords for the environment, such as course=rush."""
    device: str | None = None
    """Where a network runs, such as cpu or cuda:1. By default, the CPU unless a GPU would be faster."""
    trust: bool = False
    """Let someone else's run start the code that it names, now and from now on."""

    def settings(self) -> "Settings":
        """Those that `load` gives the agent, without the wait for its libraries."""
        from gym_arcade.runs import RunFolder, trust

        stored = RunFolder.find(self.agent).read().settings
        if self.trust:
            trust.remember(stored)
        return trust.vouched(stored, self.env, parse_pairs(self.env_kwargs))

    def load(self) -> "Agent":
        from gym_arcade.runs import load_agent  # Only now, so that --help is quick.

        agent = load_agent(self.agent, "last" if self.last else "best", device=self.device, trust=self.trust)
        return agent.vouched(self.env, parse_pairs(self.env_kwargs))


def require_replaceable(out: Path, force: bool) -> None:
    if out.exists() and not force:
        raise InvalidInput(f"{out} exists; choose another --out, or pass --force to replace it")


def parse_pairs(groups: Pairs) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is a number, True, False, None, a list such as 84,84, or else text."""
    return {name: _value(text) for name, text in _texts(groups, "NAME=VALUE, such as course=rush").items()}


def parse_grid(groups: Pairs) -> dict[str, list[Any]]:
    """SETTING=A,B pairs. A value that is a list stands in brackets."""
    texts = _texts(groups, "SETTING=A,B with no spaces, such as gamma=0.9,0.99")
    return {
        name: [_value(part.strip()) for part in _COMMA_OUTSIDE_BRACKETS.split(text) if part.strip()]
        for name, text in texts.items()
    }


def _texts(groups: Pairs, form: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for pair in chain(*groups):
        name, equals, text = pair.partition("=")
        name = name.replace("-", "_")
        if not equals or not all(part.isidentifier() for part in name.split(".")):
            raise InvalidInput(f"{pair!r} should be {form}")
        if texts.setdefault(name, text) != text:
            raise InvalidInput(f"{name} is given twice, as {texts[name]} and as {text}; keep one")
    return texts


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for read in (int, float, json.loads, _list):
        try:
            value = read(text)
        except ValueError:
            continue
        return text if isinstance(value, float) and not math.isfinite(value) else value
    return text


def _list(text: str) -> list[Any]:
    if "," not in text and not text.startswith("("):
        raise ValueError
    return json.loads(f"[{text.strip('()').removesuffix(',')}]")
