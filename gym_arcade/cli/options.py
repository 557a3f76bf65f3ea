"""Options that several commands share."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Agent, load_agent

Pairs = Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME=VALUE ...")]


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

    def load(self) -> Agent:
        keywords = parse_pairs(self.env_kwargs)
        return load_agent(self.agent, "last" if self.last else "best").vouched(self.env, keywords)


def require_replaceable(out: Path, force: bool) -> None:
    if out.exists() and not force:
        raise InvalidInput(f"{out} exists; choose another --out, or pass --force to replace it")


def parse_pairs(pairs: tuple[str, ...]) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is a number, True, False, None, a list such as 84,84, or else text."""
    for pair in pairs:
        if not pair.partition("=")[0].replace("-", "_").isidentifier() or "=" not in pair:
            raise InvalidInput(f"{pair!r} should be NAME=VALUE, such as course=rush")
    return {name.replace("-", "_"): _value(text) for name, _, text in (pair.partition("=") for pair in pairs)}


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for candidate in (text, f"[{text.strip('()')}]" if "," in text else text):
        try:
            value = json.loads(candidate)
        except ValueError:
            continue
        return text if isinstance(value, float) and not math.isfinite(value) else value
    return text
