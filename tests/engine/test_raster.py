import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.engine.raster import stroke

places = st.builds(complex, st.floats(10, 70), st.floats(10, 70))


@given(places, places, st.floats(1.5, 6))
def test_a_stroke_covers_the_area_of_a_capsule(start, end, radius):
    canvas = np.zeros((80, 80, 3), np.uint8)
    stroke(canvas, np.array([[start, end]]), np.array([radius]), (255, 0, 0))
    area = 2 * radius * abs(end - start) + np.pi * radius**2
    assert canvas[..., 0].sum() / 255 == pytest.approx(area, rel=0.08)
    assert not canvas[..., 1:].any()


@given(places, places)
def test_a_stroke_is_cut_at_the_edges(start, end):
    whole, window = np.zeros((80, 80, 3), np.uint8), np.zeros((20, 20, 3), np.uint8)
    stroke(whole, np.array([[start, end]]), np.array([3.0]), (9, 99, 255))
    stroke(window, np.array([[start, end]]) - (30 + 30j), np.array([3.0]), (9, 99, 255))
    np.testing.assert_allclose(window, whole[30:50, 30:50].astype(int), atol=1)
