"""Gibbs from coarse to fine."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import lookalike
from lookalike.sampling.spectral_gibbs import _enlarged
from tests.pictures import texture


def roughness(picture):
    return np.abs(np.diff(picture.astype(float), 2, axis=1)).mean()


def test_a_coloured_object_on_a_flat_ground_comes_out_whole():
    y, x = np.indices((40, 40)) - 20
    disc = gaussian_filter(1.0 * (np.hypot(y, x) < 11), 1)[..., None]
    target = np.rint(25 + disc * [200, 70, 10]).astype(np.uint8)
    drawn = lookalike.sample(target, sampler="gibbs")
    assert drawn.distance < 0.1 * drawn.start_distance
    is_object = drawn.image[..., 0] > 125
    assert is_object.mean() == pytest.approx((disc > 0.5).mean(), abs=0.02)
    assert (is_object == np.roll(is_object, 1, axis=0)).mean() > 0.95  # and not speckle


def test_detail_comes_as_it_cools_and_frozen_pixels_never_change():
    target, frozen = texture("down", 0, (45, 70)), np.zeros((45, 70), bool)
    frozen[5:12, 9:30] = True
    drawn = lookalike.sample(target, sampler="gibbs", frozen=frozen)
    assert drawn.distance < 0.2 * drawn.start_distance
    assert roughness(drawn.pictures[3][20:]) < 0.5 * roughness(drawn.image[20:])
    assert all((picture[frozen] == target[frozen]).all() for picture in drawn.pictures)


def test_enlarging_leaves_no_seam():
    small = texture("rust", 0, (8, 12))
    shifted = _enlarged(np.roll(small, (3, 5), (0, 1)), 32, 48)
    np.testing.assert_array_equal(shifted, np.roll(_enlarged(small, 32, 48), (12, 20), (0, 1)))
