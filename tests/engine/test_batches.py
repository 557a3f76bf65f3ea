import pickle

import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.vector.utils import batch_space
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.engine import checks
from gym_arcade.engine.batches import FreshArrays, batched
from gym_arcade.errors import InvalidInput

HOLDS = {
    "the array": lambda array: array,
    "a row": lambda array: array[3],
    "a view of a view": lambda array: array.T[1:][0].view(np.int8),
    "a buffer": lambda array: memoryview(array[5:]),
    "a DLPack capsule": lambda array: np.from_dlpack(array[7]),
}


@pytest.mark.parametrize(
    "space", [Box(0, 255, (2, 3), np.uint8), Box(np.array([-np.inf, 0]), np.array([1, np.inf]), dtype=float)]
)
def test_the_space_is_gymnasiums(space):
    space.seed(3)
    ours, theirs = batched(space, 5), batch_space(space, 5)
    assert ours == theirs == pickle.loads(pickle.dumps(ours))
    assert (ours.shape, ours.is_bounded()) == (theirs.shape, theirs.is_bounded())
    sample = ours.sample()
    assert np.array_equal(sample, theirs.sample()) and sample in ours and sample[0] not in ours
    assert space.shape == sample.shape[1:]


@given(st.lists(st.sampled_from([None, "drop one", *HOLDS]), max_size=25))
def test_memory_that_anyone_holds_is_never_written_again(moves):
    arrays, held = FreshArrays((1024, 1024), np.uint8), []
    for turn, move in enumerate(moves):
        array = arrays.new()
        array[:] = turn
        if move in HOLDS:
            held.append((turn, HOLDS[move](array)))
        elif move:
            del held[:1]
    assert all((np.asarray(view) == turn).all() for turn, view in held)


def test_a_loop_takes_turns_with_two_blocks_of_memory():
    arrays = FreshArrays((2**20,), np.uint8)
    for turn in range(1, 6):
        array = arrays.new()
        assert turn < 3 or array[0] == turn - 2
        array[0] = turn


def test_a_small_machine_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr(checks, "total_memory", lambda: 3 * 2**30)
    megabyte = Box(0, 255, (1024, 1024), np.uint8)
    assert batched(megabyte, 1024).shape == (1024, 1024, 1024)
    with pytest.raises(InvalidInput, match="1,025 MiB, and the limit is 1,024 MiB"):
        batched(megabyte, 1025)
