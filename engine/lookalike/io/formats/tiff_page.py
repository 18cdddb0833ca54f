"""The samples of one TIFF page, and what they mean in each of TIFF's colour models."""

import struct
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFrame, TiffPage

from lookalike.images.pixels import Array
from lookalike.io.formats import tiff_segments
from lookalike.io.profiles import inks_or_lab_to_srgb
from lookalike.io.raster import Raster, known_orientation, upright

_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_COLOURS: dict[int, int] = dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, *_LAB), 3)
_COLOURS[PHOTOMETRIC.SEPARATED] = 4
_LOSSY = (*tiff_segments.JPEG, COMPRESSION.JPEG_2000_LOSSY, COMPRESSION.APERIO_JP2000_YCBC)
_FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6)


def _needs_libtiff(key: TiffPage) -> bool:
    """Whether it is of a kind that tifffile does not turn into grey or RGB."""
    if key.compression in (*_FAX, COMPRESSION.OJPEG):
        return True
    if key.photometric == PHOTOMETRIC.YCBCR:
        return key.compression not in TIFF.IMAGE_COMPRESSIONS and key.bitspersample == 8
    return key.photometric in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV)


def page_samples(page: TiffPage | TiffFrame, key: TiffPage) -> Array:
    """(depth, height, width, bands), of a page that `key` describes."""
    file = page.parent.filehandle
    tiff_segments.require_in_file(page, key)
    if not _needs_libtiff(key):
        samples = interleaved(page.asarray(maxworkers=1), key)
        tiff_segments.require_whole(page, key, samples[0])
        return samples
    tiff_segments.require_whole(page, key, None)
    file.seek(0)
    data, layout = bytearray(file.read()), page.parent.tiff
    # libtiff does not look in sub-directories, so this copy's header points straight at the page.
    struct.pack_into(layout.offsetformat, data, layout.offsetsize, page.offset)
    rgba = imagecodecs.tiff_decode(data, index=0, asrgb=True)
    # libtiff mirrors a page as its orientation says, but never transposes it.
    rgba = upright(rgba, (known_orientation(key.tags.valueof("Orientation")) - 1) % 4 + 1)
    return np.expand_dims(rgba[..., : 1 if key.samplesperpixel == 1 else 3], 0)


def interleaved(samples: Array, key: TiffPage) -> Array:
    """Arrange a page's samples as (depth, height, width, bands)."""
    # Axes: separate samples, depth, height, width, contiguous samples.
    return np.moveaxis(samples.reshape(key.shaped), 0, -1).reshape(*key.shaped[1:4], -1)


def page_raster(bands: Array, key: TiffPage) -> Raster:
    """Interpret (height, width, bands) samples as a page like `key` describes them."""
    facts: dict[str, Any] = {"orientation": known_orientation(key.tags.valueof("Orientation"))}
    model, count = key.photometric, bands.shape[2]
    if _needs_libtiff(key):
        return Raster.interleaved(bands, profile=_profile(key), **facts)
    colours = _COLOURS.get(model, 1)
    extra = key.extrasamples[0] if key.extrasamples else None
    # Bands beyond a second or a fourth show that none of them is transparency.
    if extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA) and (
        count == colours + 1 or 1 < colours < count
    ):
        facts |= {"alpha": bands[..., colours], "premultiplied": extra == EXTRASAMPLE.ASSOCALPHA}
        bands = bands[..., :colours]
    if model == PHOTOMETRIC.PALETTE and key.colormap is not None:
        if (no_data := _no_data(key)) is not None and "alpha" not in facts:
            facts["alpha"] = bands[..., 0] != no_data
        return Raster(_from_palette(bands[..., 0], key), True, profile=_profile(key), **facts)
    if model in (PHOTOMETRIC.SEPARATED, *_LAB) and count >= colours:
        return Raster(_from_inks_or_lab(bands[..., :colours], key), True, **facts)
    if colours == 3 <= count and tiff_segments.decodes_to_ycbcr(key):
        return Raster(_from_ycbcr(bands, key), True, profile=_profile(key), lossy=True, **facts)
    packed = bands.dtype.kind == "u" and key.bitspersample not in (8, 16, 32, 64)
    if packed and isinstance(key.bitspersample, int):
        facts["white"] = 2**key.bitspersample - 1
    return Raster(
        bands,
        rgb=colours == 3 <= bands.shape[2],
        inverted=model == PHOTOMETRIC.MINISWHITE,
        lossy=key.compression in _LOSSY,
        no_data=_no_data(key),
        profile=_profile(key),
        **facts,
    )


def _profile(key: TiffPage) -> bytes | None:
    return key.iccprofile if isinstance(key.iccprofile, bytes) else None


def _no_data(key: TiffPage) -> float | None:
    try:
        return float(key.tags.valueof("GDAL_NODATA", "").replace(",", "."))
    except (ValueError, AttributeError):
        return None


def _from_palette(indices: Array, key: TiffPage) -> Array:
    """Entries should have 16 bits, but some programs write 8."""
    palette = np.reshape(np.asarray(key.colormap), (3, -1)).T
    if palette.max() < 256:
        palette = palette.astype(np.uint8)
    elif indices.itemsize == 1:
        palette = (palette >> 8).astype(np.uint8)
    if len(palette) == 256 and indices.itemsize > 1 and indices.max() > 255:
        indices = indices >> 8  # Zeiss gives 16-bit images a palette for their upper byte
    return np.asarray(palette[indices.astype(np.uint8) if indices.dtype == bool else indices])


def _from_inks_or_lab(bands: Array, key: TiffPage) -> Array:
    if bands.dtype.kind == "f":
        raise NotImplementedError("CMYK or Lab in floats")
    narrow = (bands >> 8 * (bands.itemsize - 1)).astype(np.uint8)
    if key.photometric == PHOTOMETRIC.ICCLAB:  # its a and b are offset, and not signed
        narrow[..., 1:] ^= 128
    mode = "LAB" if key.photometric in _LAB else "CMYK"
    image = Image.frombytes(mode, (bands.shape[1], bands.shape[0]), narrow.tobytes())
    return inks_or_lab_to_srgb(image, _profile(key))


def _from_ycbcr(bands: Array, key: TiffPage) -> Array:
    narrow = (bands[..., :3] >> max(key.bitspersample - 8, 0)).astype(np.uint8)
    image = Image.frombytes("YCbCr", (bands.shape[1], bands.shape[0]), narrow.tobytes())
    return np.asarray(image.convert("RGB"))
