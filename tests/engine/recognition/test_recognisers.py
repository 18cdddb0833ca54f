import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier

from lookalike.classifiers.classifier import Training
from lookalike.classifiers.confidence import temperature_for
from lookalike.classifiers.ridge import left_out_scores
from lookalike.images.moving import Move, moved, padding_for
from lookalike.recognition.filter_selection import select_filters
from lookalike.recognition.recogniser import recognisers
from lookalike.spectral.banks import BANK_SIZE, default_bank
from tests.pictures import texture


def blobs(seed, each=6, n_classes=4, spread=1.5):
    centres = np.random.default_rng(0).normal(size=(n_classes, 20))
    classes = np.repeat(np.arange(n_classes), each)
    noise = np.random.default_rng(seed).normal(size=(len(classes), 20))
    return (centres[classes] + spread * noise).astype(np.float32), classes


def test_pca_agrees_with_scikit_learn():
    (vectors, classes), (tests, _) = blobs(1), blobs(2, each=25)
    found = recognisers()["pca"].fit(Training(vectors, classes, 5)).predict(tests)
    pca = PCA(5, svd_solver="full").fit(vectors)
    oracle = KNeighborsClassifier(1).fit(pca.transform(vectors), classes)
    assert (found.nearest == oracle.kneighbors(pca.transform(tests))[1][:, 0]).all()
    assert (found.scores.argmax(axis=1) == oracle.predict(pca.transform(tests))).all()


@pytest.mark.parametrize(("size", "expected"), [({"components": 2}, 2), ({"ratio": 1e-4}, 20)])
def test_the_subspaces_take_pcas_dimension(size, expected):
    training = Training(*blobs(1), **size)
    found = {n: recognisers()[n].fit(training).codes.shape[1] for n in ("pca", "ica", "rca", "fda")}
    assert found == {"pca": expected, "ica": expected, "rca": expected, "fda": min(expected, 3)}


@given(st.integers(1, 1000))
def test_decisive_images_are_equation_5_written_out(seed):
    (vectors, classes), (tests, _) = blobs(seed, spread=3), blobs(seed + 1, spread=3)
    model = recognisers()["pca"].fit(Training(vectors, classes, 4))
    found, codes = model.predict(tests), model.project(tests)

    def labels(without):
        kept = np.arange(len(classes)) != without
        gaps = np.linalg.norm(codes[:, None] - model.codes[kept], axis=2)
        return classes[kept][gaps.argmin(axis=1)]

    for image, label in enumerate(classes):
        expected = (labels(-1) == label) & (labels(image) != label)
        assert ((found.nearest == image) & found.decisive).tolist() == expected.tolist()


def test_the_closed_form_is_refitting_without_each_image():
    vectors, classes = blobs(3)
    kernel, targets = (
        np.exp(-np.square(vectors[:, None] - vectors).sum(2) / 99.0),
        np.eye(4)[classes],
    )
    for image, scores in enumerate(left_out_scores(kernel, 0.01, targets)):
        rest = np.arange(len(classes)) != image
        oracle = KernelRidge(0.01, kernel="precomputed").fit(kernel[rest][:, rest], targets[rest])
        np.testing.assert_allclose(scores, oracle.predict(kernel[[image]][:, rest])[0], atol=1e-4)


def test_selection_starts_with_the_filters_that_tell_labels_apart():
    rng, classes = np.random.default_rng(0), np.repeat(np.arange(4), 8)
    histograms = rng.normal(size=(32, 40, 5)).astype(np.float32)
    histograms[:, 7] += 4 * classes.clip(max=2)[:, None]
    histograms[:, 31] += 4 * (classes == 3)[:, None]
    chosen = select_filters(histograms, classes, lambda: None)
    assert set(chosen[:2]) == {7, 31}
    assert len(set(chosen)) == BANK_SIZE == len(set(default_bank()))


def test_confidence_recovers_a_known_temperature_and_is_never_certain():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 5))
    truths = np.array([rng.choice(5, p=chances) for chances in softmax(3 * scores, axis=1)])
    assert 1 / temperature_for(scores, truths) == pytest.approx(3, rel=0.1)
    flawless = np.eye(2)[[0, 1] * 4]
    assert softmax(flawless[0] / temperature_for(flawless, flawless.argmax(axis=1)))[
        0
    ] == pytest.approx(0.9, abs=0.01)


@given(st.integers(-9, 9), st.integers(-9, 9), st.integers(-180, 180))
def test_a_move_clips_nothing_and_carries_the_picture_as_asked(right, down, degrees):
    picture, move = np.zeros((24, 40), np.uint8), Move(right, down, degrees)
    picture[1:-1, 1:-1] = 200
    found = moved(picture, move, padding_for([move], 24, 40))
    assert int(found.sum()) == pytest.approx(int(picture.sum()), rel=0.02)
    middle = (np.array(found.shape) - 1) / 2
    np.testing.assert_allclose(ndimage.center_of_mass(found) - middle, [down, right], atol=0.1)


def test_a_quarter_turn_is_anticlockwise():
    picture = texture("moss", 0)
    assert (moved(picture, Move(degrees=90), 0) == np.rot90(picture)).all()
