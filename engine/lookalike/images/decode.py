"""The one decoder, for the index, thumbnails, previews and queries."""

import io
import logging
import math
import os
import struct
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from lookalike.errors import ImageError
from lookalike.images.deep import deep_samples
from lookalike.images.pixels import Array, Levels, Pixels, over_backdrop, scale_samples

MAX_PIXELS = 300_000_000

# An allow-list: some of Pillow's other formats, such as EPS, run outside programs.
_SIGNED_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM"]
if find_spec("pillow_heif"):
    import pillow_heif

    pillow_heif.register_heif_opener()
    _SIGNED_FORMATS.append("HEIF")
_FORMATS = [*_SIGNED_FORMATS, "TIFF", "TGA"]

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif", ".tiff", ".webp", ".avif", ".avifs"}
    | {".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".tga", ".heic", ".heif", ".hif"}
)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_AVIF_BRANDS = (b"ftypavif", b"ftypavis")

# A damaged file is reported once, as an error; the libraries' remarks on it are only logged.
for _library in ("tifffile", "imagecodecs", "PIL"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_TOO_LARGE = f"it is larger than the limit of {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True)
class Decoded:
    """An upright image. `pixels` may be smaller than the full `height` by `width`."""

    pixels: Pixels
    height: int
    width: int
    frames: int = 1


def read_image(path: str | os.PathLike[str]) -> NDArray[np.float32]:
    """Read an image as float32, (H, W) or (H, W, 3), 0..255, upright and at full size.

    Args:
        path: A file in any of the formats that Lookalike reads.
    """
    return decode(Path(path)).pixels.astype(np.float32, order="C")


def read_mask(path: Path) -> Pixels:
    """A picture whose bright pixels count. On a transparent layer, those that were painted are."""
    pixels = decode(path).pixels
    with suppress(OSError), path.open("rb") as file, open_image(file, _FORMATS) as image:
        if image.has_transparency_data:
            alpha = np.asarray(ImageOps.exif_transpose(image).convert("RGBA").getchannel("A"))
            return alpha if np.ptp(alpha) else pixels
    return pixels


def is_image(path: str | Path) -> bool:
    """Whether a file is meant as an image, by its name or else by its first bytes."""
    suffix = os.path.splitext(path)[1]  # noqa: PTH122 (a Path for each file slows a large scan)
    if suffix.lower() in SUFFIXES:
        return True
    # Camera raw files pass for TIFF, with a small preview as their first page.
    formats = _SIGNED_FORMATS if suffix else [*_SIGNED_FORMATS, "TIFF"]
    with suppress(Exception), Path(path).open("rb") as file, open_image(file, formats):
        return True
    return False


def open_image(file: BinaryIO, formats: Sequence[str]) -> ImageFile:
    """Open a file as `Image.open` does, but without Pillow's limit on pixels.

    That limit is lower than `MAX_PIXELS`, and it belongs to the program that imports Lookalike.
    """
    Image.init()
    file.seek(0)
    prefix = file.read(16)
    for factory, accepts in (Image.OPEN[name] for name in formats):
        if accepts is None or accepts(prefix) is True:
            file.seek(0)
            with suppress(SyntaxError, IndexError, TypeError, struct.error):  # another format
                return factory(file, "")
    raise UnidentifiedImageError


def decode(
    source: Path | BinaryIO, *, enough_pixels: int | None = None, levels: Levels = None
) -> Decoded:
    """Decode the first frame of a file; at a reduced size, if quicker, given `enough_pixels`."""
    name = str(source) if isinstance(source, Path) else source.name
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            return _decode_file(file, enough_pixels, levels)
    except Exception as error:  # codecs raise nearly anything on a damaged file
        raise ImageError(reason_for(error), name) from error


def reason_for(error: Exception) -> str:
    """Why a file could not be read, in a user's words."""
    match error:
        case ImageError():
            return error.reason
        case Image.DecompressionBombError() | Image.DecompressionBombWarning():
            return "it is larger than this program's limit, PIL.Image.MAX_IMAGE_PIXELS"
        case UnidentifiedImageError():
            return "it is not an image in a format that Lookalike reads"
        case MemoryError():
            return "there is not enough memory to decode it"
        case FileNotFoundError():
            return "there is no such file"
        case OSError(strerror=str(cause)):
            return f"it cannot be read ({cause.lower()})"
    return f"it is damaged or incomplete ({' '.join(str(error).split())})"


def _decode_file(file: BinaryIO, enough_pixels: int | None, levels: Levels) -> Decoded:
    header = file.read(32)
    file.seek(0)
    if not header:
        raise ImageError("the file is empty")
    if header.startswith(_TIFF_SIGNATURES) and (decoded := _decode_plain_tiff(file, levels)):
        return decoded
    try:
        image = open_image(file, _FORMATS)
    except UnidentifiedImageError:
        if header[4:12] in _HEIC_BRANDS and "HEIF" not in _FORMATS:
            raise ImageError('HEIC needs the "heic" extra: pip install pillow-heif') from None
        if header[4:12] in (*_HEIC_BRANDS, *_AVIF_BRANDS):
            raise EOFError("its list of contents does not fit the file") from None
        raise
    with image:
        _check_size(*image.size)
        frames = getattr(image, "n_frames", 1)
        full_size = image.size
        if enough_pixels and image.format in ("JPEG", "MPO"):
            factor = math.sqrt(enough_pixels / (image.width * image.height))
            image.draft(None, (math.ceil(image.width * factor), math.ceil(image.height * factor)))
        drafted = image.size != full_size
        if deep := deep_samples(image, file):
            profile = image.info.get("icc_profile")
            pixels = _from_bands(deep.samples, profile, levels, white=deep.white)
        else:
            pixels = _from_pillow(image, levels)
        # Read after loading, because Pillow turns a TIFF itself and then clears the tag.
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = _upright(pixels, orientation)
    if not drafted:
        return Decoded(pixels, pixels.shape[0], pixels.shape[1], frames)
    height, width = full_size if orientation in (5, 6, 7, 8) else full_size[::-1]
    return Decoded(pixels, height, width, frames)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(_TOO_LARGE)


def _decode_plain_tiff(file: BinaryIO, levels: Levels) -> Decoded | None:
    """Grey and RGB TIFFs of any depth, which Pillow would narrow. It gets all other kinds."""
    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        if page.is_reduced:  # a preview; the image itself follows
            page = next((p.aspage() for p in tiff.pages if not p.aspage().is_reduced), page)
        _check_size(page.imagewidth, page.imagelength * page.imagedepth)
        if page.photometric not in (kinds.MINISBLACK, kinds.MINISWHITE, kinds.RGB):
            return None
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > tiff.filehandle.size:  # tifffile would fill what is missing
            raise EOFError("the file ends before its pixels do")
        # Axes: separate samples, depth, height, width, contiguous samples.
        planes = page.asarray(maxworkers=1).reshape(page.shaped)[:, 0]
        bands = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        if bands.dtype.kind == "f" and "GDAL_NODATA" in page.tags:
            bands = np.where(bands == page.nodata, np.nan, bands)
        n_colours = 3 if page.photometric == kinds.RGB else 1
        extra = page.extrasamples[0] if page.extrasamples else None
        has_alpha = extra in (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)
        packed = bands.dtype.kind == "u" and page.bitspersample not in (16, 32, 64)
        pixels = _from_bands(
            bands[..., : n_colours + has_alpha],
            page.iccprofile,
            levels,
            white=2**page.bitspersample - 1 if packed else None,
            inverted=page.photometric == kinds.MINISWHITE,
            premultiplied=extra == tifffile.EXTRASAMPLE.ASSOCALPHA,
        )
        pixels = _upright(pixels, page.tags.valueof("Orientation", 1))
        return Decoded(pixels, pixels.shape[0], pixels.shape[1], len(tiff.pages))


def _from_bands(
    samples: Array,
    profile: bytes | None,
    levels: Levels,
    *,
    white: int | None = None,
    inverted: bool = False,
    premultiplied: bool = False,
) -> Pixels:
    """Pixels from raw grey or RGB samples, followed by alpha if there are 2 or 4 bands."""
    bands = np.atleast_3d(samples)
    colour = bands[..., :3] if bands.shape[2] >= 3 else bands[..., 0]
    alpha = bands[..., -1] if bands.shape[2] in (2, 4) else None
    if alpha is not None and colour.dtype != np.uint8:  # hidden colour must not set the range
        colour = np.where((alpha > 0).reshape(*alpha.shape, *[1] * (colour.ndim - 2)), colour, 0)
    if alpha is not None and white:
        alpha = alpha / np.float32(white)
    pixels = scale_samples(colour, white, levels)
    if inverted:
        pixels = 255 - pixels
    if profile:
        pixels = _to_srgb(pixels, profile)
    return pixels if alpha is None else over_backdrop(pixels, alpha, premultiplied=premultiplied)


def _from_pillow(image: Image.Image, levels: Levels) -> Pixels:
    image.load()
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK" and profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a broken profile is ignored
            return np.asarray(_srgb_transform(profile, "CMYK").apply(image))
    # Many programs write a TGA's fourth byte as zero and mean nothing by it.
    padded = image.format == "TGA" and image.mode == "RGBA" and not image.getchannel("A").getbbox()
    if image.mode in ("CMYK", "LAB") or padded:
        return np.asarray(image.convert("RGB"))
    if not image.mode.startswith(("I", "F")):
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" * image.has_transparency_data
        image = image if image.mode == mode else image.convert(mode)
    return _from_bands(np.asarray(image), profile, levels)


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")


def _to_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """Apply an ICC profile. One that is broken, or is for other channels, is ignored."""
    with suppress(ImageCms.PyCMSError, OSError, imagecodecs.CmsError):
        if pixels.ndim == 2:  # a grey profile is a tone curve
            ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
            curve = np.asarray(_srgb_transform(profile, "L").apply(ramp))[0, :, 1]
            if pixels.dtype == np.uint8:
                return np.asarray(curve[pixels])
            return np.asarray(np.interp(pixels, np.arange(256), curve), np.float32)
        if pixels.dtype == np.uint8:
            return np.asarray(_srgb_transform(profile, "RGB").apply(Image.fromarray(pixels)))
        srgb = imagecodecs.cms_profile("srgb")
        deep = imagecodecs.cms_transform(
            np.ascontiguousarray(pixels / 255), profile, srgb, colorspace="rgb", outcolorspace="rgb"
        )
        return np.asarray(deep * 255).clip(0, 255)
    return pixels


def _upright(pixels: Pixels, orientation: object) -> Pixels:
    """Undo an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels
