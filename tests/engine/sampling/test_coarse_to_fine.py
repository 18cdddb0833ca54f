"""Gibbs from coarse to fine."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import lookalike
from lookalike.sampling.spectral_gibbs import _coarsest_reduction, _enlarged
from lookalike.spectral.banks import TEXTURE_BANK
from lookalike.spectral.filters import gabor
from lookalike.spectral.histograms import responses, spectral_vector
from tests.pictures import texture


def roughness(picture):
    return np.abs(np.diff(picture.astype(float), 2, axis=1)).mean()


@pytest.mark.slow
def test_a_coloured_object_on_a_flat_ground_comes_out_whole():
    y, x = np.indices((40, 40)) - 20
    disc = gaussian_filter(1.0 * (np.hypot(y, x) < 11), 1)[..., None]
    target = np.rint(25 + disc * [200, 70, 10]).astype(np.uint8)
    drawn = lookalike.sample(target, sampler="gibbs")
    assert drawn.distance < 0.125 * drawn.start_distance
    assert roughness(drawn.pictures[3]) < roughness(drawn.image)
    is_object = drawn.image[..., 0] > 125
    assert is_object.mean() == pytest.approx((disc > 0.5).mean(), abs=0.02)
    assert (is_object == np.roll(is_object, 1, axis=0)).mean() > 0.95  # and not speckle


def test_frozen_pixels_never_change_at_any_level():
    target, frozen = texture("down", 0, (33, 45)), np.zeros((33, 45), bool)
    frozen[5:12, 9:30] = True
    drawn = lookalike.sample(target, sampler="gibbs", frozen=frozen)
    assert drawn.distance < 0.2 * drawn.start_distance
    assert all((picture[frozen] == target[frozen]).all() for picture in drawn.pictures)


def test_enlarging_leaves_no_seam():
    small = texture("rust", 0, (8, 12))
    shifted = _enlarged(np.roll(small, (3, 5), (0, 1)), 32, 48)
    np.testing.assert_array_equal(shifted, np.roll(_enlarged(small, 32, 48), (12, 20), (0, 1)))


@pytest.mark.parametrize(("blur", "expected"), [(0, [1]), (1.2, [2, 4]), (12, [16])])
def test_the_code_alone_says_how_far_a_picture_can_be_reduced(blur, expected):
    field = gaussian_filter(np.random.default_rng(0).normal(size=(128, 128)), blur, mode="wrap")
    picture = np.rint(128 + 30 * (field - field.mean()) / field.std()).clip(0, 255).astype(np.uint8)
    roots = spectral_vector(picture, TEXTURE_BANK).reshape(len(TEXTURE_BANK), -1)
    assert _coarsest_reduction(TEXTURE_BANK, roots) in expected


def test_a_reduced_filter_responds_to_a_reduced_picture_as_the_filter_does_to_the_whole():
    field = gaussian_filter(np.random.default_rng(0).normal(size=(64, 64)), 2, mode="wrap")
    picture, one = 128 + 30 * field / field.std(), gabor(12, 45)
    [whole], [reduced] = responses(picture, [one]), responses(picture[::2, ::2], [one.reduced(2)])
    assert np.std(reduced - whole[::2, ::2]) < 0.15 * whole.std()
