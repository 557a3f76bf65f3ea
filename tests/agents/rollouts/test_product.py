import numpy as np
import pytest

from gym_arcade.agents.quick.product import product
from gym_arcade.engine.jit import INTERPRETED


@pytest.mark.skipif(INTERPRETED, reason="it exists only as machine code")
def test_it_agrees_with_numpy_at_any_size_and_writes_nowhere_else():
    random = np.random.default_rng(0)
    for trial in range(300):
        rows, depth, columns = random.integers(1, 70, 3)
        a, b, bias = (random.random(shape, np.float32) for shape in [(depth, rows), (depth, columns), columns])
        a, bias = (a.T, bias[:0]) if trial % 2 else (a.T.copy(), bias)
        memory = np.full((rows + 16, columns), -1, np.float32)
        product(a, b, bias, memory[8:-8])
        np.testing.assert_allclose(memory[8:-8], a @ b + (bias if len(bias) else 0), rtol=1e-5)
        assert (memory[:8] == -1).all() and (memory[-8:] == -1).all()
