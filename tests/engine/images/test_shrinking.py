import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookalike.images.shrinking import shrink

SIDES = st.tuples(st.integers(1, 30), st.floats(1, 5.9))
KINDS = st.sampled_from([Image.Resampling.HAMMING, Image.Resampling.BILINEAR])


@given(SIDES, SIDES, KINDS, st.sampled_from([(), (3,)]))
def test_it_agrees_with_pillow_but_for_rounding(down, across, kind, bands):
    shape = [round(side * factor) for side, factor in (down, across)]
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, *bands), np.uint8)
    expected = Image.fromarray(pixels).resize((across[0], down[0]), kind)
    np.testing.assert_allclose(shrink(pixels, down[0], across[0], kind), np.int16(expected), atol=1)
