"""A binary tree of sums in one float64 array: the root at 1, the children of node i at 2i and 2i + 1.

Both kernels take a whole batch one level at a time, so that its cache misses overlap.
"""

import numpy as np

from gym_arcade.engine.jit import kernel


def new_tree(leaves: int) -> np.ndarray:
    """An empty tree. Its second half holds the leaves."""
    return np.zeros(2 << (leaves - 1).bit_length())


@kernel
def set_leaves(tree: np.ndarray, leaves: np.ndarray, values: np.ndarray) -> None:
    width = len(tree) // 2
    nodes = leaves + width
    for i in range(len(nodes)):
        tree[nodes[i]] = values[i]
    while width > 1:
        width //= 2
        for i in range(len(nodes)):
            parent = nodes[i] >> 1
            # Adding differences instead would let rounding errors pile up.
            tree[parent] = tree[2 * parent] + tree[2 * parent + 1]
            nodes[i] = parent


@kernel
def find_leaves(tree: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """The leaf at each fraction of the total. It is never an empty one, whatever the rounding."""
    width = len(tree) // 2
    remaining = fractions * tree[1]
    nodes = np.ones(len(fractions), np.int64)
    while nodes[0] < width:
        for i in range(len(nodes)):
            left = 2 * nodes[i]
            go_right = (remaining[i] >= tree[left]) & (tree[left + 1] > 0)
            remaining[i] -= tree[left] * go_right
            nodes[i] = left + go_right
    return nodes - width
