import numpy as np
import pytest
import scipy.fft
from sklearn.decomposition import PCA

from lookalike.images.patches import spread_patches
from lookalike.subspaces.pca import principal_axes, principal_components
from lookalike.transforms import DCT
from lookalike.transforms.basis import Basis
from lookalike.transforms.dct import dct_filters
from tests.pictures import texture


def test_the_dct_is_equation_29_in_jpegs_zigzag_order():
    waves = scipy.fft.dct(np.eye(8), axis=0, norm="ortho")
    zigzag = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1), (3, 0)]
    expected = [np.outer(waves[i], waves[j]).ravel() for i, j in [*zigzag, (7, 7)]]
    np.testing.assert_allclose(dct_filters()[[*range(10), 63]], expected, atol=1e-12)
    assert Basis(np.stack([dct_filters()] * 3)).key == "6ac9afd864a9da09"  # stores hold it


def components(samples):
    return principal_components(samples - samples.mean(axis=0))[1]


@pytest.mark.parametrize(
    ("shape", "find"),
    [((300, 20), principal_axes), ((300, 20), components), ((30, 500), components)],
)
def test_principal_components_agree_with_scikit_learn(shape, find):
    samples = np.random.default_rng(0).normal(5, np.geomspace(30, 1, shape[1]), shape)
    expected = PCA(10, svd_solver="full").fit(samples).components_
    np.testing.assert_allclose(find(samples)[:10], expected, atol=1e-8)


def test_directions_without_variance_are_left_out():
    samples = np.random.default_rng(0).normal(size=(4, 50)).repeat(2, axis=0)
    assert components(samples).shape == (3, 50)


def test_colour_coordinates_interleave_the_channels():
    patches = spread_patches(texture("rust", 0), 50)
    coordinates = DCT.coordinates(patches, 8)
    for index in range(8):
        expected = patches[index % 3] @ dct_filters()[index // 3]
        np.testing.assert_allclose(coordinates[index], expected, atol=1e-3)


@pytest.mark.parametrize("kind", ["down", "moss"])
def test_theorem_6s_matrix_maps_one_bases_coordinates_to_anothers(kind):
    first, second = (Basis(np.random.default_rng(s).normal(size=(3, 64, 64))) for s in (1, 2))
    patches = spread_patches(texture(kind, 0), 50)
    mapped = second.matrix_from(first, len(patches), 40) @ first.coordinates(patches)
    np.testing.assert_allclose(mapped, second.coordinates(patches, 40), atol=0.5)
