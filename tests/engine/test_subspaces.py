import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lookalike.subspaces.fda import discriminants
from lookalike.subspaces.subspace import (
    TrainingVectors,
    learn_fda,
    learn_ica,
    learn_pca,
    learn_rca,
)

RNG = np.random.default_rng(0)
CLASSES = np.arange(120) % 4
SAMPLES = RNG.laplace(size=(120, 9)) * 2.0 ** -np.arange(9) + RNG.normal(size=(4, 9))[CLASSES] / 9


def test_unshrunk_discriminants_are_scikit_learns():
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(SAMPLES, CLASSES).scalings_[:, :3]
    ours = discriminants(SAMPLES, CLASSES, shrinkage=0)
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs.T), rtol=1e-3, atol=1e-5)


def test_the_ratio_keeps_the_eigenvalues_above_it():
    values = np.linalg.eigvalsh(np.cov(SAMPLES.T))
    assert (
        TrainingVectors(SAMPLES, CLASSES, ratio=0.01).n_components
        == (values > values[-1] / 100).sum()
    )


def test_all_share_pcas_dimension_and_ica_its_span():
    training = TrainingVectors(SAMPLES, CLASSES, 5)
    pca, ica, rca, fda = (f(training).basis for f in (learn_pca, learn_ica, learn_rca, learn_fda))
    assert [len(basis) for basis in (pca, ica, rca, fda)] == [5, 5, 5, 3]
    assert subspace_angles(pca.T, ica.T).max() == pytest.approx(0, abs=1e-5)
