import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from lookalike.spectral.banks import COLOUR_BANK, TEXTURE_BANK
from lookalike.spectral.histograms import UNIT, edges, histograms

pictures = st.builds(
    lambda seed, height, width, extra: np.random.default_rng(seed).integers(
        0, 256, (height, width, *extra), np.uint8
    ),
    st.integers(0, 99),
    st.integers(20, 30),
    st.integers(20, 30),
    st.sampled_from([(), (3,)]),
)


@given(pictures)
def test_they_are_numpys_histograms_of_scipys_convolutions(pixels):
    bands = np.atleast_3d(pixels).astype(np.int64)
    filters = TEXTURE_BANK + COLOUR_BANK * (bands.shape[2] == 3)
    for one, counts in zip(filters, histograms(pixels, filters), strict=True):
        response = ndimage.convolve(bands @ one.weights(bands.shape[2]), one.taps, mode="wrap")
        expected = np.histogram(response / UNIT, [-999, *edges(one), 999])[0]
        np.testing.assert_array_equal(counts, expected)


@given(pictures, st.integers(-9, 9), st.integers(-9, 9))
def test_a_shift_changes_nothing(pixels, down, across):
    shifted = np.roll(pixels, (down, across), (0, 1))
    np.testing.assert_array_equal(
        histograms(shifted, TEXTURE_BANK), histograms(pixels, TEXTURE_BANK)
    )


def test_a_flat_picture_excites_no_filter():
    counts = histograms(np.full((5, 3), 255, np.uint8), TEXTURE_BANK)
    assert counts[0, -1] == 15
    assert (counts[1:, 12] == 15).all()
