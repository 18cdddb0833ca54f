import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label, regionprops
from skimage.segmentation import clear_border

from lookalike.io.label_images import Strokes
from lookalike.items.brush import brushed
from lookalike.segmentation.objects import ObjectOptions, find_objects, layer_thickness, pooled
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
    labels, found = label(mask, connectivity=2), find_objects(mask, [1, 2, 5], ObjectOptions())
    inner = set(np.unique(clear_border(labels)))
    expected = sorted(
        (mask[*r.coords[0]], r.area, r.label not in inner, *r.centroid) for r in regionprops(labels)
    )
    ours = sorted(zip(*found[:3], found.y, found.x, strict=True))
    assert np.array(ours) == pytest.approx(np.array(expected, float))


@given(st.floats(0, np.pi), st.sampled_from([1, 2]))
def test_feret_diameters_are_an_ellipses_axes(angle, aspect):
    y, x = (np.indices((90 // aspect, 90)) + 0.5) * [[[aspect]], [[1]]] - 45
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    mask = 1 + (np.hypot(along / 40, across / 16) < 1)
    found = find_objects(mask, [2], ObjectOptions(), (aspect, 1))
    assert np.ravel([found.max_feret, found.min_feret]) == pytest.approx([80, 32], abs=2.2)


def test_weights_undo_the_edges_preference_for_small_objects():
    rng, each = np.random.default_rng(0), []
    for side in [6, 30] * 300:
        mask, (top, left) = np.ones((150, 150), np.uint8), rng.integers(0, 120, 2)
        mask[top : top + side, left : left + side] = 2
        each.append(find_objects(mask[45:105, 45:105], [2], ObjectOptions()))
    whole = pooled(each)
    is_large = whole.area[~whole.is_cut.astype(bool)] == 900
    assert is_large.mean() < 0.3
    assert np.average(whole.area == 900, weights=whole.weight) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("slope", [0, 0.3])
def test_a_layers_thickness_is_square_to_its_slope(slope):
    y, x = np.indices((200, 240))
    layer = np.abs(y - 50 - slope * x) / np.hypot(1, slope) < 15.5 + 3 * np.sin(x * np.pi / 20)
    assert layer_thickness(layer, (2, 2)) == pytest.approx((62, 12 / 2**0.5), abs=0.6)
    assert layer_thickness(layer.T, (2, 2)) == layer_thickness(layer, (2, 2))
    others = ~layer, y < 60, layer & (x < 150), (x + y) % 9 == 0
    assert [layer_thickness(other, (1, 1)) for other in others] == [None] * 4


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
    painted = [PaintedWindow(n, window.shape, dots, {}, {}, None, None, 1) for n in range(n_images)]
    folds, left_out = (examples := TrainingSet(painted, [1, 2], 1)).folds()
    units = examples.owners if n_images > 1 else (examples.places[0] * 6).astype(int)
    assert (left_out, len(set(folds))) == (unit, 3)
    assert all(len(set(folds[units == one])) == 1 for one in set(units))
