import io
import struct
import zlib
from functools import partial

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from lookalike import LookalikeError, read_image
from lookalike.errors import ImageError
from lookalike.io import decode as decoding
from lookalike.io.develop import from_array
from tests.pictures import save, texture

GREY = texture("across", 0, (40, 56))
COLOUR = np.dstack([texture("down", seed, (40, 56)) for seed in range(3)])
GREY[0, :2] = COLOUR[0, :2, 0] = 0, 255


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "ppm", "tga"])
def test_lossless_formats_come_back_exactly(tmp_path, pixels, suffix):
    image = read_image(save(pixels, tmp_path / f"image.{suffix}"))
    assert image.dtype == np.float32
    np.testing.assert_array_equal(image, pixels)


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF", "GIF"])
def test_the_content_decides_the_format_not_the_name(tmp_path, kind):
    pixels = texture("rust", 0)
    path = save(pixels, tmp_path / "wrong.PNG", format=kind, quality=95)
    assert np.abs(read_image(path) - pixels).mean() < 5


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_orientation_agrees_with_pillow(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(COLOUR, tmp_path / f"turned.{suffix}", exif=exif)
    with path.open("rb") as file, Image.open(file) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert expected.shape[:2] == ((40, 56) if orientation < 5 else (56, 40))
    np.testing.assert_array_equal(read_image(path), expected)


def test_a_large_jpeg_decodes_small_but_knows_its_upright_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(texture("moss", 0, (400, 800)), tmp_path / "large.jpg", exif=exif)
    image = decoding.decode(path, enough_pixels=20_000)
    assert (image.height, image.width, image.pixels.shape) == (800, 400, (200, 100, 3))


DEEP = {
    "16-bit": lambda p: p.astype(np.uint16) * 257,
    "12 in 16": lambda p: np.rint(p * (4095 / 255)).astype(np.uint16),
    "big-endian": lambda p: (p.astype(np.uint16) * 257).astype(">u2"),
    "signed": lambda p: (p.astype(np.int32) * 257 - 32768).astype(np.int16),
    "32-bit": lambda p: p.astype(np.uint32) * 16843009,
    "float to 1": lambda p: p.astype(np.float32) / 255,
    "float to 255": lambda p: p.astype(np.float64),
    "float in units": lambda p: p.astype(np.float32) * 37 - 1200,
    "tiny floats": lambda p: p.astype(np.float32) * 1e-9,
}


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("kind", DEEP)
def test_deep_tiffs_are_scaled_to_their_8_bit_twin(tmp_path, pixels, kind):
    photometric = "rgb" if pixels.ndim == 3 else "minisblack"
    tifffile.imwrite(tmp_path / "deep.tif", DEEP[kind](pixels), photometric=photometric)
    np.testing.assert_allclose(read_image(tmp_path / "deep.tif"), pixels, atol=0.05)


def test_a_dark_widened_image_stays_dark(tmp_path):
    path = save((GREY // 8).astype(np.uint16) * 257, tmp_path / "dark.png")
    np.testing.assert_allclose(read_image(path), GREY // 8, atol=1e-3)


def netpbm(samples, white, *, plain=False):
    height, width, bands = samples.shape
    header = f"P{(5 if bands == 1 else 6) - 3 * plain}\n# a remark\n{width} {height}\n{white}\n"
    if plain:
        return (header + " ".join(map(str, samples.flat))).encode()
    return header.encode() + samples.astype(">u2").tobytes()


def heic(samples, white):
    pillow_heif, file = pytest.importorskip("pillow_heif"), io.BytesIO()
    mode, size = "RGBA"[: samples.shape[2]] + ";16", samples.shape[1::-1]
    lossless = {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
    pillow_heif.encode(mode, size, (samples << 6).tobytes(), file, **lossless)
    return file.getvalue()


ENCODERS = {
    "png": lambda samples, white: imagecodecs.png_encode(samples),
    "ppm": netpbm,
    "plain ppm": partial(netpbm, plain=True),
    "avif": lambda s, white: imagecodecs.avif_encode(s, 100, bitspersample=white.bit_length()),
    "heic": heic,
}


@pytest.mark.parametrize(
    ("kind", "white", "bands"),
    [
        ("png", 65535, 3),
        ("ppm", 65535, 3),
        ("ppm", 4095, 3),
        ("ppm", 1000, 1),
        ("plain ppm", 4095, 3),
        ("avif", 1023, 3),
        ("avif", 4095, 3),
        ("avif", 1023, 1),
        ("avif", 1023, 4),
        ("heic", 1023, 3),
        ("heic", 1023, 4),
    ],
)
def test_deep_files_keep_every_bit_or_are_said_to_be_cut_short(tmp_path, kind, white, bands):
    samples = np.random.default_rng(0).integers(white + 1, size=(64, 72, bands), dtype=np.uint16)
    (path := tmp_path / "deep").write_bytes(data := ENCODERS[kind](samples, white))
    cover = samples[..., 3:] / white if bands == 4 else 1
    expected = samples[..., :3] / white * 255 * cover + 128 * (1 - cover)
    np.testing.assert_allclose(read_image(path), expected.squeeze(), atol=1e-3)
    path.write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_image(path)


def test_12_bits_in_a_16_bit_colour_ppm_fill_the_range(tmp_path):
    (tmp_path / "deep.ppm").write_bytes(netpbm(DEEP["12 in 16"](COLOUR), 65535))
    np.testing.assert_allclose(read_image(tmp_path / "deep.ppm"), COLOUR, atol=0.05)


def test_planar_inverted_and_paged_tiffs(tmp_path):
    path = tmp_path / "image.tif"
    tifffile.imwrite(path, np.moveaxis(COLOUR, 2, 0), photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read_image(path), COLOUR)
    tifffile.imwrite(path, 255 - GREY, photometric="miniswhite", compression="lzw")
    np.testing.assert_array_equal(read_image(path), GREY)
    tifffile.imwrite(path, np.stack([GREY, GREY // 2]), photometric="minisblack")
    np.testing.assert_array_equal(read_image(path), GREY)
    assert decoding.decode(path).frames == 2


def test_gaps_in_a_float_image_leave_the_rest_alone(tmp_path):
    samples = GREY.astype(np.float32) / 255
    samples[5, 5:7] = np.nan, np.inf
    tifffile.imwrite(tmp_path / "gaps.tif", samples)
    image = read_image(tmp_path / "gaps.tif")
    assert np.isfinite(image).all()
    np.testing.assert_allclose(image[6:], GREY[6:], atol=1e-3)


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "tif"), ("LAB", "tif"), ("P", "png")])
def test_other_colour_models_become_rgb(tmp_path, mode, suffix):
    pixels = texture("rust", 0)
    image = Image.fromarray(pixels).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / f"image.{suffix}")
    assert np.abs(read_image(tmp_path / f"image.{suffix}") - pixels).mean() < 2


@pytest.mark.parametrize("suffix", ["png", "tif", "pbm"])
def test_one_bit_images_are_black_and_white(tmp_path, suffix):
    path = save(GREY > 128, tmp_path / f"bits.{suffix}")
    np.testing.assert_array_equal(read_image(path), (GREY > 128) * 255)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path, scale):
    # sRGB with its red and green primaries exchanged.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    for profile, expected in ((swapped, COLOUR[..., [1, 0, 2]]), (b"nonsense" * 40, COLOUR)):
        tifffile.imwrite(tmp_path / "a.tif", COLOUR * scale, photometric="rgb", iccprofile=profile)
        np.testing.assert_allclose(read_image(tmp_path / "a.tif"), expected, atol=2)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_colour_under_transparency_affects_nothing(tmp_path, suffix):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    other = np.where(alpha[..., None], COLOUR, 7).astype(np.uint8)
    first, second = (
        read_image(save(np.dstack([p, alpha]), tmp_path / f"a.{suffix}", lossless=True, exact=True))
        for p in (COLOUR, other)
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first[alpha > 0], COLOUR[alpha > 0])


def huge_png(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"Dear diary", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (huge_png(20_000), "300 megapixels"),
        (huge_png(90_000), "300 megapixels"),
    ],
    ids=["empty", "text", "eps", "huge", "huger"],
)
def test_what_is_no_usable_image_says_why(tmp_path, content, reason):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(LookalikeError, match=rf"bad\.png.*{reason}"):
        read_image(tmp_path / "bad.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "gif", "webp", "ppm"])
def test_a_truncated_file_is_never_padded(tmp_path, suffix):
    path = save(COLOUR, tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_image(path)


def test_arrays_are_taken_on_their_natural_scale():
    for array in (GREY, GREY.astype(float), GREY / 255, GREY[..., None], GREY.astype(np.int64)):
        np.testing.assert_allclose(from_array(array), GREY, atol=1e-3)
    np.testing.assert_allclose(from_array(GREY / 100), GREY / 100, atol=1e-5)
    np.testing.assert_allclose(from_array(GREY / 250), GREY, atol=1e-3)
    layer = np.dstack([COLOUR, GREY])
    for array in (layer.astype(int), layer.astype(np.uint16) * 257, layer / 255, layer * 1.0):
        np.testing.assert_allclose(from_array(array), from_array(layer), atol=0.51)
    with pytest.raises(LookalikeError, match="shape"):
        from_array(np.zeros((3, 40, 56)))


def test_every_public_sample_decodes_and_the_turned_photographs_agree(shared_data):
    formats = shared_data / "formats"
    for path in [*formats.glob("pillow/*"), *formats.glob("pngsuite/*.png")]:
        image = read_image(path)
        assert 0 <= image.min() <= image.max() <= 255, path
    first, *others = (read_image(p)[::8, ::8] for p in formats.glob("exif-orientation/*.jpg"))
    assert max(np.abs(other - first).mean() for other in others) < 5  # their digits differ


def test_a_tiffs_preview_and_its_no_data_value_are_not_the_image(tmp_path):
    samples = GREY.astype(np.float32) / 255
    samples[5, 5] = -9999
    with tifffile.TiffWriter(tmp_path / "map.tif") as tiff:
        tiff.write(GREY[::4, ::4], subfiletype=1)
        tiff.write(samples, extratags=[(42113, "s", 0, "-9999")])
    np.testing.assert_allclose(read_image(tmp_path / "map.tif")[6:], GREY[6:], atol=1e-3)


def test_a_tgas_unused_alpha_hides_nothing(tmp_path):
    path = save(np.dstack([COLOUR, np.zeros_like(GREY)]), tmp_path / "padded.tga")
    np.testing.assert_array_equal(read_image(path), COLOUR)
