import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookalike.images.patches import patches_at, spread_corners
from lookalike.io.decode import DecodedImage
from lookalike.items.layout import working_copy
from tests.pictures import texture


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_colour_patches_are_pillows_ycbcr(dtype):
    pixels = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    ybr = np.asarray(Image.fromarray(pixels).convert("YCbCr"), float) - 128
    patches = patches_at(pixels.astype(dtype), np.array([[0, 12], [3, 22]]))
    for index, (y, x) in enumerate([(0, 3), (12, 22)]):
        expected = ybr[y : y + 8, x : x + 8].reshape(64, 3).T
        np.testing.assert_allclose(patches[:, index], expected, atol=1.1)  # Pillow truncates


@given(st.integers(8, 300), st.integers(8, 300), st.integers(1, 500))
def test_patches_lie_inside_the_image(height, width, count):
    rows, columns = spread_corners(height, width, count)
    assert len(rows) == min(count, (height - 7) * (width - 7))
    assert 0 <= rows.min() <= rows.max() <= height - 8
    assert 0 <= columns.min() <= columns.max() <= width - 8


def test_the_first_patches_already_cover_the_image():
    counts, *_ = np.histogram2d(*spread_corners(256, 384, 2000)[:, :256], bins=4)
    assert 12 <= counts.min() <= counts.max() <= 20


@pytest.mark.parametrize(
    ("shape", "expected"),
    [((64, 96), (64, 96)), ((600, 900), (258, 387)), ((9, 36_000), (8, 32_000))],
)
def test_images_are_reduced_never_enlarged_and_keep_room_for_a_patch(shape, expected):
    image = DecodedImage(np.zeros(shape, np.uint8), *shape)
    assert working_copy(image, 100_000).pixels.shape == expected


def test_grey_saved_as_rgb_is_grey_but_one_coloured_pixel_is_colour():
    grey = texture("down", 0)
    rgb = np.dstack([grey] * 3)
    np.testing.assert_array_equal(working_copy(DecodedImage(rgb, 64, 64), 10**5).pixels, grey)
    rgb[5, 5] = 255, 0, 0
    assert working_copy(DecodedImage(rgb, 64, 64), 10**5).pixels.ndim == 3
