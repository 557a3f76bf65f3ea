"""Reading a user's files, with a limit on their size and a clear message for a slip."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from gym_arcade.errors import InvalidInput

NameOrPath = str | os.PathLike[str]
MIB = 2**20
LARGEST_TEXT = 4 * MIB
DEEPEST_NESTING = 64
is_file = os.path.isfile  # Path.is_file raises on a name that is too long.


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InvalidInput(f"{name} holds more than the limit of {limit // MIB} MiB; check that it is the right file")


def read_file(path: Path, limit: int) -> bytes:
    if not is_file(path):
        raise InvalidInput(f"there is no file {path}; check the path")
    check_size(path.name, path.stat().st_size, limit)
    return path.read_bytes()


def read_text(path: Path) -> str:
    try:
        return read_file(path, LARGEST_TEXT).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path.name} is not UTF-8 text; save it as UTF-8") from None


def read_json(path: Path, *, strict: bool = True) -> dict[str, Any]:
    """A JSON object that a person typed. A slip is named with its line. `strict` refuses repeated keys."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1 and strict:
                raise ValueError(f"{key!r} appears twice in one object")
        return dict(pairs)

    text = read_text(path)
    if hexadecimal := re.search(r'"(?:address|mask|reference)"\s*:\s*"?(0[xX][0-9a-fA-F]{1,16})', text):
        line, number = text.count("\n", 0, hexadecimal.end()) + 1, hexadecimal[1]
        raise InvalidInput(f"{path.name}, line {line}: numbers must be decimal; write {int(number, 16)} for {number}")
    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
        _check_values(content, DEEPEST_NESTING)
    except json.JSONDecodeError as error:
        comma = text.rfind(",", 0, error.pos + 1)  # Python 3.13 points at it, and earlier versions past it
        if re.match(r",\s*[}\]]", text[comma:]):
            line = text.count("\n", 0, comma) + 1
            raise InvalidInput(f"{path.name}, line {line}: remove the trailing comma") from None
        where = f"line {error.lineno}: not valid JSON at column {error.colno}"
        raise InvalidInput(f"{path.name}, {where} ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path.name}: {error}; correct that, or check that it is the right file") from None
    if not isinstance(content, dict):
        raise InvalidInput(f"{path.name} must hold one JSON object, in braces")
    return content


def _check_values(value: Any, levels_left: int) -> None:
    """Refuse what Python reads as JSON, but could not go on to print, send or hand to stable-retro."""
    if not levels_left:
        raise ValueError("it is nested too deeply")
    if isinstance(value, str) and b"\0" in value.encode():
        raise ValueError("it holds a null character")
    for part in [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_values(part, levels_left - 1)
