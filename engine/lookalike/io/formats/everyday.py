"""The formats that Pillow reads: JPEG, PNG, WebP, AVIF, GIF, BMP, Netpbm, TGA and JPEG 2000."""

import io
import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.formats.deep import deep_samples
from lookalike.io.formats.mending import mended
from lookalike.io.profiles import inks_or_lab_to_srgb
from lookalike.io.raster import Raster, Stack, check_size, known_orientation

# An allow-list: some of Pillow's other formats, such as EPS, run outside programs.
_SIGNED_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM", "JPEG2000")
_FORMATS = (*_SIGNED_FORMATS, "TGA")
_STRIP_PIXELS = 2**18


def open_image(file: BinaryIO, formats: Sequence[str]) -> ImageFile:
    """Open a file as `Image.open` does, but without Pillow's limit on pixels.

    That limit is lower than `MAX_PIXELS`, and it belongs to the program that imports Lookalike.
    """
    file.seek(0)
    prefix = file.read(16)
    for name in formats:
        if name not in Image.OPEN:  # all its plug-ins take long to load, and most files need few
            Image.preinit() if name in ("JPEG", "PNG") else Image.init()
        factory, accepts = Image.OPEN[name]
        if accepts is None or accepts(prefix) is True:
            file.seek(0)
            with suppress(SyntaxError, IndexError, TypeError, struct.error):  # another format
                return factory(file, "")
    if prefix[4:8] == b"ftyp" and prefix[8:11] in (b"avi", b"hei", b"hev", b"mif", b"msf"):
        raise EOFError("its list of contents does not fit the file")
    raise UnidentifiedImageError


def has_signature(file: BinaryIO) -> bool:
    with suppress(Exception):
        return bool(open_image(file, _SIGNED_FORMATS))
    return False


def read(file: BinaryIO, enough_pixels: int | None, formats: Sequence[str] = _FORMATS) -> Stack:
    try:
        return _frames(file, enough_pixels, formats)
    except (ImageError, MemoryError):
        raise
    except Exception:
        file.seek(0)
        if not (repair := mended(file.read())):
            raise
        with suppress(Exception):
            first = _frames(io.BytesIO(repair.data), enough_pixels, formats).read(0)
            return Stack.of(replace(first, steps=(repair.step,)))
        raise


def _frames(file: BinaryIO, enough_pixels: int | None, formats: Sequence[str]) -> Stack:
    image = open_image(file, formats)
    # An MPO's further pictures are previews and gain maps. A HEIC opens at its main picture.
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    start = image.tell()
    first = _raster(image, file, enough_pixels)
    if count == 1:
        return Stack.of(first)

    def frame(index: int) -> Raster:
        if not index:
            return first
        image.seek((start + index) % count)
        check_size(*image.size)
        return replace(from_pillow(image), orientation=_orientation(image))

    return Stack(frame, count, "frame", range(1 if image.format == "HEIF" else count))


def _raster(image: ImageFile, file: BinaryIO, enough_pixels: int | None) -> Raster:
    check_size(*image.size)
    width, height = image.size
    is_jpeg = image.format in ("JPEG", "MPO")
    if enough_pixels and is_jpeg:
        factor = math.sqrt(enough_pixels / (width * height))
        image.draft(None, (math.ceil(width * factor), math.ceil(height * factor)))
    full_shape = (height, width) if image.size != (width, height) else None
    if deep := deep_samples(image, file):
        profile = image.info.get("icc_profile")
        raster = Raster.interleaved(deep.samples, white=deep.white, profile=profile)
    else:
        raster = from_pillow(image)
    return replace(raster, orientation=_orientation(image), full_shape=full_shape, lossy=is_jpeg)


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # faulty EXIF raises nearly anything
        return known_orientation(image.getexif().get(ExifTags.Base.Orientation))
    return 1


def from_pillow(image: Image.Image) -> Raster:
    image.load()
    profile = image.info.get("icc_profile")
    if image.mode in ("CMYK", "LAB"):
        return Raster(inks_or_lab_to_srgb(image, profile), rgb=True)
    if not image.mode.startswith(("I", "F")):
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        if image.has_transparency_data:
            return Raster.interleaved(_in_strips(image, mode + "A"), profile=profile)
        image = image if image.mode == mode else image.convert(mode)
    return Raster.interleaved(np.asarray(image), profile=profile)


def _in_strips(image: Image.Image, mode: str) -> Array:
    """The image's samples in a mode, without the three whole copies that Pillow would make."""
    samples = np.empty((image.height, image.width, len(mode)), np.uint8)
    step = _STRIP_PIXELS // image.width + 1
    for top in range(0, image.height, step):
        box = (0, top, image.width, min(top + step, image.height))
        samples[top : top + step] = np.asarray(image.crop(box).convert(mode))
    return samples
