"""Which values of a deep image become black and white."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis.extra.numpy import arrays

from lookalike import read_image
from lookalike.io.decode import decode
from lookalike.io.ranges import common_ranges, describe_range, describe_ranges
from lookalike.io.reading import Reading, ReadOptions
from lookalike.io.tones import tone_array
from tests.pictures import save, texture

GREY = texture("across", 0, (96, 128))
RNG = np.random.default_rng(0)
TEN_BITS = (GREY * 3.3 + RNG.uniform(40, 44, GREY.shape)).astype(np.uint16)


@pytest.fixture
def read(tmp_path):
    def read(samples, no_data=None, **options):
        tags = [] if no_data is None else [(42113, "s", 0, repr(float(no_data)))]
        model = "rgb" if samples.ndim == 3 else "minisblack"
        tifffile.imwrite(tmp_path / "a.tif", samples, photometric=model, extratags=tags)
        return decode(tmp_path / "a.tif", options=ReadOptions(**options))

    return read


def where(part):
    mask = np.zeros(GREY.shape, bool)
    mask[part] = True
    return mask


CLEAN = {
    "10 bits": TEN_BITS,
    "signed": TEN_BITS.astype(np.int16),
    "32 bits": TEN_BITS.astype(np.int32) * 300,
    "a narrow band": TEN_BITS + 9000,
    "floats to 1": (TEN_BITS / 1023).astype(np.float32),
    "floats in units": TEN_BITS * np.float32(1.7),
}
EXTREME = {
    "a hot pixel": where((9, 9)),
    "a hot row": where(9),
    "a highlight": where(np.s_[20:32, 20:32]),
    "many hot pixels": RNG.random(GREY.shape) < 0.005,
}


@pytest.mark.parametrize("fault", EXTREME)
@pytest.mark.parametrize("kind", CLEAN)
def test_a_few_extreme_values_leave_the_rest_alone(read, kind, fault):
    clean, mask = CLEAN[kind], EXTREME[fault] & (GREY.min() < GREY) & (GREY.max() > GREY)
    faulty = clean.copy()
    faulty[mask] = (
        clean.max()
        * np.random.default_rng(1).uniform(1, 1.2, mask.sum())
        * (5 if clean.max() < 9000 or clean.itemsize > 2 else 3)
    )
    pixels = read(faulty).pixels
    np.testing.assert_allclose(pixels[~mask], read(clean).pixels[~mask], atol=1e-3)
    assert pixels[mask].min() == 255
    assert pixels[~mask].std() > 20


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("rows", [1, 60])
@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("i2", -32768),
        ("i2", -999),
        ("u2", 65535),
        ("i4", -(2**31)),
        ("f4", -9999),
        ("f4", np.finfo("f4").min),
        ("f4", np.finfo("f4").max),
        ("f8", np.finfo("f8").min),
    ],
)
def test_no_data_of_any_extent_sets_no_range(read, kind, value, rows, declared):
    samples = TEN_BITS.astype(kind)
    samples[:rows] = value
    pixels = read(samples, value if declared else None).pixels
    np.testing.assert_allclose(pixels[rows:], read(samples[rows:]).pixels, atol=1e-3)
    filling = np.median(pixels[rows:]) if declared else 255 * (value > 0)
    np.testing.assert_allclose(pixels[:rows], filling, atol=1e-3)


def test_one_value_past_a_power_of_two_changes_no_brightness(read):
    other = TEN_BITS.copy()
    other[0, 0] = 1030
    np.testing.assert_allclose(read(other).pixels[1:], TEN_BITS[1:] / 1023 * 255, atol=1e-3)


def test_sparse_cells_on_a_dark_ground_are_not_taken_for_highlights(read):
    rows, columns = np.indices(GREY.shape)
    cell = 3800 * np.exp(-((rows - 40) ** 2 + (columns - 50) ** 2) / 18)
    samples = (cell + np.random.default_rng(0).poisson(100, GREY.shape)).astype(np.uint16)
    np.testing.assert_allclose(read(samples).pixels, samples / 4095 * 255, atol=1e-3)


@pytest.mark.parametrize(
    "twin",
    [GREY // 12, GREY // 16 + 120, np.where(GREY > 240, GREY, GREY // 16)],
    ids=["dark", "dull", "stars"],
)
@pytest.mark.parametrize(
    ("widen", "error"),
    [
        (lambda p: p.astype(np.uint16) * 257, 1e-3),
        (lambda p: p.astype(np.uint16) * 16, 1),
        (lambda p: np.rint(p * (4095 / 255)).astype(np.uint16), 0.05),
        (lambda p: p.astype(np.float32) / 255, 1e-3),
    ],
    ids=["16 bits", "shifted to 12", "scaled to 12", "floats"],
)
def test_a_twin_equals_its_original_however_dark_or_dull(read, twin, widen, error):
    np.testing.assert_array_equal(read(twin).pixels, twin)
    np.testing.assert_allclose(read(widen(twin)).pixels, twin, atol=error)


@pytest.mark.parametrize(
    "samples",
    [GREY + np.uint16(30000), GREY / 50 + 290, GREY.astype(np.int32) - 10**6, GREY / 1e4 + 0.5],
    ids=["counts", "kelvins", "negative", "floats"],
)
def test_a_narrow_band_fills_the_range(read, samples):
    np.testing.assert_allclose(
        read(samples).pixels, (GREY - GREY.min()) / np.ptp(GREY) * 255, atol=0.01
    )


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "i8", "f4"])
@pytest.mark.parametrize("numbers", [(0, 1), (0, 1, 2, 3), (1, 2, 6, 12)])
def test_class_numbers_are_far_apart(read, kind, numbers):
    classes = np.take(numbers, np.indices(GREY.shape)[1] * len(numbers) // 128)
    shades = np.unique(read(classes.astype(kind)).pixels)
    assert len(shades) == len(numbers)
    assert np.ptp(shades) > 230


def test_a_mask_in_a_png_is_visible_but_a_dark_jpeg_stays_dark(tmp_path):
    assert read_image(save(GREY // 64, tmp_path / "mask.png")).max() == 255
    assert read_image(save(GREY // 64, tmp_path / "night.jpg")).max() < 8


def test_a_collections_range_gives_one_exposure_one_brightness(read):
    files = [TEN_BITS // 5, TEN_BITS, TEN_BITS + TEN_BITS // 2]
    common = common_ranges(Reading.from_json(read(one).reading.to_json()) for one in files)
    assert describe_ranges(common) == "0 to 4,095"
    for samples in files:
        image = read(samples, common=common)
        np.testing.assert_allclose(image.pixels, samples / 4095 * 255, atol=1e-3)
    assert image.reading.steps == (
        "Values 0 to 4,095 run from black to white, as in the whole collection",
    )


def test_files_that_the_collections_range_does_not_suit_keep_their_own(read):
    odd = [GREY * np.uint16(257), GREY / 255, GREY // np.int16(64), TEN_BITS * 61]
    odd.append((GREY // 2).astype(np.int8))
    common = common_ranges(read(one).reading for one in [TEN_BITS] * 9 + odd)
    assert describe_ranges(common) == "0 to 1,023; 0 to 1"
    for samples in odd:
        np.testing.assert_array_equal(read(samples, common=common).pixels, read(samples).pixels)


def test_one_file_that_dips_below_zero_does_not_grey_the_others(read):
    mask = GREY // np.int16(64) - np.int16(1)
    common = common_ranges(read(one).reading for one in [TEN_BITS] * 3 + [mask])
    np.testing.assert_allclose(read(TEN_BITS, common=common).pixels, read(TEN_BITS).pixels, atol=1)


def test_a_twin_stays_one_among_deeper_files(read):
    pixels = read(GREY * np.uint16(16), common=((0, 65535),)).pixels
    np.testing.assert_allclose(pixels, GREY, atol=1)


def test_the_users_range_overrides_every_other(read):
    image = read(GREY * np.uint16(257), levels=(0, 257 * 51), common=((0, 1023),))
    np.testing.assert_allclose(image.pixels, np.minimum(GREY * 5.0, 255), atol=1e-3)


def test_a_margin_sets_no_range(read):
    samples = np.vstack([TEN_BITS, TEN_BITS[:30] * 60])
    pixels = read(samples, margin=(0, 0, 30, 0)).pixels
    np.testing.assert_array_equal(pixels[:96], read(TEN_BITS).pixels)
    assert pixels.shape == samples.shape


def test_high_dynamic_range_shows_both_shadows_and_highlights(read, tmp_path):
    light = (GREY / np.float32(128) + 0.1) * np.repeat(np.float32([1, 10, 10, 1000]), 32)
    light = np.dstack([light] * 3)
    (tmp_path / "a.hdr").write_bytes(imagecodecs.rgbe_encode(light))
    for image in (read(light), decode(tmp_path / "a.hdr")):
        shadows, highlights = image.pixels[:, :32, 1], image.pixels[:, 96:, 1]
        assert 20 < shadows.mean() < highlights.mean() < 254
        for part in (shadows, highlights):
            assert (
                np.corrcoef(
                    part.ravel(), GREY[:, :32].ravel() if part is shadows else GREY[:, 96:].ravel()
                )[0, 1]
                > 0.8
            )
        assert "tone-mapped" in image.reading.steps[0]
    np.testing.assert_allclose(read(light * 64).pixels, read(light).pixels, atol=0.01)


@given(arrays(np.int16, (5, 5, 1)) | arrays(np.uint32, (5, 5, 1)) | arrays(np.float32, (5, 5, 1)))
def test_any_samples_become_tones_in_their_own_order(samples):
    if (known := np.isfinite(samples)).any():
        tones = tone_array(samples)
        assert 0 <= tones.min() <= tones.max() <= 255
        assert (np.diff(tones[known][np.argsort(samples[known])]) >= -1e-3).all()


def test_a_range_is_told_with_enough_digits():
    assert describe_range((290.125, 290.5)) == "290.125 to 290.5"
    assert describe_range((0, 1 / 3)) == "0 to 0.3333"
