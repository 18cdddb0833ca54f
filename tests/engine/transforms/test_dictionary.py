from functools import partial

import numpy as np
import pytest
import pywt
from scipy.stats import kurtosis

from lookalike import Cancelled, Progress
from lookalike.images.patches import spread_patches
from lookalike.subspaces.ica import best_angles, comon_ica, fast_ica
from lookalike.transforms import DCT, TRANSFORMS
from lookalike.transforms.wavelet import COMMON_FAMILIES, wavelet_filters
from tests.pictures import texture

ICAS = [partial(fast_ica, seed=0), comon_ica]


@pytest.mark.parametrize("ica", ICAS, ids=["fastica", "comon"])
@pytest.mark.parametrize("seed", range(3))
def test_ica_recovers_known_mixed_sources(ica, seed):
    rng, n = np.random.default_rng(seed), 8000
    sources = np.array(
        [
            rng.laplace(size=n),
            rng.uniform(size=n),
            rng.choice([-1, 1], n),
            np.sin(np.arange(n) / 7),
            rng.exponential(size=n),
        ]
    )
    mixed = rng.normal(size=(5, 5)) @ sources + 10
    recovered = ica(mixed.T, check=lambda: None) @ mixed
    correlations = np.abs(np.corrcoef(sources, recovered)[:5, 5:])
    assert sorted(correlations.argmax(axis=1)) == [0, 1, 2, 3, 4]
    assert correlations.max(axis=1).min() > 0.99


@pytest.mark.parametrize("ica", ICAS, ids=["fastica", "comon"])
def test_ica_can_be_cancelled(ica):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        ica(np.random.default_rng(0).laplace(size=(100, 4)), check=progress.check)


def test_comons_angle_maximises_the_squared_kurtoses_of_the_turned_data():
    def turned(pair, angle):
        return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ pair

    raw = np.random.default_rng(0).laplace(size=(2, 3000))
    raw -= raw.mean(axis=1, keepdims=True)
    pair = turned(np.linalg.solve(np.linalg.cholesky(np.cov(raw, bias=True)), raw), 0.4)
    angles = np.linspace(-np.pi / 4, np.pi / 4, 500)
    contrast = [(kurtosis(turned(pair, angle), axis=1) ** 2).sum() for angle in angles]
    assert best_angles(pair[None])[0] == pytest.approx(angles[np.argmax(contrast)], abs=0.004)


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("family", COMMON_FAMILIES)
def test_wavelet_filters_give_pywavelets_coefficients(family):
    patch = np.random.default_rng(0).normal(size=(8, 8))
    coarse, *levels = pywt.wavedec2(patch, family, mode="periodization", level=3)
    expected = np.concatenate([coarse, *(band for level in levels for band in level)], axis=None)
    np.testing.assert_allclose(wavelet_filters(family) @ patch.ravel(), expected, atol=1e-10)


def learn(name, patches, order="variance"):
    channels = [patches, patches[:0], patches[:0]]
    return TRANSFORMS[name].learn(
        channels, order=order, wavelet="bior2.2", seed=0, progress=Progress()
    )


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("flat", [False, True])
def test_bases_have_unit_functions_by_falling_variance(name, flat):
    patches = spread_patches(texture("across", 0), 1000)[0] * (not flat)
    filters = learn(name, patches).filters[0]
    np.testing.assert_allclose(np.linalg.norm(np.linalg.inv(filters), axis=0), 1)
    variances = (patches @ filters.T).var(axis=0)
    assert (np.diff(variances) <= 1e-6).all()


def test_frequency_order_is_kept_where_it_is_defined():
    patches = spread_patches(texture("across", 0), 1000)[0]
    assert learn("dct", patches, "frequency") == DCT != learn("dct", patches)
    assert learn("pca", patches, "frequency") == learn("pca", patches)


@pytest.mark.slow
def test_fastica_stays_invertible_among_gaussian_directions():
    rng = np.random.default_rng(0)
    samples = np.hstack([rng.laplace(size=(2000, 4)), rng.normal(size=(2000, 28))])
    outputs = samples @ fast_ica(samples, seed=0, check=lambda: None).T
    np.testing.assert_allclose(np.cov(outputs.T, bias=True), np.eye(32), atol=1e-7)
