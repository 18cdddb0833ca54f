"""JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, Netpbm, TGA and JPEG 2000, through Pillow."""

import io
import math
import re
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.formats.repair import repaired
from lookalike.io.profiles import inks_or_lab_to_srgb
from lookalike.io.raster import Raster, Stack, check_size, known_orientation

# An allow-list: some of Pillow's other formats, such as EPS, run outside programs.
_SIGNED_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM", "JPEG2000")
_FORMATS = (*_SIGNED_FORMATS, "TGA")
_STRIP_PIXELS = 2**18
_HEADER_BYTES = 2**16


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
    """Say whether Pillow accepts a file's header, since some signatures are only two letters."""
    try:
        open_image(file, _SIGNED_FORMATS)
    except Exception:  # its plug-ins raise nearly anything on another kind of file
        return False
    return True


def read(file: BinaryIO, enough_pixels: int | None, formats: Sequence[str] = _FORMATS) -> Stack:
    """Read a file in any of these `formats`, or else a repaired copy of it."""
    try:
        return _frames(file, enough_pixels, formats)
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # the file is refused with this, unless a repaired copy decodes
        file.seek(0)
        if not (repair := repaired(file.read())):
            raise
        try:
            first = _frames(io.BytesIO(repair.data), enough_pixels, formats).read(0)
        except Exception:
            raise error from None
        return Stack.of(replace(first, steps=(repair.step,)))


def read_heic(file: BinaryIO, enough_pixels: int | None) -> Stack:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return read(file, enough_pixels, ("AVIF", "HEIF"))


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
    """Decode an opened image's present frame, smaller if that is quicker and has enough pixels."""
    check_size(*image.size)
    width, height = image.size
    is_jpeg = image.format in ("JPEG", "MPO")
    if enough_pixels and is_jpeg:
        factor = math.sqrt(enough_pixels / (width * height))
        image.draft(None, (math.ceil(width * factor), math.ceil(height * factor)))
    full_shape = (height, width) if image.size != (width, height) else None
    if (read_deep := _DEEP_READERS.get(image.format)) and (deep := read_deep(image, file)):
        raster = replace(deep, profile=_profile(image))
    else:
        raster = from_pillow(image)
    if image.format == "PNG" or is_jpeg:
        names = ["jfif_density"] if is_jpeg else ["dpi", "aspect"]
        stated = (image.info.get(name) for name in names)  # a PNG's text can take these names too
        across, down = next((one for one in stated if isinstance(one, tuple)), (1, 1))
        raster = raster.with_pixel_aspect(down, across)  # the denser, the shorter
    return replace(raster, orientation=_orientation(image), full_shape=full_shape, lossy=is_jpeg)


def _profile(image: Image.Image) -> bytes | None:
    return profile if isinstance(profile := image.info.get("icc_profile"), bytes) else None


def _orientation(image: Image.Image) -> int:
    try:
        tag = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Pillow raises nearly anything on faulty EXIF
        return 1
    return known_orientation(tag)


def from_pillow(image: Image.Image) -> Raster:
    """Decode an image in any of Pillow's modes to grey or RGB, with its alpha."""
    image.load()
    profile = _profile(image)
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


def _bytes(file: BinaryIO, start: int = 0, count: int = -1) -> bytes:
    file.seek(start)
    return file.read(count)


def _deep_png(image: ImageFile, file: BinaryIO) -> Raster | None:
    (depth,) = _bytes(file, 24, 1)
    return Raster.interleaved(imagecodecs.png_decode(_bytes(file))) if depth == 16 else None


def _deep_ppm(image: ImageFile, file: BinaryIO) -> Raster | None:
    decoder, _, start, arguments = image.tile[0]
    if decoder == "raw" or not isinstance(arguments, tuple) or (white := arguments[1]) < 256:
        return None
    shape, raster = (image.height, image.width, len(image.getbands())), _bytes(file, start)
    samples: Array
    if decoder == "ppm_plain":
        samples = np.fromstring(re.sub(rb"#.*", b"", raster), np.uint16, sep=" ")
    else:
        samples = np.frombuffer(raster, ">u2", len(raster) // 2)
    samples = samples[: np.prod(shape)].reshape(shape)
    return Raster.interleaved(samples, white=white if white < 65535 else None)


def _deep_avif(image: ImageFile, file: BinaryIO) -> Raster | None:
    # The third byte of the codec's configuration has a flag for 10 bits or more, and one for 12.
    flags = _bytes(file, 0, _HEADER_BYTES).partition(b"av1C")[2][2:3]
    if not flags or not flags[0] & 0x40:
        return None
    samples = imagecodecs.avif_decode(_bytes(file), 0, numthreads=1)
    white = 4095 if flags[0] & 0x20 else 1023
    return Raster.interleaved(samples, white=white) if samples.itemsize > 1 else None


def _deep_heif(image: ImageFile, file: BinaryIO) -> Raster | None:
    import pillow_heif

    if (depth := image.info["bit_depth"]) <= 8:
        return None
    opened = pillow_heif.open_heif(_bytes(file), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    return Raster.interleaved(np.asarray(opened), white=2**depth - 1)


def _deep_jpeg_2000(image: ImageFile, file: BinaryIO) -> Raster | None:
    # The codestream's first segment gives the first band's depth less one, and its sign.
    code = _bytes(file).partition(b"\xff\x4f\xff\x51")[2][38]
    if code == 7:
        return None
    samples, depth = imagecodecs.jpeg2k_decode(_bytes(file)), code + 1
    return Raster.interleaved(samples, white=2**depth - 1 if depth < 16 else None)


_DEEP_READERS: dict[str | None, Callable[[ImageFile, BinaryIO], Raster | None]] = {
    "PNG": _deep_png,
    "PPM": _deep_ppm,
    "AVIF": _deep_avif,
    "HEIF": _deep_heif,
    "JPEG2000": _deep_jpeg_2000,
}
"""Each reads a file that Pillow would narrow to 8 bits, or returns None if it would not."""
