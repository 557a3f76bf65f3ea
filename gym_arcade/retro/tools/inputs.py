"""Input scripts, which stand in for a keyboard. A line holds buttons for some frames, or narrows a search:

wait 120
RIGHT+B 30   # a comment
equal 3
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration.reading import read_text
from gym_arcade.retro.tools.search import CHANGES

MOST_FRAMES = 1_000_000


class Press(NamedTuple):
    buttons: tuple[str, ...]
    frames: int


class Clue(NamedTuple):
    """What the variable is now, or what it has done since the last clue."""

    kind: str
    value: int | None = None

    def __str__(self) -> str:
        return self.kind if self.value is None else f"{self.kind} {self.value}"


def read_inputs(path: Path, buttons: Collection[str], *, clues: bool) -> list[Press | Clue]:
    steps: list[Press | Clue] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if text := " ".join(line.partition("#")[0].lower().split()):
            step = (_clue(text) if clues else None) or _press(text, buttons)
            if step is None:
                raise InvalidInput(
                    f"{path.name}, line {number}: cannot read {line.strip()[:40]!r}; write `wait FRAMES` or "
                    f"`BUTTON+BUTTON FRAMES` with {' '.join(buttons)}"
                    + (f", or a clue: equal NUMBER, {', '.join(CHANGES)}" if clues else "")
                )
            steps.append(step)
    if sum(step.frames for step in steps if isinstance(step, Press)) > MOST_FRAMES:
        raise InvalidInput(f"{path.name} runs for more than the limit of {MOST_FRAMES:,} frames; shorten it")
    return steps


def _clue(text: str) -> Clue | None:
    if equal := re.fullmatch(r"equal(?: to)? (-?\d{1,20})", text):
        return Clue("equal", int(equal[1]))
    return Clue(text) if text in CHANGES else None


def _press(text: str, buttons: Collection[str]) -> Press | None:
    names, _, frames = text.rpartition(" ") if re.search(r" \d{1,20}$", text) else (text, "", "1")
    held = () if names == "wait" else tuple(name.strip().upper() for name in names.split("+"))
    return Press(held, int(frames)) if all(name in buttons for name in held) else None
