"""The tree, the votes, the map and the alignment, on made-up graphs and against dense oracles."""

import io

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage, sparse
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

from lookalike import Progress
from lookalike.images.registration.alignment import register
from lookalike.images.registration.resampling import covered, inverse, smoothed, warped
from lookalike.jobs import final
from lookalike.neighbours.diffusion import ALPHA
from lookalike.neighbours.graph import Graph
from lookalike.organising import grouping, propagation
from lookalike.organising.checks import outlier_scores
from lookalike.organising.copies.masks import eroded
from lookalike.organising.copies.quantisation import past_step
from lookalike.organising.item_graph import WeightedGraph
from lookalike.organising.maps import umap_layout


def blobs(sizes, seed=0, apart=3):
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    points = apart * rng.normal(size=(len(sizes), 12))[truth] + rng.normal(size=(len(truth), 12))
    distances = cdist(points, points, "sqeuclidean") + np.diag(np.full(len(truth), np.inf))
    near = np.argsort(distances, axis=1)[:, : min(24, len(truth) - 1)]
    graph = Graph(np.arange(len(truth)), near, np.take_along_axis(distances, near, 1))
    return WeightedGraph(graph), truth, points


def indicators(classes):
    known = np.flatnonzero(classes >= 0)
    shape = len(classes), classes.max() + 1
    return sparse.csr_array((np.ones(len(known)), (known, classes[known])), shape)


@pytest.mark.parametrize("most_dense", [2000, 40, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_tree_finds_the_blobs_and_its_cuts_nest(monkeypatch, most_dense, seed):
    monkeypatch.setattr(grouping, "MOST_DENSE", most_dense)
    graph, truth, _ = blobs([60, 12, 30, 45, 26, 30], seed)
    tree = grouping.dendrogram(graph, Progress())
    assert adjusted_rand_score(truth, tree.cut(6)) == 1
    assert tree.natural_count == 6 or most_dense < 6
    for count in (1, 2, 7, 50, len(truth) - 1):
        coarse, fine = tree.cut(count), tree.cut(count + 1)
        assert (len(set(coarse)), len(set(zip(coarse, fine, strict=True)))) == (count, count + 1)
    parts = tree.split(np.flatnonzero(truth < 2))
    assert sorted(map(len, parts)) == [12, 60]


def test_spreading_is_the_closed_form_of_zhou_et_al(monkeypatch):
    monkeypatch.setattr(propagation, "_N_STEPS", 400)
    monkeypatch.setattr(propagation, "_LABELS_AT_A_TIME", 2)
    graph, truth, _ = blobs([20] * 5, apart=0.7)
    given = indicators(np.where(np.arange(100) % 7 == 0, truth, -1))
    weights = graph.weights.toarray()
    links = weights / np.sqrt(np.outer(weights.sum(0), weights.sum(0)))
    exact = np.linalg.solve(np.eye(100) - ALPHA * links, given.toarray())
    exact = exact**2 / exact.sum(axis=0)
    found = propagation.spread_labels(graph.weights, given, Progress())
    np.testing.assert_array_equal(found.classes, np.argsort(-exact)[:, :2])
    np.testing.assert_allclose(found.shares, -np.sort(-exact)[:, :2] / exact.sum(1)[:, None], 1e-3)


def test_a_pictures_own_label_has_no_vote_on_it():
    graph, truth, _ = blobs([20] * 3, apart=0.7)
    before = propagation.leave_one_out_votes(graph.weights, indicators(truth)).toarray()
    truth[5] = 2
    after = propagation.leave_one_out_votes(graph.weights, indicators(truth)).toarray()
    np.testing.assert_allclose(after[5], before[5], atol=1e-9)
    np.testing.assert_allclose(after.sum(axis=1), 1)


def test_strays_are_outliers_even_in_a_huddle():
    graph, truth, _ = blobs([300, 300, 300, 8])
    assert set(truth[np.argsort(-outlier_scores(graph.nearest))[:8]]) == {3}


def test_the_map_keeps_neighbours_and_new_rows_join_their_own():
    graph, truth, points = blobs([50] * 6)
    neighbours = graph.nearest.neighbours
    places = final(umap_layout(graph.weights, neighbours, None, Progress()))
    assert trustworthiness(points, places, n_neighbors=10) > 0.94
    known = np.where(np.arange(300)[:, None] % 10 == 0, np.nan, places)
    again = final(umap_layout(graph.weights, neighbours, known, Progress()))
    is_old = ~np.isnan(known[:, 0])
    np.testing.assert_array_equal(again[is_old], places[is_old])
    nearest = cdist(again[~is_old], again[is_old]).argmin(axis=1)
    np.testing.assert_array_equal(truth[is_old][nearest], truth[~is_old])


@pytest.mark.parametrize("seed", range(8))
def test_a_turned_crop_is_registered_to_a_fraction_of_a_pixel(seed):
    rng, whole = np.random.default_rng(seed), skimage.data.chelsea()[::2, ::2]
    height, width = (rng.uniform(0.55, 0.95, 2) * whole.shape[:2]).astype(int)
    top, left = rng.integers(np.subtract(whole.shape[:2], (height, width)))

    def moved(array):
        return np.rot90(
            array[top : top + height, left : left + width][:, :: (-1) ** seed], seed // 2
        )

    found = register(whole, moved(whole).copy())
    true = moved(np.dstack(np.indices(whole.shape[:2])[::-1])) + 0.5
    own = (np.dstack(np.indices(true.shape[:2])[::-1]) + 0.5) / true.shape[1::-1]
    mapped = (own @ found.matrix[:2, :2].T + found.matrix[:2, 2]) * whole.shape[1::-1]
    assert found.agreement > 0.8
    assert np.abs(mapped - true).max() < 0.3


def test_the_blur_is_scipys_binomial_filter():
    grey = np.random.default_rng(0).uniform(0, 255, (9, 13)).astype(np.float32)
    weights = np.outer(*[[1, 4, 6, 4, 1]] * 2) / 256
    np.testing.assert_allclose(
        smoothed(grey), ndimage.convolve(grey, weights, mode="nearest"), 1e-5
    )


def test_warping_is_scipys_bilinear_interpolation_and_knows_where_it_is_outside():
    rng = np.random.default_rng(0)
    planes, matrix = rng.uniform(0, 255, (2, 9, 13)).astype(np.float32), np.eye(3)
    matrix[:2] += rng.uniform(-0.3, 0.3, (2, 3))
    shares = (np.indices((7, 10))[::-1].T + 0.5) / (10, 7)
    x, y = ((shares @ matrix[:2, :2].T + matrix[:2, 2]) * (13, 9) - 0.5).T
    expected = [ndimage.map_coordinates(one, [y, x], order=1, mode="nearest") for one in planes]
    np.testing.assert_allclose(warped(planes, matrix, (7, 10)), expected, atol=1e-3)
    inside = (x > -1) & (x < 13) & (y > -1) & (y < 9)
    assert not inside.all()
    np.testing.assert_array_equal(covered(matrix, (9, 13), (7, 10)), inside)
    np.testing.assert_allclose(inverse(matrix), np.linalg.inv(matrix), atol=1e-12)


@pytest.mark.parametrize("edge", [False, True])
def test_erosion_is_scipys(edge):
    mask = np.random.default_rng(0).random((20, 31)) > 0.03
    expected = ndimage.binary_erosion(mask, np.ones((5, 5)), border_value=edge)
    np.testing.assert_array_equal(eroded(mask, 2, edge=edge), expected)


@pytest.mark.parametrize("quality", [None, 20, 50, 75])
def test_pixels_show_the_step_of_a_past_compression(quality):
    image, stated = Image.fromarray(skimage.data.camera()), 0
    if quality:
        image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        image = Image.open(buffer)
        stated = np.median([image.quantization[0][k] for k in (1, 8, 9)])
    assert past_step(np.asarray(image)) == pytest.approx(stated, rel=0.1)
