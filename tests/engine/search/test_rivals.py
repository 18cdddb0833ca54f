from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

from lookalike import Collection, SearchSettings
from lookalike.representations.histograms import DISTANCES, Correlogram
from lookalike.representations.mrsar import SCALES, window_features
from lookalike.search.invariances import Invariances
from lookalike.search.methods import search_methods
from tests.pictures import save, texture


def score(name, query, image, channels, **settings):
    [cue] = (
        search_methods()[name]
        .distance(SearchSettings(**settings), Invariances(), rerank=False)
        .cues
    )
    matrix = cue.pack([cue.encode(image)], channels)
    return -cue.distances(cue.describe(query, channels), matrix)[0]


@pytest.mark.parametrize(
    ("kind", "bins", "per_axis"), [("down", 192, 192), ("moss", 512, 8), ("rust", 1728, 12)]
)
def test_histogram_intersection_agrees_with_numpy(kind, bins, per_axis):
    first, second = texture(kind, 0), texture(kind, 1, (40, 50))
    channels = 3 if first.ndim == 3 else 1
    counts = [
        np.histogramdd(p.reshape(-1, channels) + 1e-9, per_axis, [(0, 256)] * channels)[0]
        for p in (first, second)
    ]
    expected = np.minimum(*(c / c.sum() for c in counts)).sum()
    assert score("histogram", first, second, channels, histogram_bins=bins) == pytest.approx(
        expected, abs=1e-6
    )


def test_the_correlogram_counts_pairs_by_its_definition():
    pixels = np.random.default_rng(0).choice([10, 100, 250], (12, 15, 3)).astype(np.uint8)
    cells = ((pixels // 64) @ [16, 4, 1]).ravel()
    places = np.indices((12, 15)).reshape(2, -1).T
    apart = np.abs(places[:, None] - places).max(axis=2)
    expected = [
        (apart[np.ix_(cells == c, cells == c)] == k).sum() / max(8 * k * (cells == c).sum(), 1)
        for k in DISTANCES
        for c in range(64)
    ]
    np.testing.assert_allclose(Correlogram().count(pixels), expected)


@pytest.mark.parametrize("scale", SCALES)
def test_an_mrsar_window_is_a_least_squares_fit(scale):
    pixels = texture("across", 0).astype(float)
    y, x = np.indices((21, 21)).reshape(2, -1) + 7  # the second window of the second row
    steps = scale * np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    design = np.column_stack(
        [*(pixels[y + i, x + j] + pixels[y - i, x - j] for i, j in steps), y * 0 + 1]
    )
    weights, squares, *_ = np.linalg.lstsq(design, pixels[y, x])
    expected = [*weights[:4], np.sqrt(squares[0] / 441)]
    np.testing.assert_allclose(window_features(pixels, scale)[7 + 1], expected, atol=2e-3)


def test_mrsar_scores_by_full_covariance_mahalanobis_distance():
    query, image = (texture("down", seed, (120, 120)) for seed in (0, 1))
    ours, theirs = (np.hstack([window_features(p, s) for s in SCALES]) for p in (query, image))
    precision = np.linalg.inv(np.cov(theirs.T, bias=True) + 1e-5 * np.eye(15))
    expected = mahalanobis(ours.mean(axis=0), theirs.mean(axis=0), precision)
    assert score("mrsar", query, image, 1) == pytest.approx(-expected, rel=1e-3)


@pytest.mark.parametrize("method", [name for name in search_methods() if name != "learned"])
def test_every_method_puts_a_copy_first_and_copes_with_flat_and_tiny_images(folder, method):
    save(np.zeros((8, 8), np.uint8), folder / "tiny.png")
    save(np.full((30, 9, 3), (200, 9, 9), np.uint8), folder / "flat.png")
    with Collection.open(folder) as collection:
        collection.update()
        for item in collection.items[::5] + [i for i in collection.items if not i.label]:
            hits = collection.search(item.path, top=None, method=method)
            assert np.isfinite([hit.score for hit in hits]).all()
            assert hits[0].item == item or not item.label
        folder.rename(folder.with_name("offline"))
        assert len(collection.search(collection.items[0], method=method)) == 20


def test_bins_can_be_changed_for_one_search(collection):
    item, coarse = collection.items[0], replace(collection.settings, histogram_bins=8)
    fine, rough = (collection.search(item, method="histogram", settings=s) for s in (None, coarse))
    assert rough[0].score > fine[0].score
