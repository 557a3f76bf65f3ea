"""Parsing and printing, as every command does them."""

import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stderr
from functools import partial, wraps
from typing import Any, TypeVar

import tyro

from gym_arcade.errors import InvalidInput

Parsed = TypeVar("Parsed")

_DECORATION = re.compile(r"\x1b\[[\d;]*m|[─-╿]|[-+|]{3,}")


def parse(target: Callable[..., Parsed], command: str, args: Sequence[str], **options: Any) -> Parsed:
    """Call `target`, a dataclass or a function, with its parameters filled from `args`. Its docstring is the help."""
    if isinstance(target, type):
        return _parsed(target, command, args, options)
    return _parsed(wraps(target)(lambda *values, **named: partial(target, *values, **named)), command, args, options)()


def _parsed(target: Any, command: str, args: Sequence[str], options: dict[str, Any]) -> Any:
    """tyro complains in a box of many lines. We want one."""
    options = {"prog": f"gym-arcade {command}", "config": (tyro.conf.FlagCreatePairsOff,)} | options
    try:
        with redirect_stderr(io.StringIO()) as complaint:
            return tyro.cli(target, args=args, **options)
    except SystemExit as stop:
        if not stop.code:
            raise
        if isinstance(refusal := stop.__context__ and stop.__context__.__context__, InvalidInput):
            raise refusal from None  # our own, which the box would have wrapped in mid-number
        cause = _DECORATION.sub(" ", complaint.getvalue()).partition("\n")[2].partition("For full helptext")[0]
        raise InvalidInput(f"{' '.join(cause.split())[:300]}; see {options['prog']} --help") from None


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console  # Only now, so that --help is quick.
    from rich.table import Table

    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, emoji=False).print(table)
