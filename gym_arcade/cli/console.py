"""Parsing and printing, as every command does them."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import tyro

Parsed = TypeVar("Parsed")


def parse(target: Callable[..., Parsed], command: str, args: Sequence[str], **options: Any) -> Parsed:
    """Call `target`, a dataclass or a function, with its parameters filled from `args`. Its docstring is the help."""
    options = {"prog": f"gym-arcade {command}", "config": (tyro.conf.FlagCreatePairsOff,)} | options
    return tyro.cli(target, args=args, **options)


def note(text: str) -> None:
    """A remark on standard error, which is not worth failing for."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console  # Only now, so that --help is quick.
    from rich.table import Table

    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, emoji=False).print(table)
