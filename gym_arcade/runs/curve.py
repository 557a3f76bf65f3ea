"""A run's learning curve, as CSV and for TensorBoard."""

import csv
import time
from pathlib import Path
from typing import NamedTuple

from gym_arcade.runs.files import reading, replacing


class Point(NamedTuple):
    steps: int
    seconds: float
    episodes: int
    train_score: float | None
    """The mean of the last 100 training episodes."""
    greedy_score: float | None
    """The mean of the selection games, where they were played."""


def write_curve(path: Path, points: list[Point]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Point._fields, *points])


def read_curve(path: Path) -> list[Point]:
    with reading(path), path.open(newline="", encoding="utf-8-sig") as file:
        try:
            return [
                Point(
                    int(row["steps"]),
                    float(row["seconds"]),
                    int(row["episodes"]),
                    *(float(row[name]) if row[name] else None for name in ("train_score", "greedy_score")),
                )
                for row in csv.DictReader(file)
            ]
        except csv.Error as error:
            raise ValueError(error) from error


def append_to_tensorboard(folder: Path, leg: int, points: list[Point]) -> None:
    """Does nothing where TensorBoard is not installed. Its own writers need torch, or a thread of their own."""
    try:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter
    except ModuleNotFoundError:
        return
    folder.mkdir(exist_ok=True)
    with (folder / f"events.out.tfevents.{leg:04}").open("ab") as file:
        for point in points:
            event = Event(wall_time=time.time() - (points[-1].seconds - point.seconds), step=point.steps)
            for name, value in point._asdict().items():
                if name != "steps" and value is not None:
                    event.summary.value.add(tag=name, simple_value=value)
            RecordWriter(file).write(event.SerializeToString())
