"""Parameters: keywords that can change between episodes, and differ between the games of a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.engine.members import PerGame


@dataclass
class Parameter(PerGame):
    """A field of the rules, which a game's environments offer as a keyword, a reset option and an attribute.

    A field of the rules' `parameters` record holds from the next episode, since `start` copies that record into the
    state. Any other holds at once. If `lowest` is an int, only whole numbers will do.
    """

    name: str
    default: Any
    lowest: float
    highest: float
    stored_none: float | None = None
    """What stands for None in the record, if None is allowed."""

    def stored(self, value: Any) -> Any:
        """A user's value, checked, as the record holds it."""
        if value is None and self.stored_none is not None:
            return self.stored_none
        if isinstance(self.lowest, int):
            return checks.whole(self.name, value, self.lowest, self.highest)
        return checks.number(self.name, value, self.lowest, self.highest)

    def each_stored(self, values: Any) -> Any:
        if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "if":
            for extreme in (values.min(), values.max()):  # they speak for the rest, and for any NaN
                self.stored(extreme.item())
            return values
        return [self.stored(value) for value in values]

    def shown(self, stored: Any) -> Any:
        return None if stored == self.stored_none else stored

    def field(self, rules: np.ndarray) -> np.ndarray:
        return rules[self.name] if self.name in (rules.dtype.names or ()) else rules["parameters"][self.name]

    def get(self, env: Any, index: int) -> Any:
        values = self.field(env.game.rules)
        return self.shown(values[index % len(values)].item())

    def set(self, env: Any, rows: Any, value: Any) -> None:
        env._change({self.name: value}, rows)

    def __set__(self, env: Any, value: Any) -> None:
        if "game" in vars(env):  # A subclass may note a keyword under its name, before it passes that on.
            self.set(env, ..., value)
