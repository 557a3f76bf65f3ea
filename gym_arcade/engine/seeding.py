"""Many streams from their seeds at once. Each starts where `np.random.default_rng(seed)` does, 100 times sooner."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from gym_arcade.engine.streams import HALF, LOW_HALF, U64, Stream, step_all, stream_from

FEWEST = 16  # for fewer seeds, NumPy's own way is as quick

# The constants of NumPy's SeedSequence.
POOL = 4
POOL_HASH, STATE_HASH = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
MIX_LEFT, MIX_RIGHT = np.uint32(0xCA01F9DD), np.uint32(0x4973F715)


def streams_from(seeds: Sequence[int]) -> np.ndarray:
    streams = Stream.zeros(len(seeds))
    if len(seeds) < FEWEST or max(seeds) >= 2**64:
        streams[:] = [stream_from(np.random.default_rng(seed)) for seed in seeds]
        return streams
    high, low, sequence_high, sequence_low = _seed_words(np.array(seeds, U64))
    streams["increment_high"] = sequence_high << U64(1) | sequence_low >> U64(63)
    streams["increment_low"] = sequence_low << U64(1) | U64(1)
    streams["low"] = low + streams["increment_low"]
    streams["high"] = high + streams["increment_high"] + (streams["low"] < low)
    step_all(streams)
    return streams


def _seed_words(seeds: np.ndarray) -> list[np.ndarray]:
    """`SeedSequence(seed).generate_state(4, np.uint64)`, with an array for each word."""
    hashed = _Hash(*POOL_HASH)
    pool = [hashed(word.astype(np.uint32)) for word in (seeds & LOW_HALF, seeds >> HALF, *[np.zeros_like(seeds)] * 2)]
    for source, target in permutations(range(POOL), 2):
        pool[target] = _folded(MIX_LEFT * pool[target] - MIX_RIGHT * hashed(pool[source]))
    hashed = _Hash(*STATE_HASH)
    halves = [hashed(word).astype(U64) for word in pool * 2]
    return [low | high << HALF for low, high in zip(halves[::2], halves[1::2], strict=True)]


class _Hash:
    """A hash whose key moves on with each use."""

    def __init__(self, key: int, multiplier: int) -> None:
        self._key, self._multiplier = key, multiplier

    def __call__(self, words: np.ndarray) -> np.ndarray:
        before, self._key = self._key, self._key * self._multiplier % 2**32
        return _folded((words ^ np.uint32(before)) * np.uint32(self._key))


def _folded(words: np.ndarray) -> np.ndarray:
    return words ^ words >> np.uint32(16)
