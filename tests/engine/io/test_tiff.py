"""Stacks, channels, previews, colour models and instruments' metadata in TIFF files."""

import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from lookalike import LookalikeError, read_image
from lookalike.errors import ImageError
from lookalike.io import raster
from lookalike.io.decode import decode, is_image
from lookalike.io.formats import tiff
from lookalike.io.reading import ReadOptions
from tests.pictures import save, texture

GREY = texture("moss", 0, (48, 64))[..., 1]
PLANES = np.stack([texture("down", seed, (48, 64)) for seed in range(5)])
COLOUR = np.dstack(PLANES[:3])
RUST = texture("rust", 0, (48, 64))
FOCUS = np.stack([gaussian_filter(GREY, blur) for blur in (3, 1.5, 0, 0.7, 2)])
DIALECTS = {"ImageJ": {"imagej": True}, "OME": {"ome": True}, "tifffile": {}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.tif"


def write(path, samples, axes=None, dialect="tifffile", metadata=None, **more):
    more = {"photometric": "rgb" if (axes or "").endswith("S") else "minisblack"} | more
    metadata = {"axes": axes} | (metadata or {}) if axes else metadata
    tifffile.imwrite(path, samples, metadata=metadata, **DIALECTS[dialect], **more)
    return path


def read(path, **options):
    return decode(path, options=ReadOptions(**options))


@pytest.mark.parametrize("name", ["slide.svs", "scan.xyz", "IMG0001", "a.ome.btf"])
def test_a_tiff_is_read_under_any_name(tmp_path, name):
    path = write(tmp_path / name, GREY, bigtiff=name.endswith("btf"))
    assert is_image(path)
    np.testing.assert_array_equal(read_image(path), GREY)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_focus_stack_gives_its_sharpest_plane(path, dialect):
    noisy = FOCUS * np.uint16(4) + np.random.default_rng(0).poisson(30, FOCUS.shape).astype("u2")
    noisy[0, 9, 9] = 65535
    image = read(write(path, noisy, "ZYX", dialect))
    assert (image.frames, image.reading.steps[0]) == (5, "The sharpest of 5 focal planes, number 3")
    np.testing.assert_array_equal(image.pixels, read(path, plane=2).pixels)


def test_a_deep_stack_is_searched_to_the_very_plane(path):
    blurs = np.abs(np.arange(100) - 61) ** 0.5 / 2
    write(path, np.stack([gaussian_filter(GREY, blur) for blur in blurs]), "ZYX", "ImageJ")
    np.testing.assert_array_equal(read_image(path), GREY)


@pytest.mark.parametrize(
    ("pages", "chosen"),
    [(FOCUS, 2), (np.stack([FOCUS[0], *PLANES]), 0), (np.stack([GREY // 2, GREY]), 0)],
    ids=["refocused", "unrelated", "brightened"],
)
def test_bare_pages_give_the_sharpest_only_if_they_are_a_focus_stack(path, pages, chosen):
    np.testing.assert_array_equal(read_image(write(path, pages)), pages[chosen])
    for number, page in enumerate(pages):  # each as a series of its own
        tifffile.imwrite(path, page, append=number > 0)
    np.testing.assert_array_equal(read_image(path), pages[chosen])


@pytest.mark.parametrize("more", [{}, {"truncate": True}], ids=["pages", "one page's tags"])
def test_a_time_series_gives_its_first_plane_or_what_is_asked_for(path, more):
    write(path, FOCUS, "TYX", "ImageJ", **more)
    assert read(path).reading.steps == ("The first of 5 time points",)
    mean = np.rint(FOCUS.mean(axis=0))
    wanted = {"auto": FOCUS[0], "sharpest": GREY, "max": FOCUS.max(0), "mean": mean, 4: FOCUS[4]}
    for plane, expected in wanted.items():
        np.testing.assert_array_equal(read(path, plane=plane).pixels, expected)
    with pytest.raises(ImageError, match="no plane 6, but only 5"):
        read(path, plane=5)


def test_a_hyperstack_with_one_directory_is_read_whole(path):
    stack = np.stack([FOCUS, FOCUS // 2, FOCUS // 3], 1)
    image = read(write(path, stack, "ZCYX", "ImageJ", truncate=True))
    assert (image.frames, len(image.reading.channels)) == (5, 3)
    np.testing.assert_array_equal(image.pixels, np.dstack(stack[2]))


def test_a_stack_with_one_directory_needs_only_its_count_and_is_never_cut_short(path):
    write(path, GREY, description="ImageJ=1.54f\nimages=5\n")
    assert read(path).frames == 1  # a plane that was saved alone
    path.write_bytes(path.read_bytes() + PLANES[:4].tobytes())
    np.testing.assert_array_equal(read(path, plane=4).pixels, PLANES[3])
    write(path, FOCUS, "ZYX", "ImageJ", truncate=True)
    path.write_bytes(path.read_bytes()[: -GREY.size - 99])
    with pytest.raises(ImageError, match=r"damaged or incomplete.*3 of its 5 planes"):
        read(path)


@pytest.mark.parametrize("axes", ["TZCYX", "CZTYX", "ZTCYX"])
def test_a_hyperstack_is_taken_apart_in_any_order(path, axes):
    stack = np.stack([np.stack([FOCUS, FOCUS // 2, FOCUS // 3], 1), np.stack([PLANES] * 3, 1)])
    write(path, stack.transpose(["TZCYX".index(axis) for axis in axes]), axes, "OME")
    image = read(path)
    assert image.frames == 10
    np.testing.assert_array_equal(image.pixels, np.dstack(stack[0, 2]))
    np.testing.assert_array_equal(read(path, plane="max", channel=0).pixels, FOCUS.max(axis=0))


def test_every_position_is_a_plane_with_its_own_pixel_size(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for number, plane in enumerate(FOCUS, 1):
            file.write(plane, metadata={"PhysicalSizeX": number})
    assert read(path).reading.steps == ("The first of 5 positions",)
    image = read(path, plane=3)
    np.testing.assert_array_equal(image.pixels, FOCUS[3])
    assert image.reading.pixel_size == pytest.approx(4e-6)


def test_a_volume_in_one_page_has_planes_too(path):
    write(path, FOCUS, volumetric=True, tile=(16, 16))
    np.testing.assert_array_equal(read_image(path), GREY)


LAYOUTS = {
    "ImageJ": lambda path, planes: write(path, planes, "CYX", "ImageJ"),
    "OME": lambda path, planes: write(path, planes, "CYX", "OME"),
    "bands": lambda path, planes: write(path, np.dstack(planes), planarconfig="contig"),
    "separate bands": lambda path, planes: write(path, planes, planarconfig="separate"),
    "a bare array": lambda path, planes: write(path, np.dstack(planes), "YXC"),
}


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_channel_counts_and_one_can_be_chosen(path, layout, count):
    planes = PLANES[:count] * np.uint16([257, 16, 257, 16, 16])[:count, None, None]
    image = read(LAYOUTS[layout](path, planes))
    assert (image.frames, len(image.reading.channels)) == (1, count)
    for channel in range(count):
        np.testing.assert_allclose(read(path, channel=channel).pixels, PLANES[channel], atol=1)
    for channel in range(count):
        changed = planes.copy()
        changed[channel] = changed[channel, ::-1]
        assert np.abs(read(LAYOUTS[layout](path, changed)).pixels - image.pixels).mean() > 3


def test_channels_take_the_names_and_colours_that_the_file_gives(path):
    expected = np.dstack([PLANES[1], 0 * GREY, PLANES[0]])
    stated = {"Channel": {"Name": ["DAPI", "Actin"], "Color": [65535, -16776961]}}
    image = read(write(path, PLANES[:2], "CYX", "OME", stated))
    np.testing.assert_array_equal(image.pixels, expected)
    assert read(path, channel=1).reading.steps == ("Actin alone, of 2 channels",)
    tables = [np.outer(colour, np.arange(256)).astype("u1") for colour in ((0, 0, 1), (1, 0, 0))]
    write(path, PLANES[:2], "CYX", "ImageJ", {"LUTs": tables})
    np.testing.assert_array_equal(read_image(path), expected)


def test_a_fourth_band_is_left_out_unless_it_is_chosen(path):
    write(path, np.dstack(PLANES[:4]), "YXS", extrasamples=["unspecified"])
    np.testing.assert_array_equal(read_image(path), COLOUR)
    np.testing.assert_array_equal(read(path, channel=3).pixels, PLANES[3])
    np.testing.assert_array_equal(read(path, channel=7).pixels, COLOUR)


@pytest.mark.parametrize("options", [{"plane": "last"}, {"channel": -1}, {"alpha": True}])
def test_impossible_options_are_refused(options):
    with pytest.raises(LookalikeError, match=f"(?i){next(iter(options))}"):
        ReadOptions(**options)


@pytest.mark.parametrize("metadata", [{}, None], ids=["described", "bare"])
@pytest.mark.parametrize(
    "preview",
    [
        {},
        {"subfiletype": 1, "compression": "jpeg"},
        {"subfiletype": 1, "subifds": 1},
        {"subifds": 1},
    ],
    ids=["unmarked", "jpeg", "sub-directory", "unmarked sub-directory"],
)
def test_a_preview_before_the_image_is_passed_over(path, preview, metadata):
    with tifffile.TiffWriter(path) as file:
        file.write(COLOUR[::4, ::4], metadata=metadata, **preview)
        file.write(COLOUR, metadata=metadata, compression="lzw")
    image = decode(path, enough_pixels=64)
    np.testing.assert_array_equal(image.pixels, COLOUR)
    assert image.frames == 1


@pytest.mark.parametrize("nested", [True, False], ids=["sub-directories", "pages"])
def test_a_pyramid_gives_the_smallest_level_that_serves(path, nested, monkeypatch):
    whole = texture("rust", 0, (256, 384))
    with tifffile.TiffWriter(path, ome=nested) as file:
        file.write(whole, tile=(32, 32), subifds=2 * nested, metadata={} if nested else None)
        for step in (2, 4):
            file.write(whole[::step, ::step], tile=(32, 32), subfiletype=1, metadata=None)
    np.testing.assert_array_equal(read_image(path), whole)
    for module in (raster, tiff):
        monkeypatch.setattr(module, "MAX_PIXELS", 50_000)
    for enough, step in ((100, 4), (6145, 2), (10**6, 2)):
        image = decode(path, enough_pixels=enough)
        np.testing.assert_array_equal(image.pixels, whole[::step, ::step])
        assert (image.height, image.width, image.frames) == (256, 384, 1)
        assert image.reduction == (step, step)
    with pytest.raises(ImageError, match="larger than the limit"):
        read_image(path)


@pytest.mark.parametrize("entries", [1, 256, 257])
@pytest.mark.parametrize("indices", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_palettes_of_any_depth(path, entries, indices):
    colours = np.random.default_rng(0).integers(256, size=(3, 256), dtype=np.uint16)
    palette = colours.repeat(256 if indices > 1 else 1, axis=1) * entries
    write(path, GREY * indices, photometric="palette", colormap=palette)
    np.testing.assert_allclose(read_image(path), colours.T[GREY], atol=1)


@pytest.mark.parametrize("model", ["cielab", "icclab"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(256)], ids=["8-bit", "16-bit"])
def test_lab_of_any_depth(path, model, scale):
    lab = np.frombuffer(Image.fromarray(RUST).convert("LAB").tobytes(), "u1").reshape(RUST.shape)
    write(path, (lab ^ np.uint8([0, 128, 128]) * (model == "icclab")) * scale, photometric=model)
    assert np.abs(read_image(path) - RUST).mean() < 2


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_ycbcr_in_any_compression(path, compression, orientation):
    picture = Image.fromarray(RUST).convert("YCbCr")
    picture.save(path, compression=compression, tiffinfo={274: orientation})
    turned = {1: RUST, 3: np.rot90(RUST, 2), 6: np.rot90(RUST, -1), 7: np.rot90(RUST, -1)[::-1]}
    assert np.abs(read_image(path) - turned[orientation]).mean() < (
        6 if compression == "jpeg" else 1
    )


@pytest.mark.parametrize("layout", [{}, {"tile": (32, 32)}], ids=["strips", "tiles"])
@pytest.mark.parametrize("compression", [34712, 33003, 33004, 33005, "png", "jpegxl", "zstd"])
def test_ycbcr_is_converted_once_whatever_its_codec(path, compression, layout):
    ycbcr = np.asarray(Image.fromarray(RUST).convert("YCbCr"))
    for samples, model in ((ycbcr, "ycbcr"), (RUST, "rgb")):
        write(path, samples, photometric=model, compression=compression, **layout)
        assert np.abs(read_image(path) - RUST).mean() < 2


@pytest.mark.parametrize(
    ("model", "compression", "coding"),
    [
        ("rgb", 33003, {"codecformat": "j2k"}),
        ("ycbcr", 34712, {"colorspace": imagecodecs.JPEG2K.CLRSPC.SYCC}),
    ],
    ids=["as Aperio writes it", "converted by the codec"],
)
def test_jpeg_2000_can_say_ycbcr_in_other_ways(path, model, compression, coding):
    ycbcr = np.asarray(Image.fromarray(RUST).convert("YCbCr"))
    strip = imagecodecs.jpeg2k_encode(ycbcr, mct=False, **coding)
    stated = {"shape": RUST.shape, "dtype": "u1", "rowsperstrip": 48, "compression": compression}
    write(path, iter([strip]), photometric=model, **stated)
    assert np.abs(read_image(path) - RUST).mean() < 2


def test_the_public_sample_of_ycbcr_in_jpeg_2000(shared_data):
    found, expected = (
        read_image(shared_data / "formats/faults" / name)
        for name in ("ycbcr_j2k.tif", "coffee.png")
    )
    assert np.abs(found - expected).mean() < 2


def shorten(path, index, share):
    with tifffile.TiffFile(path, mode="r+") as file:
        page = file.pages.first
        counts = list(page.databytecounts)
        counts[index] = int(counts[index] * share)
        page.tags["TileByteCounts" if page.is_tiled else "StripByteCounts"].overwrite(counts)


CODINGS = {
    "plain": (GREY, {}),
    "1-bit": (GREY > 128, {}),
    "packbits": (GREY, {"compression": "packbits"}),
    "lzw": (COLOUR, {"compression": "lzw", "photometric": "rgb"}),
    "predictor": (GREY * np.uint16(257), {"compression": "lzw", "predictor": True}),
    "floats": (GREY / np.float32(255), {"compression": "lzw", "predictor": True}),
    "no-data": (GREY, {"compression": "lzw", "extratags": [(42113, "s", 0, "7")]}),
    "separate": (PLANES[:3], {"compression": "lzw", "photometric": "rgb"}),
    "ycbcr": (COLOUR, {"compression": "lzw", "photometric": "ycbcr"}),
    "jpeg": (GREY, {"compression": "jpeg"}),
}


@pytest.mark.parametrize(
    "layout", [{"rowsperstrip": 20}, {"tile": (32, 48)}], ids=["strip", "tile"]
)
@pytest.mark.parametrize("coding", CODINGS)
def test_a_short_strip_or_tile_is_damage(path, coding, layout):
    samples, options = CODINGS[coding]
    for index, share in ((0, 0.9), (-1, 0.1)):
        assert read_image(write(path, samples, **options, **layout)).shape[:2] == GREY.shape
        shorten(path, index, share)
        with pytest.raises(ImageError, match="damaged or incomplete"):
            read_image(path)


def test_a_strip_that_is_empty_or_soundly_packed_but_short_is_damage(path):
    strips = [imagecodecs.zlib_encode(part.tobytes()) for part in (GREY[:24], GREY[24:40])]
    write(path, iter(strips), shape=GREY.shape, dtype="u1", rowsperstrip=24, compression="zlib")
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_image(path)
    shorten(write(path, GREY, rowsperstrip=24, compression="zlib"), 1, 0)
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_image(path)


@pytest.mark.parametrize("compression", [None, "lzw", "packbits", "zlib", "zstd", "lzma"])
def test_whole_strips_that_look_padded_are_read(path, compression):
    samples = np.where(np.arange(64) < 50, GREY, 0).astype("u1")
    write(path, samples, rowsperstrip=20, compression=compression)
    np.testing.assert_array_equal(read_image(path), samples)


@pytest.mark.parametrize("big", [False, True], ids=["TIFF", "BigTIFF"])
def test_subsampled_ycbcr_in_a_sub_directory(path, big):
    picture = RUST[::2, ::2].repeat(2, 0).repeat(2, 1)
    luma, *chroma = np.moveaxis(np.asarray(Image.fromarray(picture).convert("YCbCr")), 2, 0)
    blocks = luma.reshape(24, 2, 32, 2).swapaxes(1, 2).reshape(24, 32, 4)
    blocks = np.dstack([blocks, *(band[::2, ::2] for band in chroma)])
    with tifffile.TiffWriter(path, bigtiff=big) as file:
        file.write(COLOUR[::4, ::4], subfiletype=1, subifds=1, metadata=None)
        file.write(np.resize(blocks, RUST.shape), photometric="ycbcr", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].pages[0].tags["YCbCrSubSampling"].overwrite((2, 2))
    np.testing.assert_allclose(read_image(path), picture, atol=3)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_cmyk_with_alpha(path, scale):
    alpha = (GREY > 128) * np.uint8(255)
    inks = np.dstack([255 - COLOUR, 0 * GREY, alpha]) * scale
    write(path, inks, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"])
    np.testing.assert_array_equal(read_image(path), np.where(alpha[..., None], COLOUR, 128))


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
@pytest.mark.parametrize("model", [0, 1], ids=["white is zero", "black is zero"])
def test_fax(path, compression, model):
    Image.fromarray(GREY > 128).save(path, compression=compression, tiffinfo={262: model})
    np.testing.assert_array_equal(read_image(path), (GREY > 128) * 255)


@pytest.mark.parametrize(
    "description",
    [
        "ImageJ=1.5\nimages=9\nchannels=x",
        '{"shape": [7, 7, 7]}',
        '<?xml version="1.0"?><OME><Image></OME>',
        '<?xml version="1.0"?><OME><Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="64" '
        'SizeY="48" SizeC="2" SizeZ="1" SizeT="1"><TiffData IFD="0" PlaneCount="1"/>'
        "</Pixels></Image></OME>",
    ],
    ids=["ImageJ", "shape", "XML", "a channel in another file"],
)
def test_a_description_that_does_not_fit_the_pixels_is_ignored(path, description):
    np.testing.assert_array_equal(read_image(write(path, GREY, description=description)), GREY)


def fei(rows=40, bar=8, columns=64):
    text = f"[Scan]\r\nPixelWidth=2.5e-009\r\n[Image]\r\nResolutionX={columns}\r\n"
    text += f"ResolutionY={rows}\r\n[PrivateFei]\r\nDatabarHeight={bar}\r\n"
    return {"extratags": [(34682, "s", 0, text)]}


def zeiss(*lines):
    return {"extratags": [(34118, "s", 0, "\r\n".join(["0", "0", "0", "1e-9", *lines, ""]))]}


def imagej(unit, dots):
    stated = {"axes": "YX", "metadata": {"unit": unit}, "resolution": (dots, dots)}
    return stated | {"dialect": "ImageJ"}


def ome(**metadata):
    return {"axes": "YX", "dialect": "OME", "metadata": metadata}


@pytest.mark.parametrize(
    ("stated", "size", "bar"),
    [
        (fei(), 2.5e-9, 8),
        (fei(rows=48), 2.5e-9, 0),
        (fei(rows=200, columns=128), 2.5e-9, 0),  # cropped
        (fei(rows=80, bar=16, columns=128), None, 0),  # perhaps halved
        (zeiss("AP_IMAGE_PIXEL_SIZE", "Image Pixel Size = 3.5 nm"), 3.5e-9, 0),
        (zeiss("AP_PIXEL_SIZE", "Pixel Size = 2 nm"), 2e-9 * 1024 / 64, 0),
        ({"extratags": [(50431, "B", 0, b"\0ImageStripSize=6\nPixelSizeX=4e-07\n")]}, 4e-7, 6),
        (imagej("micron", 4), 0.25e-6, 0),
        (imagej("\\u00B5m", 4), 0.25e-6, 0),
        (imagej("nm", 0.5), 2e-9, 0),
        (ome(PhysicalSizeX=0.3), 0.3e-6, 0),
        (ome(PhysicalSizeX=7, PhysicalSizeXUnit="Å"), 7e-10, 0),
        (ome(PhysicalSizeX=0), None, 0),
        *(({"extratags": [(tag, "B", 1, b"x")]}, None, 0) for tag in (34118, 34682, 50431)),
        (imagej("inch", 300), None, 0),
        (imagej("pixel", 1), None, 0),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None, 0),
        ({"resolution": (118, 118), "resolutionunit": "centimeter"}, None, 0),
    ],
)
def test_instruments_state_a_pixels_size_and_a_data_bar(path, stated, size, bar):
    image = read(write(path, GREY, **stated))
    assert image.reading.pixel_size == (size and pytest.approx(size, rel=1e-9, abs=0))
    assert (image.reading.bar, image.pixels.shape) == (bar, GREY.shape)


def described(text, dots, unit="NONE"):
    return {"description": f"ImageJ=1.54f\n{text}\n", "resolution": dots, "resolutionunit": unit}


@pytest.mark.parametrize(
    ("stated", "width", "aspect"),
    [
        (described("unit=um", (20_000, 10_000), "CENTIMETER"), 0.5e-6, 2),
        (described("unit=cm", (20_000, 20_000), "CENTIMETER"), 0.5e-6, 1),
        (described("unit=micron", (2, 2), "CENTIMETER"), 0.5e-6, 1),
        (described("unit=um", (2, 4)), 0.5e-6, 0.5),
        (described("unit=um\nyunit=nm", (2, 0.001)), 0.5e-6, 2),
        (ome(PhysicalSizeX=0.3, PhysicalSizeY=600, PhysicalSizeYUnit="nm"), 0.3e-6, 2),
        (
            {"extratags": [(34682, "s", 0, "[Scan]\r\nPixelWidth=2e-9\r\nPixelHeight=3e-9")]},
            2e-9,
            1.5,
        ),
        ({"extratags": [(50431, "B", 0, b"PixelSizeX=4e-07\nPixelSizeY=1e-07\n")]}, 4e-7, 0.25),
        (fei() | {"resolution": (200, 100)}, 2.5e-9, 1),
    ],
)
def test_a_pixel_has_a_width_and_a_height(path, stated, width, aspect):
    reading = read(write(path, GREY, **stated)).reading
    assert (reading.pixel_size, reading.pixel_aspect) == (width, aspect)


@pytest.mark.parametrize("step", [1, 2])
def test_an_olympus_file_gives_its_data_and_not_the_copy_before_them(path, step):
    with tifffile.TiffWriter(path) as file:
        file.write(COLOUR[::step, ::step], compression="jpeg", metadata=None)
        file.write(GREY * np.uint16(257), extratags=[(33560, "I", 1, 8)], metadata=None)
    with tifffile.TiffFile(path) as file:
        entry, end = file.pages[1].tags[33560].offset, file.filehandle.size
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, entry + 8, end)
    data += struct.pack("<4s54xHhhI10xhdd84x", b"SIS0", 1, 1, 1, end + 68, -9, 2, 3)
    path.write_bytes(data)
    image = read(path)
    np.testing.assert_allclose(image.pixels, GREY, atol=1e-3)
    assert (image.frames, image.reading.pixel_size, image.reading.pixel_aspect) == (1, 2e-9, 1.5)


@pytest.mark.parametrize("suffix", ["tif", "png", "JPG"])
def test_tescans_header_beside_an_image_is_no_image_and_gives_its_scale(tmp_path, suffix):
    header = tmp_path / f"a.1-{suffix.lower()}.hdr"
    header.write_text("[MAIN]\nImageStripSize=6\nPixelSizeX=25.0e-9\nPixelSizeY=50.0e-9\n")
    reading = read(save(GREY, tmp_path / f"a.1.{suffix}")).reading
    assert (reading.pixel_size, reading.pixel_aspect, reading.bar) == (25e-9, 2, 6)
    assert not is_image(header)


def test_a_stated_bar_sets_no_range(path):
    samples = GREY * np.uint16(16)
    samples[40:] = GREY[40:] * np.uint16(250)
    np.testing.assert_allclose(read_image(write(path, samples, **fei()))[:40], GREY[:40], atol=1)


def test_real_instruments_files(shared_data):
    sizes = {"FEI-Helios-Ebeam-16bits.tif": 3.3724e-6, "test_tiff_Zeiss_SEM_512pix.tif": 11.65e-9}
    sizes |= {"test_loading_image_saved_with_imageJ.tif": 0.16867e-6, "earthlab.tif": None}
    sizes |= {"olympus_SIS.tif": 23.93e-12}
    for name, size in sizes.items():
        reading = decode(shared_data / "formats/instruments" / name).reading
        assert reading.pixel_size == (size and pytest.approx(size, rel=1e-3, abs=0))
        assert reading.bar == 29 * name.startswith("FEI")
