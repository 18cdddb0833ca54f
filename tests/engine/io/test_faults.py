"""Alpha that is no transparency, and files whose pixels are whole though something else is not."""

import io
import struct
import tracemalloc
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from lookalike import read_image
from lookalike.errors import ImageError
from lookalike.io.decode import decode, read_mask
from lookalike.io.reading import Reading, ReadOptions
from tests.pictures import save, texture

COLOUR = texture("rust", 0, (48, 64))
GLOSS = texture("down", 0, (48, 64))


@pytest.mark.parametrize("suffix", ["png", "tif", "tga", "dds"])
@pytest.mark.parametrize("alpha", [0 * GLOSS, GLOSS // 6, GLOSS // 2 + 60], ids=["0", "low", "mid"])
def test_alpha_that_is_no_transparency_hides_nothing(tmp_path, suffix, alpha):
    image = decode(path := save(np.dstack([COLOUR, alpha]), tmp_path / f"a.{suffix}"))
    np.testing.assert_array_equal(image.pixels, COLOUR)
    assert image.reading.steps[0].startswith("Alpha is ignored")
    cover = alpha[..., None] / 255
    laid = decode(path, options=ReadOptions(alpha="transparency")).pixels
    np.testing.assert_allclose(laid, COLOUR * cover + 128 * (1 - cover), atol=0.51)


@pytest.mark.parametrize(
    ("colour", "alpha"),
    [
        (COLOUR, GLOSS | 128),
        (COLOUR, 0 * GLOSS + 128),
        (COLOUR, (GLOSS > 128) * np.uint8(200)),
        (0 * COLOUR, GLOSS // 2 + 60),
    ],
    ids=["opaque in places", "a veil", "a faint cut-out", "drawn in alpha"],
)
def test_what_may_be_transparency_is_kept_unless_a_setting_ignores_it(tmp_path, colour, alpha):
    path, cover = save(np.dstack([colour, alpha]), tmp_path / "a.png"), alpha[..., None] / 255
    np.testing.assert_allclose(read_image(path), colour * cover + 128 * (1 - cover), atol=0.51)
    np.testing.assert_array_equal(decode(path, options=ReadOptions(alpha="ignore")).pixels, colour)


def test_a_mask_is_what_was_painted_and_an_empty_layer_has_nothing(tmp_path):
    painted = (GLOSS > 128) * np.uint8(255)
    path = save(np.dstack([0 * COLOUR, painted]), tmp_path / "a.png")
    np.testing.assert_array_equal(read_mask(path), painted)
    assert not np.ptp(read_mask(save(np.dstack([COLOUR, 0 * GLOSS]), path)))


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_transparency_takes_under_twice_the_memory(tmp_path, scale):
    def peak(bands):
        path = tmp_path / "a.png"
        path.write_bytes(imagecodecs.png_encode(np.tile(bands * scale, (25, 25, 1)), level=1))
        tracemalloc.start()
        try:
            decode(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(np.dstack([COLOUR, (GLOSS > 128) * np.uint8(255)])) < 2 * peak(COLOUR)


def encoded(kind, **options):
    Image.fromarray(COLOUR).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def decoded(tmp_path, data):
    (tmp_path / "image").write_bytes(data)
    return decode(tmp_path / "image")


def segment(marker, body):
    return bytes([255, marker]) + struct.pack(">H", len(body) + 2) + body


def chunk(kind, body, error=0):
    checksum = zlib.crc32(kind + body) ^ error
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)


@pytest.mark.parametrize(
    "fault",
    [
        segment(0xE1, b"Exif\0\0nonsense here"),
        segment(0xE1, b"Exif\0\0II*\0\xff\xff\xff\x7f"),
        segment(0xE1, b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"),
        segment(0xE0, b"JFIF\0"),
        segment(0xE2, b"ICC_PROFILE\0"),
        segment(0xE2, b"MPF\0nonsense"),
        segment(0xED, b"Photoshop 3.0\08BIM\x04"),
        segment(0xEE, b"Adobe"),
    ],
    ids=["exif", "offset", "count", "jfif", "profile", "pictures", "photoshop", "adobe"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_jpeg_with_faulty_metadata_is_read(tmp_path, fault):
    whole = encoded("JPEG")
    faulty = decoded(tmp_path, whole[:2] + fault + whole[2:]).pixels
    np.testing.assert_array_equal(faulty, decoded(tmp_path, whole).pixels)


@pytest.mark.parametrize("place", [33, -12], ids=["before", "after"])
@pytest.mark.parametrize(
    "fault",
    [
        chunk(b"zTXt", b"workflow\0\0" + zlib.compress(b"x" * 3_000_000)),
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\x01\0\0\0" + zlib.compress(b"x" * 3_000_000)),
        chunk(b"iCCP", b"large\0\0" + zlib.compress(b"x" * 3_000_000)),
        chunk(b"tEXt", b"a\0b", error=1),
        chunk(b"pHYs", b"\0"),
        chunk(b"eXIf", b"nonsense"),
    ],
    ids=["text", "xmp", "profile", "checksum", "short", "exif"],
)
def test_a_png_with_faulty_or_long_metadata_is_read(tmp_path, fault, place):
    whole = encoded("PNG")
    image = decoded(tmp_path, whole[:place] + fault + whole[place:])
    np.testing.assert_array_equal(image.pixels, COLOUR)


@pytest.mark.parametrize("kind", ["WEBP", "AVIF"])
def test_faulty_exif_in_other_formats_is_ignored(tmp_path, kind):
    (exif := Image.Exif())[0x010F] = "a maker"
    whole = encoded(kind, exif=exif)
    faulty = decoded(tmp_path, whole.replace(b"MM\0*", b"????").replace(b"II*\0", b"????"))
    np.testing.assert_array_equal(faulty.pixels, decoded(tmp_path, whole).pixels)


JPEGS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
}


@pytest.mark.parametrize(
    ("whole", "marker"),
    [
        *((encoded("JPEG", **options), 2) for options in JPEGS.values()),
        (encoded("JPEG"), 1),
        (encoded("PNG"), 12),
        (imagecodecs.png_encode(COLOUR * np.uint16(257)), 12),
        (encoded("GIF"), 1),
    ],
    ids=[*JPEGS, "half a marker", "png", "16-bit png", "gif"],
)
def test_a_file_without_its_end_marker_is_read(tmp_path, whole, marker):
    cut = decoded(tmp_path, whole[:-marker])
    np.testing.assert_array_equal(cut.pixels, decoded(tmp_path, whole).pixels)


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_that_lacks_pixels_is_damaged_wherever_it_ends(tmp_path, kind):
    whole = encoded("JPEG", **JPEGS[kind])
    start = whole.index(b"\xff\xda") + 14
    markers = [end for end in range(start, len(whole) - 2) if whole[end] == 255 and whole[end + 1]]
    for end in [*range(start, len(whole) - 4, 37), len(whole) - 5, *markers]:
        with pytest.raises(ImageError, match="damaged or incomplete"):
            decoded(tmp_path, whole[:end])


def test_an_ordinary_photograph_needs_no_record(tmp_path):
    assert decoded(tmp_path, encoded("JPEG")).reading == Reading()
