"""A random stream for each game, inside its record. It is NumPy's PCG64, draw for draw."""

from typing import Any

import numpy as np

from gym_arcade.engine.jit import kernel
from gym_arcade.engine.records import Record

U64 = np.uint64
MULTIPLIER_HIGH, MULTIPLIER_LOW = U64(0x2360ED051FC65DA4), U64(0x4385DF649FCCF645)
LOW_HALF, HALF = U64(0xFFFFFFFF), U64(32)
GOLDEN_RATIO = U64(0x9E3779B97F4A7C15)


class Stream(Record):
    high: U64
    low: U64
    increment_high: U64
    increment_low: U64
    spare: np.uint32  # the unused half of the last 64 bits
    has_spare: bool
    episode: U64


def stream_from(generator: np.random.Generator) -> tuple[int, ...]:
    """The fields of a stream that goes on where `generator` stands."""
    bits = generator.bit_generator
    state: Any = (bits if isinstance(bits, np.random.PCG64) else np.random.PCG64(generator.integers(2**63))).state
    position, increment = (divmod(state["state"][name], 2**64) for name in ("state", "inc"))
    return (*position, *increment, state["uinteger"], state["has_uint32"], 0)


@kernel
def skip_to_next_episode(stream: Stream) -> None:
    """Jump to a place that depends on the seed and the episode's number, not on how much was drawn before."""
    stream.episode += U64(1)
    stream.high = _scramble(stream.increment_high + stream.episode * GOLDEN_RATIO)
    stream.low = _scramble(stream.increment_low ^ stream.high)
    stream.has_spare = False


@kernel
def integer_below(stream: Stream, count: int) -> int:
    """As `Generator.integers(count)`, but never redrawing: the bias is under count / 2**32."""
    if stream.has_spare:
        bits = U64(stream.spare)
    else:
        both = _next_bits(stream)
        bits, stream.spare = both & LOW_HALF, np.uint32(both >> HALF)
    stream.has_spare = not stream.has_spare
    return np.int64((bits * U64(count)) >> HALF)  # type: ignore[return-value]


@kernel
def uniform(stream: Stream, low: float, high: float) -> float:
    """As `Generator.uniform(low, high)`."""
    return low + (high - low) * (float(_next_bits(stream) >> U64(11)) / 2.0**53)


@kernel
def step_all(streams: np.ndarray) -> None:
    for stream in streams:
        _next_bits(stream)


@kernel
def _next_bits(stream: Stream) -> U64:
    low = stream.low * MULTIPLIER_LOW
    high = _high_product(stream.low, MULTIPLIER_LOW) + stream.low * MULTIPLIER_HIGH + stream.high * MULTIPLIER_LOW
    stream.low = low + stream.increment_low
    stream.high = high + stream.increment_high + U64(stream.low < low)
    folded, turn = stream.high ^ stream.low, stream.high >> U64(58)
    return (folded >> turn) | (folded << ((U64(64) - turn) & U64(63)))


@kernel
def _high_product(a: U64, b: U64) -> U64:
    """The upper 64 bits of a 128-bit product."""
    a_low, a_high, b_low, b_high = a & LOW_HALF, a >> HALF, b & LOW_HALF, b >> HALF
    middle = a_high * b_low + ((a_low * b_low) >> HALF)
    return a_high * b_high + (middle >> HALF) + ((a_low * b_high + (middle & LOW_HALF)) >> HALF)


@kernel
def _scramble(bits: U64) -> U64:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> U64(27))) * U64(0x94D049BB133111EB)
    return bits ^ (bits >> U64(31))
