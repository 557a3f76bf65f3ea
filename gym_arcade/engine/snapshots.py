"""Snapshots: what `clone_state` returns and `restore_state` takes, for built-in games and emulators alike."""

import pickle
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gym_arcade.errors import InvalidInput

Origin = dict[str, Any]
EVERY_GAME = slice(None)


class Snapshot:
    """One or more games in play, as they stood. It never changes, it can be pickled, and it is indexed as an array."""

    __slots__ = ("_origin", "_parts")

    def __init__(self, origin: Origin, parts: list[Any]) -> None:
        """Each part is an array or a snapshot, with a row for each game, that nobody else may change."""
        self._origin, self._parts = origin, parts

    def __len__(self) -> int:
        return len(self._parts[0])

    def __getitem__(self, indices: Any) -> "Snapshot":
        rows = checked_indices(indices, len(self))
        return Snapshot(self._origin, [part[rows] for part in self._parts])

    def __iter__(self) -> Iterator["Snapshot"]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self)} × {self._origin['game']}>"

    def __reduce__(self) -> tuple[Any, ...]:
        content = pickle.dumps((self._origin, self._parts))
        return _unpickled, (content, zlib.crc32(content))


def _unpickled(content: bytes, checksum: int) -> Snapshot:
    """Kernels and emulators trust a state, so one that changed on disk stops here."""
    if zlib.crc32(content) != checksum:
        raise InvalidInput("this snapshot is damaged; save or copy it again")
    return Snapshot(*pickle.loads(content))


class Snapshotter:
    """Copies an environment's state out of its arrays and back. Each is contiguous, with a row for each game.

    Environments share snapshots when `game` and `keywords` are equal, so give the keywords with their defaults, and
    without those that may differ.
    """

    def __init__(self, game: str, keywords: Mapping[str, Any], *arrays: np.ndarray) -> None:
        self._arguments = game, keywords, *arrays
        plain = {
            key: list(value) if isinstance(value, tuple | np.ndarray) else value for key, value in keywords.items()
        }
        self._origin = {"game": game, **plain, "layout": [(array.dtype, array.shape[1:]) for array in arrays]}
        # NumPy copies records field by field, and plain bytes ten times sooner.
        self._parts = [np.ndarray(len(array), f"V{array[:1].nbytes}", array) for array in arrays if array.size]
        self.live = Snapshot(self._origin, self._parts)
        """The arrays themselves, uncopied."""

    def clone(self, indices: Any = None) -> Snapshot:
        """Of these games, or of all."""
        if indices is None:
            return Snapshot(self._origin, [*map(np.ndarray.copy, self._parts)])
        return self.live[indices]

    def restore(self, state: Snapshot, indices: Any = None) -> Any:
        """Into these games, or into all. Returns an index of those games. A refusal leaves them as they were."""
        parts, rows = unpack(state, self._origin, indices, len(self._parts[0]))
        for place, part in enumerate(self._parts):
            part[rows] = parts[place]
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy's parts must be views of the copy's arrays."""
        return Snapshotter, self._arguments


def unpack(state: Snapshot, origin: Origin, indices: Any, count: int) -> tuple[list[Any], Any]:
    """The parts of a snapshot that fits, and an index of those of `count` games that it is for."""
    if type(state) is not Snapshot or (state._origin is not origin and state._origin != origin):
        raise InvalidInput(_refusal(state, origin))
    rows: Any = EVERY_GAME
    if indices is not None:
        rows = checked_indices(indices, count)
        count = len(rows)
    if (held := len(state._parts[0])) not in (1, count):
        raise InvalidInput(f"a snapshot of {held} games cannot be restored into {count}; index it, as in state[0]")
    return state._parts, rows


def _refusal(state: Any, ours: Origin) -> str:
    if type(state) is not Snapshot:
        return f"restore_state takes what clone_state returned, not an object of type {type(state).__name__}"
    theirs = state._origin
    key = next(key for key in ours | theirs if theirs.get(key, ...) != ours.get(key, ...))
    if key == "layout" or key not in theirs.keys() & ours.keys():
        return "this snapshot is from another version of gym_arcade; take a new one"
    return (
        f"this snapshot is from an environment whose {key} is {theirs[key]!r}, not {ours[key]!r}; "
        "restore it into one with the same id and keywords"
    )


def copy_rows(target: Any, source: Any, rows: np.ndarray) -> None:
    """Between two arrays, or two snapshots of one batch. Nobody else may count on `target` to stay as it is."""
    if type(target) is Snapshot:
        for place, part in enumerate(target._parts):
            copy_rows(part, source._parts[place], rows)
    else:
        target[rows] = source[rows]


def checked_indices(indices: Any, count: int) -> np.ndarray:
    """Some of `count` games, from one number, several, a slice or a mask."""
    try:
        rows = np.arange(count)[list(indices) if isinstance(indices, tuple) else indices]
        if rows.ndim < 2:
            return rows.reshape(-1)
    except (IndexError, TypeError, ValueError):
        pass
    raise InvalidInput(f"indices must be whole numbers from 0 to {count - 1}, or {count} booleans, not {indices!r}")
