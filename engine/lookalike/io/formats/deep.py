"""The samples of files that Pillow would narrow to 8 bits."""

import re
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL.ImageFile import ImageFile

from lookalike.images.pixels import Array

_HEADER_BYTES = 2**16


class Deep(NamedTuple):
    samples: Array
    white: int | None = None
    """The largest possible sample, where the file states one below 16 bits'."""


def _read(file: BinaryIO, start: int = 0, count: int = -1) -> bytes:
    file.seek(start)
    return file.read(count)


def _png(image: ImageFile, file: BinaryIO) -> Deep | None:
    return Deep(imagecodecs.png_decode(_read(file))) if _read(file, 24, 1)[0] == 16 else None


def _ppm(image: ImageFile, file: BinaryIO) -> Deep | None:
    decoder, _, start, arguments = image.tile[0]
    if decoder == "raw" or not isinstance(arguments, tuple) or (white := arguments[1]) < 256:
        return None
    shape, raster = (image.height, image.width, len(image.getbands())), _read(file, start)
    samples: Array
    if decoder == "ppm_plain":
        samples = np.fromstring(re.sub(rb"#.*", b"", raster), np.uint16, sep=" ")
    else:
        samples = np.frombuffer(raster, ">u2", len(raster) // 2)
    return Deep(samples[: np.prod(shape)].reshape(shape), white if white < 65535 else None)


def _avif(image: ImageFile, file: BinaryIO) -> Deep | None:
    # The third byte of the codec's configuration has a flag for 10 bits or more, and one for 12.
    flags = _read(file, 0, _HEADER_BYTES).partition(b"av1C")[2][2:3]
    if not flags or not flags[0] & 0x40:
        return None
    samples = imagecodecs.avif_decode(_read(file), 0, numthreads=1)
    return Deep(samples, 4095 if flags[0] & 0x20 else 1023) if samples.itemsize > 1 else None


def _heif(image: ImageFile, file: BinaryIO) -> Deep | None:
    import pillow_heif

    if (depth := image.info["bit_depth"]) <= 8:
        return None
    opened = pillow_heif.open_heif(_read(file), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    return Deep(np.asarray(opened), 2**depth - 1)


def _jpeg_2000(image: ImageFile, file: BinaryIO) -> Deep | None:
    # The codestream's first segment gives the first band's depth less one, and its sign.
    code = _read(file).partition(b"\xff\x4f\xff\x51")[2][38]
    if code == 7:
        return None
    samples, depth = imagecodecs.jpeg2k_decode(_read(file)), code + 1
    return Deep(samples, 2**depth - 1 if depth < 16 else None)


_READERS: dict[str | None, Callable[[ImageFile, BinaryIO], Deep | None]] = {
    "PNG": _png,
    "PPM": _ppm,
    "AVIF": _avif,
    "HEIF": _heif,
    "JPEG2000": _jpeg_2000,
}


def deep_samples(image: ImageFile, file: BinaryIO) -> Deep | None:
    """Read a file's samples at full depth, or return None if Pillow would lose nothing."""
    reader = _READERS.get(image.format)
    return reader(image, file) if reader else None
