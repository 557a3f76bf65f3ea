import copy
import pickle

import numpy as np
import pytest

from gym_arcade.engine.snapshots import Snapshotter
from gym_arcade.errors import InvalidInput


def holder(count=4, game="Toy", kind="i8,?", **keywords):
    records, frames, names = np.zeros(count, kind), np.zeros((count, 2, 3), np.uint8), np.empty(count, "U1")
    records["f0"], frames.T[:], names[:] = range(count), range(count), list("abcd"[:count])
    arrays = records, frames, np.zeros((count, 0)), names
    return Snapshotter(game, {"size": (8, 8)} | keywords, *arrays), records["f0"], frames, names


@pytest.mark.parametrize(
    ("taken", "into", "expected"),
    [
        (2, None, [2, 2, 2, 2]),
        ([3], (0, 1), [3, 3, 2, 3]),
        (slice(None, None, -1), None, [3, 2, 1, 0]),
        ([0, 1], np.array([False, True, False, True]), [0, 0, 2, 1]),
        ([], [], [0, 1, 2, 3]),
    ],
)
def test_rows_go_where_they_are_sent(taken, into, expected):
    snapshotter, numbers, frames, names = holder()
    snapshotter.restore(pickle.loads(pickle.dumps(holder(size=[8, 8])[0].clone(taken))), into)
    assert numbers.tolist() == frames[:, 1, 2].tolist() == ["abcd".index(name) for name in names] == expected


def test_a_snapshot_keeps_its_values_and_can_be_indexed():
    snapshotter, numbers, *_ = holder()
    state = snapshotter.clone()
    snapshotter.restore(state[-1])
    snapshotter.restore(list(state)[1], 0)
    assert numbers.tolist() == [1, 3, 3, 3]


def test_a_copy_restores_into_its_own_arrays():
    original = holder()
    snapshotter, _, frames, _ = copy.deepcopy(original)
    snapshotter.restore(snapshotter.clone(3))
    assert frames.min() == 3 and original[2].min() == 0


@pytest.mark.parametrize(
    ("state", "indices", "cause"),
    [
        (holder(game="Other")[0].clone(), None, "game is 'Other', not 'Toy'"),
        (holder(size=(9, 8))[0].clone(), None, r"size is \[9, 8\], not \[8, 8\]"),
        (holder(kind="f8,?")[0].clone(), None, "another version"),
        (holder(speed=1)[0].clone(), None, "another version"),
        (holder(2)[0].clone(), None, "2 games cannot be restored into 4"),
        (b"state", None, "type bytes"),
        *[(holder(1)[0].clone(), bad, "indices must be") for bad in (4, [0.5], [[0]], [True], "0", True, [0, [1]])],
    ],
)
def test_refusals_change_nothing(state, indices, cause):
    snapshotter, numbers, *_ = holder()
    with pytest.raises(InvalidInput, match=cause):
        snapshotter.restore(state, indices)
    assert numbers.tolist() == [0, 1, 2, 3]


def test_a_damaged_pickle_is_refused():
    stored = pickle.dumps(holder()[0].clone())
    with pytest.raises(InvalidInput, match="damaged"):
        pickle.loads(stored.replace(bytes([3] * 6), bytes([9] * 6)))
