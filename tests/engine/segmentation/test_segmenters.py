import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label, regionprops
from skimage.segmentation import clear_border

from lookalike.io.label_images import Strokes
from lookalike.items.brush import brushed
from lookalike.segmentation.objects import find_objects
from lookalike.segmentation.training_set import PaintedWindow, TrainingSet, draw_pixels
from lookalike.segmentation.windows import blended, windows

SEEDS = st.integers(0, 10**6)


@given(st.integers(8, 1700), st.integers(8, 1700), SEEDS)
def test_windows_that_agree_blend_into_the_whole_in_any_order(height, width, seed):
    rng, every = np.random.default_rng(seed), windows((height, width), 1)
    whole, result = rng.random((1, height, width), np.float32), np.zeros((height, width))
    mixed = (every[n] for n in rng.permutation(len(every)))
    for piece, planes in blended((w, whole[:, *w.source]) for w in mixed):
        result[piece.source] += planes[0]
    assert np.abs(result - whole[0]).max() < 1e-6


def test_windows_that_disagree_leave_no_step():
    every, result = windows((8, 1000), 1), np.zeros((8, 1000))
    for piece, planes in blended((w, np.full((1, *w.shape), n)) for n, w in enumerate(every)):
        result[piece.source] = planes[0]
    assert (result[0, 0], result[0, -1]) == (0, 1)
    assert np.abs(np.diff(result)).max() < 0.03


@given(SEEDS)
def test_objects_are_scikit_images(seed):
    mask = np.random.default_rng(seed).choice([1, 2, 5], (20, 30), p=[0.7, 0.2, 0.1])
    labels = label(mask, connectivity=2)
    inner = set(np.unique(clear_border(labels)))
    expected = [(mask[*r.coords[0]], r.area, r.label not in inner) for r in regionprops(labels)]
    assert sorted(map(tuple, find_objects(mask, [1, 2, 5]).T)) == sorted(expected)


@given(SEEDS)
def test_strokes_come_back_as_they_were_packed(seed):
    numbers = np.random.default_rng(seed).choice([0, 0, 0, 3, 255], (7, 9)).astype(np.uint8)
    strokes = Strokes(Strokes.of(numbers).data)
    assert (strokes.dense((7, 9)) == numbers).all()
    assert sum(strokes.counts.values()) == np.count_nonzero(numbers)


@given(st.lists(st.tuples(st.integers(-30, 90), st.integers(-30, 70)), min_size=1, max_size=4))
def test_a_brush_covers_what_is_near_its_path_and_nothing_else(path):
    brushed(None, (40, 60), path, 9).paint(painted := np.zeros((40, 60), np.uint8), 1)
    fine = np.vstack([np.linspace(a, b, 200) for a, b in zip(path[:1] + path, path, strict=False)])
    rows, columns = np.indices((40, 60))[..., None]
    gaps = np.hypot(columns - fine[:, 0], rows - fine[:, 1]).min(axis=2)
    assert painted[gaps < 3].all()
    assert not painted[gaps > 6].any()


@pytest.mark.parametrize(("n_images", "unit"), [(1, "strokes"), (3, "images")])
def test_a_fold_never_splits_a_stroke_or_an_image(n_images, unit):
    paint, [window] = np.zeros((60, 80), np.uint8), windows((60, 80), 1)
    for n in range(6):
        paint[10 * n : 10 * n + 3, 5:40] = 1 + n % 2
    dots = draw_pixels(paint, window)
    painted = [PaintedWindow(n, window.shape, dots, {}, {}, None) for n in range(n_images)]
    folds, left_out = (examples := TrainingSet(painted, [1, 2], 1)).folds()
    units = examples.owners if n_images > 1 else (examples.places[0] * 6).astype(int)
    assert (left_out, len(set(folds))) == (unit, 3)
    assert all(len(set(folds[units == one])) == 1 for one in set(units))
