"""Parsing and printing, as every command does them."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import tyro
from rich.console import Console
from rich.table import Table

Parsed = TypeVar("Parsed")


def parse(target: Callable[..., Parsed], command: str, args: Sequence[str], **options: Any) -> Parsed:
    """Call `target` with its parameters filled from `args`. Its docstring is the command's help."""
    return tyro.cli(target, prog=f"gym-arcade {command}", args=args, config=(tyro.conf.FlagCreatePairsOff,), **options)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, emoji=False).print(table)
