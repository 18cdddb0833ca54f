"""The formats beyond the everyday ones, each on a file that is made here."""

import struct
from functools import partial

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from lookalike import read_image
from lookalike.errors import ImageError
from lookalike.io import formats, raster
from lookalike.io.decode import decode, is_image
from lookalike.io.reading import ReadOptions
from tests.pictures import texture

COLOUR = gaussian_filter(texture("rust", 0, (48, 64)), (2, 2, 0)) + np.uint8(40)
GREY = COLOUR[..., 0]
LIGHT = (((COLOUR / 255 + 0.055) / 1.055) ** 2.4).astype(np.float32)


def pillow(kind, **options):
    def write(path):
        Image.fromarray(COLOUR).save(path, kind, **options)

    return write


def coded(encode, samples, **options):
    return lambda path: path.write_bytes(encode(samples, **options))


def psd(samples, *, packed=False, version=1, transparent=False, mode=3, resources=b"", layers=b""):
    height, width, count = samples.shape
    planes = np.moveaxis(samples, 2, 0).astype(samples.dtype.newbyteorder(">"))
    rows = [row.tobytes() for row in planes.reshape(-1, width)]
    if packed:
        rows = [imagecodecs.packbits_encode(row) for row in rows]
        rows.insert(0, b"".join(len(row).to_bytes(2 * version) for row in rows))
    layers = (2).to_bytes(4 * version) + b"\xff\xff" if transparent else layers
    header = struct.pack(">H6xHIIHH", version, count, height, width, 8 * samples.itemsize, mode)
    sections = (
        bytes(4)
        + len(resources).to_bytes(4)
        + resources
        + len(layers).to_bytes(4 * version)
        + layers
    )
    return b"8BPS" + header + sections + packed.to_bytes(2) + b"".join(rows)


def dds(samples, code, dxgi=None):
    header = struct.pack("<4sI4xII56xII4s40x", b"DDS ", 124, *samples.shape[:2], 32, 4, code)
    return header + (struct.pack("<I16x", dxgi) if dxgi else b"") + samples.tobytes()


def exr(path, channels=None):
    library = pytest.importorskip("OpenEXR")
    channels = channels or {"RGB": LIGHT.astype(np.float16)}
    library.File({"type": library.scanlineimage}, channels).write(str(path))


def dng(path, orientation=1):
    """A Bayer mosaic behind a preview, from a camera whose primaries are sRGB's."""
    pytest.importorskip("rawpy")
    rows, columns = np.indices(GREY.shape)
    mosaic = (LIGHT[rows, columns, rows % 2 + columns % 2] * 65535).astype(np.uint16)
    from_xyz = (32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570)
    camera = [
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, [part for entry in from_xyz for part in (entry, 10000)]),
        (50728, "2I", 3, (1, 1) * 3),
        (50778, "H", 1, 21),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        file.write(0 * COLOUR[:8, :8], subfiletype=1, subifds=1, extratags=camera, metadata=None)
        file.write(mosaic, photometric="cfa", extratags=pattern, metadata=None)


def dicom(path, samples=COLOUR, model="RGB", depth=8, **elements):
    pydicom = pytest.importorskip("pydicom")
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2"
    data.set_pixel_data(samples, model, depth)
    if syntax := elements.pop("syntax", None):
        data.file_meta.TransferSyntaxUID = syntax
        elements["PixelData"] = pydicom.encaps.encapsulate([elements["PixelData"]])
    data.update(elements)
    data.save_as(path, enforce_file_format=True)


def gatan(path, samples=GREY * np.uint16(257), version=3, unit="nm", axes=None, tags=None):  # noqa: B008
    pytest.importorskip("rsciio")

    def number(value):
        return value.to_bytes(4 if version == 3 else 8)

    def entry(name, value):
        if isinstance(value, dict | list):
            kind, body = 20, group(value)
        else:
            value = (
                np.frombuffer(value.encode("utf-16-le"), "<u2") if isinstance(value, str) else value
            )
            code = {"u2": 4, "u4": 5, "f4": 6}[value.dtype.str[1:]]
            info = [20, code, value.size] if value.ndim else [code]
            kind, body = 21, b"%%%%" + b"".join(map(number, [len(info), *info])) + value.tobytes()
        size = number(len(body)) * (version == 4)
        return bytes([kind]) + len(name).to_bytes(2) + name.encode() + size + body

    def group(tags):
        pairs = tags.items() if isinstance(tags, dict) else [("", tag) for tag in tags]
        return b"\0\1" + number(len(tags)) + b"".join(entry(*pair) for pair in pairs)

    axis = {"Origin": np.float32(0), "Scale": np.float32(0.5), "Units": unit}
    stated = [axis | {"Scale": np.float32(step), "Units": unit} for step, unit in axes or ()][::-1]
    data = {
        "Calibrations": {"Brightness": axis, "Dimension": stated or [axis] * samples.ndim},
        "Data": samples,
        "DataType": np.uint32(10),
        "Dimensions": [np.uint32(side) for side in samples.shape[::-1]],
    }
    root = group({"ImageList": [{"ImageData": data, "ImageTags": tags or {}, "Name": "a"}]})
    path.write_bytes(version.to_bytes(4) + number(len(root)) + (1).to_bytes(4) + root + bytes(8))


def heic(path):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.encode("RGB", (64, 48), COLOUR.tobytes(), path, quality=95)


WIDE = COLOUR * np.uint16(257)
TWELVE_BITS = np.rint(COLOUR * (4095 / 255)).astype(np.uint16)
# For each name: what writes it, the picture, and the mean error that its coding allows.
FILES = {
    "plain.dds": (pillow("DDS"), COLOUR, 0),
    "blocks.dds": (pillow("DDS", pixel_format="DXT1"), COLOUR, 4),
    "16.dds": (coded(dds, WIDE[..., 0], code=b"DX10", dxgi=56), GREY, 0),
    "half.dds": (coded(dds, np.dstack([LIGHT, GREY**0]).astype("<f2"), code=b"q"), COLOUR, 0.1),
    "a.jp2": (pillow("JPEG2000"), COLOUR, 0),
    "12.j2k": (
        coded(imagecodecs.jpeg2k_encode, TWELVE_BITS, bitspersample=12, codecformat="j2k"),
        COLOUR,
        0.05,
    ),
    "16.jp2": (coded(imagecodecs.jpeg2k_encode, WIDE), COLOUR, 0),
    "a.jxl": (coded(imagecodecs.jpegxl_encode, COLOUR, lossless=True, effort=1), COLOUR, 0),
    "16.jxl": (
        coded(imagecodecs.jpegxl_encode, WIDE[..., 0].copy(), lossless=True, usecontainer=True),
        GREY,
        0,
    ),
    "a.psd": (coded(psd, COLOUR, packed=True), COLOUR, 0),
    "selection.psd": (coded(psd, np.dstack([COLOUR, GREY | 128])), COLOUR, 0),
    "inks.psd": (coded(psd, np.dstack([COLOUR, GREY | 255]), mode=4), COLOUR, 0),
    "16.psb": (coded(psd, WIDE, packed=True, version=2), COLOUR, 0),
    "32.psd": (coded(psd, LIGHT), COLOUR, 0.01),
    "a.hdr": (coded(imagecodecs.rgbe_encode, LIGHT), COLOUR, 1),
    "a.exr": (exr, COLOUR, 0.1),
    "a.dng": (dng, COLOUR, 2),
    "a.dcm": (dicom, COLOUR, 0),
    "a.dm3": (gatan, GREY, 0),
    "a.dm4": (lambda path: gatan(path, version=4), GREY, 0),
    "a.heic": (heic, COLOUR, 2),
}
EXTRAS = {"a.exr": "exr", "a.dng": "raw", "a.dcm": "dicom", "a.dm4": "gatan", "a.heic": "heic"}


@pytest.mark.parametrize("name", FILES)
def test_a_format_is_read_under_any_name_and_is_never_padded(tmp_path, name):
    write, expected, error = FILES[name]
    write(path := tmp_path / name)
    assert is_image(path)
    pixels = read_image(path)
    assert np.abs(pixels - expected).mean() <= error + 1e-3
    path = path.rename(tmp_path / "ñameless")
    assert is_image(path)
    np.testing.assert_array_equal(read_image(path), pixels)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_image(path)


@pytest.mark.parametrize("name", FILES)
def test_a_format_keeps_to_the_limit_on_pixels(tmp_path, name, monkeypatch):
    FILES[name][0](path := tmp_path / name)
    monkeypatch.setattr(raster, "MAX_PIXELS", GREY.size)
    assert read_image(path).shape[:2] == GREY.shape
    monkeypatch.setattr(raster, "MAX_PIXELS", GREY.size - 1)
    with pytest.raises(ImageError, match="larger than the limit"):
        read_image(path)


@pytest.mark.parametrize("name", EXTRAS)
def test_a_missing_extra_is_named(tmp_path, name, monkeypatch):
    FILES[name][0](path := tmp_path / name)
    monkeypatch.setattr(formats, "find_spec", lambda module: None)
    with pytest.raises(ImageError, match=f'needs the "{EXTRAS[name]}" extra'):
        read_image(path)


@pytest.mark.parametrize("content", [b"", b"BMW parts", b"P1 is done", b"\0\0\0\x18ftypmp42" * 9])
def test_other_files_are_no_images(tmp_path, content):
    (tmp_path / "notes").write_bytes(content)
    assert not is_image(tmp_path / "notes")


def test_a_raw_file_is_turned_and_is_developed_small_if_that_serves(tmp_path):
    dng(path := tmp_path / "a.dng", orientation=6)
    assert np.abs(read_image(path) - np.rot90(COLOUR, -1)).mean() < 2
    image = decode(path, enough_pixels=500)
    assert (image.height, image.width, image.pixels.shape) == (64, 48, (32, 24, 3))


def test_a_raw_files_preview_is_never_taken_for_it(tmp_path):
    pytest.importorskip("rawpy")
    tifffile.imwrite(tmp_path / "a.nef", COLOUR)
    with pytest.raises(ImageError, match="LibRaw"):
        read_image(tmp_path / "a.nef")


def test_photoshops_transparency_loses_its_white_ground(tmp_path):
    cover = GREY[..., None] / 255 * (GREY[..., None] > np.median(GREY))
    stored = np.rint(np.dstack([COLOUR * cover + 255 * (1 - cover), cover * 255])).astype("u1")
    (tmp_path / "a.psd").write_bytes(psd(stored, transparent=True))
    expected = COLOUR * cover + 128 * (1 - cover)
    np.testing.assert_allclose(read_image(tmp_path / "a.psd"), expected, atol=1.01)


def version_info(is_merged):
    """Behind a resource whose name and data both need padding."""
    return (
        b"8BIM\x03\xed\x02ab\0\0\0\0\x01x\0"
        + b"8BIM\x04\x21\0\0\0\0\0\x06\0\0\0\x01%c\0" % is_merged
    )


def deep_layers(key, count, version=1):
    block = b"8BIM" + key + (4).to_bytes(4 * version) + count.to_bytes(2, signed=True) + bytes(2)
    return bytes(4 * version + 4) + b"8BIMPatt\0\0\0\x03abc\0" + block


@pytest.mark.parametrize("version", [1, 2], ids=["psd", "psb"])
@pytest.mark.parametrize(
    ("white", "key"),
    [(np.uint8(255), b"Layr"), (np.uint16(65535), b"Lr16"), (np.float32(1), b"Lr32")],
)
def test_a_photoshop_file_without_its_merged_picture_says_so(tmp_path, white, key, version):
    blank, path = np.full(COLOUR.shape, white), tmp_path / "a.psd"
    layered = {"version": version, "layers": deep_layers(key, 2, version)}
    for resources in (version_info(False), b""):
        path.write_bytes(psd(blank, resources=resources, **layered))
        with pytest.raises(ImageError, match=r"no merged picture.*Maximize Compatibility"):
            read_image(path)
    for truly_white in (psd(blank, resources=version_info(True), **layered), psd(blank)):
        path.write_bytes(truly_white)
        np.testing.assert_allclose(read_image(path), 255, atol=1e-3)


@pytest.mark.parametrize(("key", "count"), [(b"Lr16", -1), (b"Mt16", 0)])
def test_a_deep_photoshop_files_transparency_is_not_white(tmp_path, key, count):
    cover = GREY[..., None] > np.median(GREY)
    stored = np.dstack([np.where(cover, WIDE, 65535), cover * np.uint16(65535)])
    (tmp_path / "a.psd").write_bytes(psd(stored, layers=deep_layers(key, count)))
    np.testing.assert_allclose(
        read_image(tmp_path / "a.psd"), np.where(cover, COLOUR, 128), atol=0.01
    )


def test_an_exr_gives_its_colour_layer_or_else_its_data(tmp_path):
    layer = {f"View.Combined.{band}": LIGHT[..., n].copy() for n, band in enumerate("RGB")}
    exr(path := tmp_path / "a.exr", layer | {"View.Depth.Z": GREY * np.float32(9)})
    np.testing.assert_allclose(read_image(path), COLOUR, atol=0.01)
    exr(path, {"Z": GREY / np.float32(255)})
    np.testing.assert_allclose(read_image(path), GREY, atol=0.01)


def test_a_radiance_file_may_run_upwards(tmp_path):
    data = imagecodecs.rgbe_encode(LIGHT[::-1].copy()).replace(b"-Y 48", b"+Y 48")
    (tmp_path / "a.hdr").write_bytes(data)
    assert np.abs(read_image(tmp_path / "a.hdr") - COLOUR).mean() < 1


def test_dicom_states_its_window_its_polarity_and_its_pixels_size(tmp_path):
    stated = {"RescaleSlope": 2, "RescaleIntercept": -1000, "PixelSpacing": [0.5, 0.25]}
    stated |= {"WindowCenter": [-344.5, 9], "WindowWidth": [511, 9]}
    dicom(path := tmp_path / "a.dcm", GREY + np.uint16(200), "MONOCHROME1", 12, **stated)
    np.testing.assert_allclose(read_image(path), 255 - GREY, atol=1e-3)
    assert pixel_shape(path) == (0.25e-3, 2)


def pixel_shape(path, **options):
    reading = decode(path, options=ReadOptions(**options)).reading
    return reading.pixel_size, reading.pixel_aspect


def test_enhanced_dicom_states_them_for_all_frames_or_for_each(tmp_path):
    def dataset(**elements):
        (data := pytest.importorskip("pydicom").Dataset()).update(elements)
        return [data]

    shared = dataset(
        PixelMeasuresSequence=dataset(PixelSpacing=[0.5, 0.25]),
        FrameVOILUTSequence=dataset(WindowCenter=-344.5, WindowWidth=511),
        PixelValueTransformationSequence=dataset(RescaleSlope=2, RescaleIntercept=-1000),
    )
    each = dataset() + dataset(PixelMeasuresSequence=dataset(PixelSpacing=[2, 2]))
    groups = {"SharedFunctionalGroupsSequence": shared, "PerFrameFunctionalGroupsSequence": each}
    frames = np.stack([GREY + np.uint16(200)] * 2)
    dicom(path := tmp_path / "a.dcm", frames, "MONOCHROME2", 12, **groups)
    np.testing.assert_allclose(read_image(path), GREY, atol=1e-3)
    assert [pixel_shape(path, plane=plane) for plane in (0, 1)] == [(0.25e-3, 2), (2e-3, 1)]
    dicom(path, PixelAspectRatio=[3, 2])
    assert pixel_shape(path) == (None, 1.5)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize(("dots", "aspect"), [((200, 100), 2), ((72, 71), 1), ((72, 1), 1)])
def test_a_resolution_gives_a_pixels_proportions_but_no_size(tmp_path, suffix, dots, aspect):
    Image.fromarray(GREY).save(path := tmp_path / f"a.{suffix}", dpi=dots)
    assert pixel_shape(path) == (None, pytest.approx(aspect, rel=1e-3))


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        ("80", imagecodecs.jpegls_encode),
        ("70", partial(imagecodecs.ljpeg_encode, bitspersample=12)),
    ],
)
def test_dicom_in_lossless_jpeg_needs_no_further_library(tmp_path, syntax, encode):
    samples = TWELVE_BITS[..., 0].copy()
    coding = {"syntax": f"1.2.840.10008.1.2.4.{syntax}", "PixelData": encode(samples)}
    dicom(tmp_path / "a.dcm", samples, "MONOCHROME2", 12, **coding)
    np.testing.assert_allclose(read_image(tmp_path / "a.dcm"), GREY, atol=0.05)


@pytest.mark.parametrize(("unit", "size"), [("nm", 0.5e-9), ("µm", 0.5e-6), ("1/nm", None)])
def test_gatan_states_its_pixels_size_unless_it_is_a_diffraction_pattern(tmp_path, unit, size):
    gatan(tmp_path / "a.dm3", np.stack([WIDE[..., 0]] * 2), unit=unit)
    image = decode(tmp_path / "a.dm3")
    assert (image.frames, image.reading.pixel_size) == (2, size)


@pytest.mark.parametrize(
    ("axes", "kind", "expected"),
    [
        ([(2, "nm"), (0.5, "nm")], "Image", (0.5e-9, 4)),
        ([(2, "eV"), (0.5, "µm")], "Image", (None, 1)),
        ([(2, "µm"), (0.5, "eV")], "Spectrum image", (None, 1)),
        ([(2, "µm"), (0.5, "nm")], "Spectrum image", (None, 1)),
        ([(1, "pixel"), (0.5, "nm")], "Image", (None, 1)),
        ([(9, "nm"), (2, "µm"), (0.5, "µm")], "Spectrum image", (0.5e-6, 4)),
    ],
    ids=["oblong", "energy down", "energy across", "wavelength", "spectrometer", "a cube"],
)
def test_a_gatan_axis_is_a_length_only_if_it_runs_through_space(tmp_path, axes, kind, expected):
    samples = WIDE[..., 0] if len(axes) == 2 else np.moveaxis(WIDE, 2, 0)
    gatan(tmp_path / "a.dm3", samples, axes=axes, tags={"Meta Data": {"Format": kind}})
    assert pixel_shape(tmp_path / "a.dm3") == expected


def test_a_gatan_cube_with_its_energies_last_gives_planes_of_space(tmp_path):
    gatan(path := tmp_path / "a.dm3", WIDE, axes=[(1, "nm"), (1, "nm"), (5, "eV")])
    np.testing.assert_allclose(decode(path, options=ReadOptions(plane=0)).pixels, GREY, atol=1e-3)
    assert pixel_shape(path) == (1e-9, 1)


def test_any_frame_of_an_animation_can_be_read(tmp_path):
    frames = [texture("down", seed) for seed in range(3)]
    first, *rest = map(Image.fromarray, frames)
    for name in ("a.gif", "a.png"):
        first.save(path := tmp_path / name, save_all=True, append_images=rest)
        for plane, expected in ((2, frames[2]), ("max", np.max(frames, axis=0))):
            pixels = decode(path, options=ReadOptions(plane=plane)).pixels
            np.testing.assert_array_equal(np.atleast_3d(pixels)[..., 0], expected)
