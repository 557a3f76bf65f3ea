"""A run's learning curve, as CSV and for TensorBoard."""

import csv
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gym_arcade.runs.files import reading, replacing

BLANK = ("", "none", "nan", "na")
LARGEST = 1e38  # TensorBoard stores float32.


class Point(NamedTuple):
    steps: int
    seconds: float
    episodes: int
    train_score: float | None
    """The mean of the last 100 training episodes."""
    greedy_score: float | None
    """The mean of the selection games, where they were played."""


def greedy_scores(curve: list[Point]) -> list[float]:
    return [point.greedy_score for point in curve if point.greedy_score is not None]


def write_curve(path: Path, points: list[Point]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Point._fields, *points])


def read_curve(path: Path) -> list[Point]:
    """Also as a spreadsheet saves it: in another order, with empty rows, or with semicolons and decimal commas."""
    with reading(path):
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        try:
            rows = csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True)
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            if missing := [name for name in Point._fields if name not in rows.fieldnames]:
                raise ValueError(f"its first line should name the columns, and lacks {missing[0]}")
            points = []
            for row in rows:
                if None in row or None in row.values():
                    raise ValueError(f"it does not have {len(rows.fieldnames)} cells")
                cells = [row[name].strip().replace(",", "." if delimiter == ";" else ",") for name in Point._fields]
                if any(cells):
                    points.append(point_from(*cells))
        except (ValueError, csv.Error) as error:
            raise ValueError(f"line {rows.reader.line_num}: {error}") from error
        return sorted(points, key=lambda point: point[:2])


def point_from(steps: Any, seconds: Any, episodes: Any, train_score: Any, greedy_score: Any) -> Point:
    """From stored numbers, or their text."""
    counts = number("steps", steps), number("seconds", seconds), number("episodes", episodes)
    if min(counts) < 0 or counts[0] % 1 or counts[2] % 1:
        raise ValueError(f"{steps} steps, {seconds} seconds and {episodes} episodes are impossible")
    scores = (None if str(score).lower() in BLANK else number("a score", score) for score in (train_score, greedy_score))
    return Point(int(counts[0]), counts[1], int(counts[2]), *scores)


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
