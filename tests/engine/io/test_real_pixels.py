"""Which pixels are real, what size they have, and how they lay in their file."""

import numpy as np
import pytest
import tifffile

from lookalike.io.decode import decode
from lookalike.io.raster import as_stored
from lookalike.io.reading import Reading, ReadOptions
from tests.pictures import save, texture

COLOUR = texture("rust", 0, (48, 64))
GREY = texture("down", 0, (48, 64))
REAL = np.add.outer(np.arange(48), 2 * np.arange(64)) > 50


def holed(filler, kind):
    return np.where(REAL, GREY.astype(kind) + 1, np.array(filler, kind))


@pytest.mark.parametrize(
    ("filler", "kind", "declared"),
    [
        (np.nan, "f4", False),
        (-np.inf, "f8", False),
        (-9999, "f4", False),
        (np.finfo("f4").min, "f4", False),
        (9.96921e36, "f4", False),
        (-32768, "i2", False),
        (65535, "u2", True),
        (0, "u1", True),
    ],
)
def test_no_data_is_not_real(tmp_path, filler, kind, declared):
    tags = [(42113, "s", 0, str(filler))] if declared else []
    tifffile.imwrite(tmp_path / "a.tif", holed(filler, kind), extratags=tags)
    np.testing.assert_array_equal(decode(tmp_path / "a.tif").real, REAL)


@pytest.mark.parametrize(
    "samples",
    [
        holed(0, "u2"),
        holed(65535, "u2"),
        np.where(REAL, GREY.astype(int) * 257 - 32768, -32768).astype("i2"),
        np.where(REAL, 32767, -32768).astype("i2"),
    ],
    ids=["black", "saturated", "signed black", "two levels"],
)
def test_the_ends_of_a_scale_are_real(tmp_path, samples):
    tifffile.imwrite(tmp_path / "a.tif", samples)
    assert decode(tmp_path / "a.tif").real is None


@pytest.mark.parametrize("samples", [COLOUR, GREY * np.uint16(257)], ids=["colour", "deep"])
def test_a_maps_own_mask_says_what_is_real(tmp_path, samples):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(samples, metadata=None, extratags=[(34735, "H", 4, (1, 1, 0, 0))])
        file.write(REAL, subfiletype=4, photometric="mask", metadata=None)
    image = decode(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.real, REAL)
    np.testing.assert_allclose(
        image.pixels[REAL], (COLOUR if samples.ndim == 3 else GREY)[REAL], atol=1e-3
    )


def test_a_palette_or_a_deep_png_can_name_the_value_that_is_not_real(tmp_path):
    palette = np.random.default_rng(0).integers(2**16, size=(3, 256), dtype="u2")
    tags = [(42113, "s", 0, "0")]
    tifffile.imwrite(tmp_path / "a.tif", holed(0, "u1"), colormap=palette, extratags=tags)
    save(holed(999, "u2"), tmp_path / "a.png", transparency=999)
    for name in ("a.tif", "a.png"):
        np.testing.assert_array_equal(decode(tmp_path / name).real, REAL)


def test_a_pixel_is_real_if_any_band_that_is_read_has_a_value(tmp_path):
    bands = np.dstack([holed(np.nan, "f4"), GREY])
    tifffile.imwrite(path := tmp_path / "a.tif", bands, planarconfig="contig")
    assert decode(path).real is None
    np.testing.assert_array_equal(decode(path, options=ReadOptions(channel=0)).real, REAL)


def test_what_is_transparent_is_not_real_but_a_veil_or_a_gloss_map_hides_nothing(tmp_path):
    def real(cover, **options):
        path = save(np.dstack([COLOUR, cover]).astype("u1"), tmp_path / "a.png")
        return decode(path, options=ReadOptions(**options)).real

    np.testing.assert_array_equal(real(REAL * 255), REAL)
    for found in (real(REAL * 255, alpha="ignore"), real(0 * GREY + 100), real(GREY // 6)):
        assert found is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_mask_and_the_pixels_size_are_turned_with_the_picture(tmp_path, orientation):
    stated = {"resolution": (1, 0.5), "metadata": {"unit": "um"}, "imagej": True}
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "a.tif", holed(np.nan, "f4"), extratags=tags, **stated)
    image = decode(tmp_path / "a.tif")
    reading = Reading.from_json(image.reading.to_json())
    np.testing.assert_array_equal(as_stored(image.real, reading.orientation), REAL)
    expected = (1e-6, 2) if orientation < 5 else (2e-6, 0.5)
    assert (reading.pixel_size, reading.pixel_aspect) == expected
