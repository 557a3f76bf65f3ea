"""Finding a variable in RAM from what it is seen to do, with its width and sign unknown."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gym_arcade.errors import InvalidInput

CHANGES = {"rose": np.greater, "fell": np.less, "changed": np.not_equal, "unchanged": np.equal}
# The likeliest widths first, by the size of the console's word.
WIDTHS = {1: (1, 2, 4), 2: (2, 1, 4), 4: (4, 2, 1)}


class Candidate(NamedTuple):
    address: int
    type: str
    value: int

    @property
    def lowest_byte(self) -> int:
        """Readings of one variable at several widths share this address."""
        return self.address + (int(self.type[2]) - 1 if self.type[0] == ">" else 0)


class RamSearch:
    """Every address, read at 1, 2 and 4 bytes, signed and unsigned. Each clue drops the readings that contradict it.

    `read_ram` gives blocks of memory by address. `byte_order` is "<" or ">", and `word` is the console's, in bytes.
    """

    def __init__(self, read_ram: Callable[[], dict[int, bytes]], byte_order: str = "<", word: int = 4) -> None:
        # Narrow processors align nothing, and the big-endian ones put four bytes at any even address.
        self._alignment = 1 if word < 4 else 2 if byte_order == ">" else 4
        self._read_ram = read_ram
        self._types = [f"{byte_order if width > 1 else '|'}{sign}{width}" for width in WIDTHS[word] for sign in "iu"]
        self.restart()

    def restart(self) -> None:
        """Forget every clue, and begin from this moment."""
        self._ram = self._read_ram()
        self._alive = {
            (start, kind): np.ones(len(_readings(block, kind)), bool)
            for start, block in self._ram.items()
            for kind in self._types
        }

    def narrow(self, clue: str, value: int | None = None) -> int:
        """Keep what is "equal" to `value`, or what "rose", "fell", "changed" or is "unchanged" since the last clue.

        Returns how many readings are left.
        """
        if not (isinstance(value, int | np.integer) if clue == "equal" else clue in CHANGES and value is None):
            raise InvalidInput(f'a clue is "equal" with a whole number, or one of {", ".join(CHANGES)} alone')
        ram = self._read_ram()
        for (start, kind), alive in self._alive.items():
            now = _readings(ram[start], kind)
            alive &= now == value if clue == "equal" else CHANGES[clue](now, _readings(self._ram[start], kind))
        self._ram = ram
        return len(self)

    def __len__(self) -> int:
        return sum(int(np.count_nonzero(alive)) for alive in self._alive.values())

    def candidates(self, limit: int = 20) -> list[Candidate]:
        """Up to `limit` readings, the likeliest first: aligned before unaligned, then by address, width and sign."""
        found = []
        for (start, kind), alive in self._alive.items():
            offsets, values = np.flatnonzero(alive), _readings(self._ram[start], kind)
            odd = self._unaligned(start + offsets, kind)
            for offset in offsets[~odd][:limit].tolist() + offsets[odd][:limit].tolist():
                found.append(Candidate(start + offset, kind, int(values[offset])))
        return sorted(found, key=lambda one: (self._unaligned(one.address, one.type), one.lowest_byte))[:limit]

    def answer(self) -> Candidate | None:
        """The likeliest reading, if all that are left are one number in one place."""
        found = self.candidates(len(self._alive) + 1)
        return found[0] if len({(one.lowest_byte, one.value) for one in found}) == 1 else None

    def _unaligned(self, address: int | np.ndarray, kind: str) -> np.ndarray:
        return np.not_equal(address % min(int(kind[2]), self._alignment), 0)


def _readings(block: bytes, kind: str) -> np.ndarray:
    """The number at every byte, as overlapping views."""
    return np.ndarray((max(len(block) - int(kind[2]) + 1, 0),), kind, block, strides=(1,))
