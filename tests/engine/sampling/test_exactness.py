"""Gibbs draws against equation 4, enumerated over every picture of a tiny lattice."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from lookalike.representations.framed import FramedCode
from lookalike.representations.histograms import CellShares, ColourHistogram
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Start
from lookalike.sampling.histogram import HistogramGibbs
from lookalike.sampling.langevin import Energy, FramedEnergy, Langevin
from lookalike.sampling.linear import LinearGibbs
from lookalike.sampling.spectral_gibbs import SpectralGibbs, edge_weights
from lookalike.sampling.spectral_kernel import ROOT_WEIGHT
from lookalike.spectral import histograms as spectral
from lookalike.spectral.banks import COLOUR_BANK, TEXTURE_BANK
from lookalike.spectral.filters import GRADIENTS, INTENSITY, laplacian
from lookalike.subspaces.subspace import Subspace
from tests.pictures import texture

N_DRAWS = 4000


def start_of(shape, n_levels, frozen=None):
    frozen = np.zeros(shape[:2], bool) if frozen is None else np.array(frozen)
    return Start(np.zeros(shape, np.uint8), frozen, np.random.default_rng(0), n_levels)


def roots_of(picture, filters):
    return np.sqrt(spectral.bin_shares(picture, filters))


def assert_draws_follow(chain, start, energy, temperature, spacing=4):
    shape = start.pixels.shape
    every = itertools.product(range(start.n_levels), repeat=start.pixels.size)
    pictures = [np.array(values, np.uint8).reshape(shape) for values in every]
    pictures = [picture for picture in pictures if not picture[start.frozen].any()]
    weights = np.exp(-np.array([energy(picture) for picture in pictures]) / temperature)
    counts = {picture.tobytes(): 0 for picture in pictures}
    for _ in range(N_DRAWS):
        if isinstance(chain, SpectralGibbs):
            chain.draw(temperature, spacing * chain.n_free)
        for _ in range(spacing * isinstance(chain, LinearGibbs)):
            while not chain.draw(temperature):
                pass
        counts[chain.image.tobytes()] += 1

    def p_value(expected):
        rare = expected < 5  # pooled, as the test needs
        seen = np.array(list(counts.values()))
        return chisquare(*([*c[~rare], c[rare].sum() + 5] for c in (seen, expected))).pvalue

    assert p_value(weights / weights.sum() * N_DRAWS) > 0.001
    assert p_value(weights**2 / (weights**2).sum() * N_DRAWS) < 1e-6  # it would notice half the T


@pytest.mark.parametrize(
    ("basis", "target", "n_levels", "temperature"),
    [
        ([[0.6, 0.8, 0.0]], [2, 1, 0], 3, 1.0),  # the third pixel is free
        ([[0.5, 0.5, 0.5, 0.5], [0.5, -0.5, 0.5, -0.5]], [1, 0, 2, 0], 3, 2.0),
        ([[1.0]], [300], 256, 9000.0),  # the target lies outside the grey levels
    ],
)
def test_linear(basis, target, n_levels, temperature):
    basis, target = np.array(basis), np.array([target])
    start = start_of(target.shape, n_levels)
    chain = LinearGibbs(Subspace(np.zeros(target.size), basis), target, start)
    assert_draws_follow(
        chain, start, lambda p: np.square(basis @ (p - target).ravel()).sum(), temperature
    )


FILTERS = (INTENSITY, *GRADIENTS[:2], laplacian(1))


@pytest.mark.parametrize(
    ("target", "n_levels", "frozen", "filters", "temperature"),
    [
        ([[0, 2], [1, 2]], 3, None, FILTERS, 30),
        ([[3, 25]], 30, [[False, True]], (INTENSITY,), 40),
        ([[0, 2, 1], [1, 2, 2]], 3, [[True, False, False], [False, True, False]], FILTERS, 30),
        ([[[0, 1, 1], [1, 0, 0]]], 2, None, (GRADIENTS[0], GRADIENTS[0].on("red")), 6),
    ],
)
def test_whole_histograms(target, n_levels, frozen, filters, temperature):
    target = np.array(target, np.uint8)
    start = start_of(target.shape, n_levels, frozen)
    wanted = spectral.histograms(target, filters)

    def energy(picture):
        found = spectral.histograms(picture, filters)
        transport = edge_weights(filters, wanted.cumsum(axis=1)) * (found - wanted).cumsum(1) ** 2
        return transport.sum() + ROOT_WEIGHT * np.square(np.sqrt(found) - np.sqrt(wanted)).sum()

    chain = SpectralGibbs(filters, roots_of(target, filters), start)
    # A level far from its neighbour's is seldom guessed, so draws are independent only far apart.
    assert_draws_follow(chain, start, energy, temperature, spacing=max(2 * n_levels, 32))


def test_a_subspace_of_histograms():
    target, start = np.array([[0, 2], [1, 2]], np.uint8), start_of((2, 2), 3)
    rows = np.random.default_rng(1).normal(size=(len(FILTERS) * spectral.N_BINS, 5))
    subspace = Subspace(np.zeros(len(rows)), np.linalg.qr(rows)[0].T)
    representation = FilterHistograms(FILTERS, subspace=subspace)

    def energy(picture):  # in counts, of which there are four
        return 4 * np.square(representation.encode(picture) - representation.encode(target)).sum()

    roots = representation.kept_histograms(representation.encode(target))[1]
    assert_draws_follow(SpectralGibbs(FILTERS, roots, start, subspace.basis), start, energy, 0.3)


@pytest.mark.parametrize(("kind", "shape"), [("down", (9, 40)), ("rust", (24, 17))])
def test_the_kept_state_is_that_of_the_picture(kind, shape):
    target, rng = texture(kind, 0, shape), np.random.default_rng(0)
    filters = TEXTURE_BANK + COLOUR_BANK * (target.ndim == 3)
    start = Start(rng.integers(0, 256, target.shape, np.uint8), np.zeros(shape, bool), rng)
    chain = SpectralGibbs(filters, roots_of(target, filters), start)
    chain.draw(5.0, 9 * chain.n_free)
    assert (chain.image != start.pixels).mean() > 0.5
    counts = spectral.histograms(chain.image, filters)
    np.testing.assert_array_equal(chain.lattice.counts, counts.ravel())
    afresh = SpectralGibbs(filters, roots_of(target, filters), replace(start, pixels=chain.image))
    assert chain.mean_energy == afresh.mean_energy
    responses = chain.lattice.responses.reshape(shape[0], len(filters), -1)
    for index, response in enumerate(spectral.responses(chain.image, filters)):
        kept = responses[:, index, : shape[1]] - spectral.origin(filters[index])
        np.testing.assert_array_equal(kept, np.rint(response))


def test_the_colour_histogram():
    code = CellShares(ColourHistogram(bins=3))  # its cells are 86, 85 and 85 levels wide
    target, temperature = np.array([[10, 20, 200]], np.uint8), 0.7
    chain = HistogramGibbs(code, code.encode(target), start_of((1, 3), 256))
    counts = np.zeros((3, 3, 3))
    for _ in range(N_DRAWS):
        for _ in range(2):
            assert chain.draw(temperature)
        counts[tuple(chain.image[0].astype(int) * 3 // 256)] += 1
    weights = np.zeros_like(counts)
    for cells in np.ndindex(counts.shape):
        surplus = 3 - np.minimum(np.bincount(cells, minlength=3), [2, 0, 1]).sum()
        weights[cells] = np.prod(np.take([86, 85, 85], cells)) * np.exp(-surplus / temperature)
    assert chisquare(counts.ravel(), weights.ravel() / weights.sum() * N_DRAWS).pvalue > 0.001


def test_langevin_has_equation_4s_spread_in_a_bowl_and_is_uniform_where_it_is_flat():
    curvatures = np.array([[0.5], [0.02], [0]], np.float32)

    class Bowl(Energy):  # D is the sum of curvature * (value - 100) ** 2
        n_steps, moves_in_a_step, moves_in_an_advance, momentum = 2, 600, 600, 0.9
        hottest = coldest = 4

        def gradient(self, picture, cooled):
            return 2 * curvatures * (picture - 100)

        def move(self, gradient, noise, cooled):
            steps = 0.05 / np.maximum(curvatures, 0.001)
            return np.sqrt(steps) * noise - steps * gradient

    chain = Langevin(Bowl(), start_of((3, 2000), 256))
    assert chain.advance(0)
    assert chain.image.mean(axis=1) == pytest.approx([100, 100, 127.5], rel=0.04)
    assert chain.image.std(axis=1) == pytest.approx([2, 10, 255 / 12**0.5], rel=0.06)


def test_the_framed_gradient_matches_finite_differences_of_the_distance():
    code, rng = FramedCode(side=24, without=frozenset(["bar"])), np.random.default_rng(0)
    wanted = code.encode(texture("down", 0, (24, 20)))
    picture = rng.integers(40, 216, (24, 20)).astype(np.float32)
    gradient = FramedEnergy(code, wanted, picture.shape).gradient(picture, 0)
    for step in (np.sign(gradient), np.sign(gradient) * (rng.random(picture.shape) < 0.3)):
        ahead, behind = (np.square(code.encode(picture + s) - wanted).sum() for s in (step, -step))
        assert (ahead - behind) / 2 == pytest.approx(np.sum(gradient * step), rel=0.03)
