"""A run's learning curve, as CSV and for TensorBoard."""

import csv
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gym_arcade.files import replacing
from gym_arcade.runs.files import reading

BLANK = ("", "none", "nan", "na")
LARGEST = 1e38  # TensorBoard stores float32.


class Point(NamedTuple):
    steps: int
    seconds: float
    episodes: int
    train_score: float | None
    """The mean of the last 100 training episodes."""
    greedy_score: float | None
    """The mean of the evaluation, where there was one."""


def greedy_scores(curve: list[Point]) -> list[float]:
    return [point.greedy_score for point in curve if point.greedy_score is not None]


def write_curve(path: Path, points: list[Point]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Point._fields, *points])


def read_curve(path: Path) -> list[Point]:
    """Also as a spreadsheet saves it: in another order, with empty rows, or with semicolons and decimal commas."""
    with reading(path):
        lines = path.read_text(encoding="utf-8-sig").lstrip().splitlines()
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        try:
            rows = csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True)
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            if missing := [name for name in Point._fields if name not in rows.fieldnames]:
                raise ValueError(f"its first line should name the columns, and lacks {missing[0]}")
            points = []
            for row in rows:
                if not any(str(cell or "").strip() for cell in row.values()):
                    continue
                if None in row or None in row.values():
                    raise ValueError(f"it does not have {len(rows.fieldnames)} cells")
                mark = "," if delimiter == ";" else "."
                points.append(point_from(*(row[name].strip().replace(mark, ".") for name in Point._fields)))
        except (ValueError, csv.Error) as error:
            raise ValueError(f"line {rows.reader.line_num}: {error}") from error
        return sorted(points, key=lambda point: point[:2])


def point_from(steps: Any, seconds: Any, episodes: Any, train_score: Any, greedy_score: Any) -> Point:
    """From stored numbers, or their text."""
    scores = (
        None if str(score).lower() in BLANK else number("a score", score) for score in (train_score, greedy_score)
    )
    return Point(_count("steps", steps), number("seconds", seconds), _count("episodes", episodes), *scores)


def _count(name: str, stored: Any) -> int:
    """25.000 might be either of two numbers."""
    if not re.fullmatch(r"\d{1,16}(\.0)?", str(stored)):
        raise ValueError(f"{name} must be a whole number with no separators, not {stored!r}")
    return int(float(stored))


def number(name: str, stored: Any) -> float:
    """One that can be averaged and drawn."""
    with suppress(ValueError, TypeError):
        if abs(float(stored)) < LARGEST:
            return float(stored)
    raise ValueError(f"{name} must be a plain, finite number, not {stored!r}")


def append_to_tensorboard(folder: Path, leg: int, points: list[Point]) -> None:
    """Does nothing where TensorBoard is not installed. Its own writers need torch, or a thread of their own.

    Each leg writes the whole curve anew, since a killed one may have written more or less than its checkpoint has.
    """
    try:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter
    except ModuleNotFoundError:
        return
    folder.mkdir(exist_ok=True)
    path = folder / f"events.out.tfevents.{leg:04}"
    for earlier in {*folder.glob("events.out.tfevents.[0-9][0-9][0-9][0-9]")} - {path}:
        earlier.unlink()
    with path.open("ab") as file:
        for point in points:
            event = Event(wall_time=time.time() - (points[-1].seconds - point.seconds), step=point.steps)
            for name, value in point._asdict().items():
                if name != "steps" and value is not None:
                    event.summary.value.add(tag=name, simple_value=value)
            RecordWriter(file).write(event.SerializeToString())
