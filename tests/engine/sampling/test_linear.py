import itertools

import numpy as np
import pytest
from lookalike.sampling.verdict import neighbour_distance
from scipy.stats import chisquare
from sklearn.decomposition import PCA

import lookalike
from lookalike.representations.linear import LinearRepresentation
from lookalike.sampling.linear import LinearGibbs
from lookalike.studies.generalization import sampling
from tests.pictures import save, texture, write_textures


@pytest.mark.parametrize(
    ("basis", "target", "n_levels", "temperature"),
    [
        ([[0.6, 0.8, 0.0]], [2.0], 3, 1.0),  # the third pixel is free
        ([[0.5, 0.5, 0.5, 0.5], [0.5, -0.5, 0.5, -0.5]], [1.0, 0.3], 3, 2.0),
        ([[1.0]], [300.0], 256, 9000.0),  # the target lies outside the grey levels
    ],
)
def test_draws_follow_equation_4_enumerated(basis, target, n_levels, temperature):
    basis = np.array(basis)
    states = np.array(list(itertools.product(range(n_levels), repeat=basis.shape[1])))
    exact = np.exp(-((states @ basis.T - target) ** 2).sum(axis=1) / temperature)
    representation = LinearRepresentation(np.zeros(basis.shape[1]), basis)
    rng = np.random.default_rng(0)
    chain = LinearGibbs(representation, np.array(target), rng=rng, n_levels=n_levels)
    counts = np.zeros([n_levels] * basis.shape[1])
    for _ in range(8000):
        for _ in range(3):
            chain.sweep(temperature)
        counts[tuple(chain.image)] += 1
    expected = exact / exact.sum() * 8000
    rare = expected < 5  # pooled, as the test needs
    pooled = [[*c[~rare], c[rare].sum() + 5] for c in (counts.ravel(), expected)]
    assert chisquare(*pooled).pvalue > 0.001


@pytest.mark.parametrize("kind", ["across", "rust"])
def test_a_sample_has_the_images_coefficients_yet_looks_nothing_like_it(tmp_path, kind):
    folder = write_textures(tmp_path / "one", each=20, kinds=[kind])
    path = folder / kind / f"{kind}0.png"
    result = lookalike.sample(path, representation="pca", collection=folder, components=8)
    images = np.array([texture(kind, seed).ravel() for seed in range(20)], float)
    pca = PCA(8, svd_solver="full").fit(images)
    wanted, drawn = pca.transform([images[0], result.image.ravel()])
    assert np.linalg.norm(drawn - wanted) == pytest.approx(result.distance, abs=0.05)
    assert result.distance < 0.002 * np.linalg.norm(wanted)
    assert result.matched
    assert result.image.shape == texture(kind, 0).shape
    assert np.abs(result.image.ravel() - images[0]).mean() > 40
    expected = pca.inverse_transform([wanted])[0].clip(0, 255)
    np.testing.assert_allclose(result.reconstruction.ravel(), expected, atol=0.6)


def test_seeds_repeat_and_differ_and_noise_has_not_matched(collection):
    item = collection.items[0]
    first, again, other = (lookalike.sample(item, collection=collection, seed=s) for s in (1, 1, 2))
    np.testing.assert_array_equal(first.image, again.image)
    assert (first.image != other.image).mean() > 0.9
    assert not next(sampling(item, "pca", collection, 50, 0, lookalike.Progress())).matched


def test_neighbour_distance_ignores_copies():
    assert neighbour_distance(np.array([[0.0], [0], [3], [10], [10]])) == 3


def test_pca_says_what_it_needs(tmp_path):
    path = save(texture("down", 0), tmp_path / "lonely" / "a.png")
    with pytest.raises(lookalike.LookalikeError, match="give its folder"):
        lookalike.sample(path, representation="pca")
    with pytest.raises(lookalike.LookalikeError, match="at least two"):
        lookalike.sample(path, representation="pca", collection=path.parent)
