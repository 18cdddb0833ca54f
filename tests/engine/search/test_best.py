import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from lookalike import Progress, SearchSettings
from lookalike.mixtures import pairs
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods
from lookalike.neighbours import graph
from lookalike.neighbours.diffusion import Diffusion
from lookalike.neighbours.gallery import Gallery
from lookalike.neighbours.short_codes import Codes, Quantiser
from lookalike.representations import likelihood as mixture_cues
from lookalike.representations.multiscale_statistics import STEPS_PER_UNIT, Sketches, sketch
from lookalike.search.invariances import Invariances
from lookalike.search.methods import find_method
from lookalike.spectral.summaries import log_moments, root_histograms
from tests.pictures import texture


def mixtures(seed, count, components=3, dimensions=5):
    rng, shape = np.random.default_rng(seed), (count, components, dimensions)
    parts = (
        rng.dirichlet([2] * components, count),
        rng.normal(0, 4, shape),
        rng.uniform(2, 9, shape),
    )
    return Mixture(*(part.astype(np.float32) for part in parts))


@given(st.integers(0, 999))
def test_between_single_gaussians_the_loss_is_the_kl_divergence(seed):
    both = mixtures(seed, 2, components=1)
    (m, n), (u, v), table = both.means[:, 0], both.variances[:, 0], pairs.pack(both)
    expected = [
        0.5 * (a / b + (m - n) ** 2 / b - 1 + np.log(b / a)).sum() for a, b in ((u, v), (v, u))
    ]
    np.testing.assert_allclose(pairs.losses(table[0], table)[:, 1], expected, rtol=1e-4)


@given(st.integers(0, 999), st.sampled_from([0, 10]))
def test_losses_agree_with_quadrature(seed, knee):
    stack, nodes = mixtures(seed, 2), np.array([-1, 1])[:, None]  # exact for a quadratic

    def under(k, other):
        points = stack.means[0, k] + nodes * np.sqrt(stack.variances[0, k])
        logs = norm.logpdf(points[:, None], stack.means[other], np.sqrt(stack.variances[other]))
        return logsumexp(logs.mean(axis=0).sum(axis=1), b=stack.weights[other])

    deficits = np.array([max(under(k, 0) - under(k, 1), 0) for k in range(3)])
    expected = stack.weights[0] @ (knee * np.log1p(deficits / knee) if knee else deficits)
    table = pairs.pack(stack)
    assert pairs.losses(table[0], table, knee)[0, 1] == pytest.approx(expected, 1e-3, 1e-3)
    assert pairs.losses(table[1], table, knee)[1, 0] == pytest.approx(expected, 1e-3, 1e-3)


def test_summaries_agree_with_scipy_and_numpy():
    a, b = np.random.default_rng(0).normal(size=(2, 4, 300)) * [[1], [2], [3], [9]]
    logs = [scipy.linalg.logm(rows @ rows.T / 300 + 0.1 * np.eye(4)) for rows in (a, b)]
    found = np.linalg.norm(log_moments(a, 0.1) - log_moments(b, 0.1))
    assert found == pytest.approx(np.linalg.norm(logs[0] - logs[1]))
    tents = (1 - np.abs(a[0].clip(-2, 2)[:, None] + 2 - np.arange(5))).clip(0).mean(axis=0)
    np.testing.assert_allclose(root_histograms(a[:1] + 2, 5) ** 2, tents, atol=1e-3)


def test_sketch_distances_are_euclidean_and_see_coarse_texture():
    table = np.array([sketch(texture(k, s)) for k, s in [("down", 0), ("down", 1), ("across", 0)]])
    expected = np.square((table.astype(float) - table[0]) / STEPS_PER_UNIT).sum(axis=1)
    np.testing.assert_allclose(Sketches().distances(table[0], table), expected, rtol=1e-5)
    assert expected[1] < expected[2] / 5


def test_every_view_can_be_undone():
    picture, views = np.arange(6).reshape(2, 3), Invariances(turns=True).views
    assert len({view.turned(picture).tobytes() + bytes([view.turns % 2]) for view in views}) == 8
    assert all((view.turned_back(view.turned(picture)) == picture).all() for view in views)


def gallery_of(rows):
    rng = np.random.default_rng(0)
    sketches = rng.integers(-90, 90, (30, 16)).repeat(10, 0) + rng.integers(-30, 30, (300, 16))
    table = pairs.pack(mixtures(1, 300))
    keys = rows.astype(np.uint64)
    distance = find_method("best").distance(SearchSettings(), Invariances(), rerank=True)
    matrices = dict(
        zip(distance.summed, (table[rows], sketches[rows].astype(np.int8)), strict=True)
    )
    cue = distance.shortlister
    coder = Quantiser.learn(matrices[cue])
    return Gallery(distance, matrices, 1, {cue: Codes(coder, coder.encode(matrices[cue]))}), keys


def exact_neighbours(gallery):
    rows = np.arange(len(gallery))
    distances = np.array([gallery.distances(gallery[row]) for row in rows])
    return np.argsort(distances + 1e9 * np.eye(len(rows)))[:, : graph.N_NEIGHBOURS]


def test_a_large_graph_follows_additions_and_removals(monkeypatch):
    monkeypatch.setattr(graph, "EXACT_SIZE", 10)
    before = graph.link_neighbours(*gallery_of(np.arange(0, 120)), None, Progress())
    gallery, keys = gallery_of(np.delete(np.arange(128), [3, 77]))
    reports = []
    after = graph.link_neighbours(gallery, keys, before, Progress(reports.append))
    exact = exact_neighbours(gallery)
    assert (after.neighbours == exact)[:, :20].all()
    assert (after.neighbours == exact).mean() > 0.99
    assert reports[-1].total < 100


def test_the_index_finds_nearly_all_neighbours_without_comparing_all_pairs(monkeypatch):
    monkeypatch.setattr(graph, "MOST_SCANS", 0)
    monkeypatch.setattr(Gallery, "rough_distances", None)
    gallery, keys = gallery_of(np.arange(257))
    found = graph.link_neighbours(gallery, keys, None, Progress()).neighbours
    assert np.mean(list(map(np.isin, exact_neighbours(gallery)[:, :8], found))) > 0.97


def test_diffusion_solves_the_dense_system_written_out():
    linked = graph.link_neighbours(*gallery_of(np.arange(60)), None, Progress())
    radii, ranks = linked.distances[:, :7].mean(axis=1) + 0.1, np.full((60, 60), 25.0)
    for row, (near, distances) in enumerate(zip(linked.neighbours, linked.distances, strict=True)):
        ranks[row, near[np.argsort(distances / radii[near] ** 0.5)]] = np.arange(1, 25)
    weights = np.exp(-(ranks + ranks.T) / 4) * (np.minimum(ranks, ranks.T) <= 8)
    gallery, tight = gallery_of(np.arange(60))[0], linked.distances[:, :3].mean(axis=1) + 1
    distances = np.array([gallery.distances(gallery[row]) for row in range(60)])
    weights *= np.minimum(1.5 * np.sqrt(np.outer(tight, tight)) / (distances + 1), 1) ** 3
    weights /= np.sqrt(np.outer(*[weights.sum(axis=1)] * 2))
    seeds = np.random.default_rng(0).random(60)
    expected = np.linalg.solve(np.eye(60) - 0.95 * weights, seeds)
    np.testing.assert_allclose(Diffusion.of(linked, 4).spread(seeds), expected, rtol=1e-4)


def test_a_shortlist_keeps_the_exhaustive_top(monkeypatch):
    monkeypatch.setattr(mixture_cues, "N_EXACT", 50)
    stack = mixtures(0, 1000)
    table, first = stack.coefficients(), Mixture.from_array(stack.to_array()[0])
    samples = first.draw(256, rng=np.random.default_rng(0))
    quick, exact = (
        mixture_cues.shortlisted_likelihoods(samples, table),
        mean_log_likelihoods(samples, table),
    )
    np.testing.assert_allclose(np.sort(quick)[-10:], np.sort(exact)[-10:], rtol=1e-5)
    assert (quick <= exact + 1e-3).all()
    assert (quick < exact - 1e-3).sum() > 900
