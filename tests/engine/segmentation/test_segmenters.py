import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from skimage.measure import label, regionprops
from skimage.segmentation import clear_border
from sklearn.linear_model import LogisticRegression

from lookalike.images.planes import softmax
from lookalike.io.label_images import Strokes
from lookalike.items.dabs import brushed
from lookalike.segmentation.classifiers import Perceptron, balance, fit_mixtures, fit_perceptron
from lookalike.segmentation.examples import Examples, PaintedWindow, draw_dots
from lookalike.segmentation.objects import find_objects
from lookalike.segmentation.windows import blended, windows

SEEDS = st.integers(0, 10**6)


def blobs(seed=0):
    rng = np.random.default_rng(seed)
    classes = np.repeat([0, 1, 2], [300, 100, 200])
    return (rng.normal(size=(4, 600)) + np.eye(4)[:, classes]).astype(np.float32), classes


def test_one_layer_is_scikit_learns_logistic_regression():
    samples, classes = blobs()
    standard = (samples - samples.mean(1, keepdims=True)) / (samples.std(1, keepdims=True) + 0.01)
    oracle = LogisticRegression(C=10, tol=1e-8).fit(standard.T, classes, balance(classes))
    ours = softmax(fit_perceptron(samples, classes, 3, n_hidden=0, decay=0.1)(samples))
    assert pytest.approx(oracle.predict_proba(standard.T), abs=3e-3) == ours.T


def test_the_gradient_of_two_layers_is_that_of_finite_differences():
    samples, classes = blobs()

    def loss(flat):
        layers = [flat[:25].reshape(5, 5), flat[25:].reshape(3, 6)]
        return Perceptron(layers).loss(samples, classes, balance(classes), 0.05)

    start = np.random.default_rng(1).normal(0, 0.4, 43)
    assert loss(start)[1] == pytest.approx(approx_fprime(start, lambda p: loss(p)[0]), abs=1e-4)


def test_the_papers_rule_comes_near_the_bayes_rule():
    rng, spreads, classes = np.random.default_rng(0), np.array([10, 40]), np.arange(6000) % 2
    samples = (rng.normal(size=(3, 6000)) * spreads[classes]).astype(np.float32)
    bayes = np.argmax([-3 * np.log(s) - np.square(samples / s).sum(0) / 2 for s in spreads], axis=0)
    assert (
        fit_mixtures(samples, classes, 2, dimension=3)(samples).argmax(0) == bayes
    ).mean() > 0.97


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
    dots = draw_dots(paint, window)
    painted = [PaintedWindow(n, window.shape, dots, {}, {}) for n in range(n_images)]
    folds, left_out = (examples := Examples(painted, [1, 2])).folds()
    units = examples.owners if n_images > 1 else (examples.places[0] * 6).astype(int)
    assert (left_out, len(set(folds))) == (unit, 3)
    assert all(len(set(folds[units == one])) == 1 for one in set(units))
