import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from lookalike.items import brushed, stroke

POINTS = st.tuples(st.floats(-30, 90), st.floats(-30, 70))


@given(st.lists(POINTS, min_size=1, max_size=4), st.floats(1, 12), st.floats(1, 12))
def test_a_stroke_covers_the_pixels_within_its_radii_of_its_path(path, across, down):
    radii = np.array([across, down])
    fine = np.vstack([np.linspace(a, b, 2000) for a, b in zip(path[:1] + path, path, strict=False)])
    centres = np.dstack(np.indices((40, 60))[::-1]) + 0.5
    gaps, _ = KDTree(fine / radii).query(centres / radii)
    mask = stroke((40, 60), path, radii)
    assert mask[gaps < 0.99].all()
    assert not mask[gaps > 1.01].any()


@given(st.lists(st.tuples(st.integers(-30, 90), st.integers(-30, 70)), min_size=1, max_size=4))
def test_a_dab_is_the_same_stroke_cut_to_its_bounds(path):
    brushed(None, (40, 60), path, 9).paint(painted := np.zeros((40, 60), bool), True)
    np.testing.assert_array_equal(painted, stroke((40, 60), path, 4.5))


def test_the_finest_brush_covers_a_pixel_wherever_it_lands():
    assert all(stroke((9, 9), [(x, x)], 0.01).any() for x in np.linspace(3, 4, 11))
