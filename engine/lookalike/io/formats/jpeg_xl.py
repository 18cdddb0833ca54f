"""JPEG XL, through imagecodecs."""

from typing import BinaryIO

import imagecodecs

from lookalike.io.raster import Raster, Stack, check_size

_SIGNATURE = b"\xff\x0a"
_SIDE_BITS = (9, 13, 18, 30)
_ASPECTS = (0, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    data = file.read()
    check_size(*_size(_codestream(data)))
    samples = imagecodecs.jpegxl_decode(data, numthreads=1)
    if samples.ndim == 2 or (samples.ndim == 3 and samples.shape[2] <= 4):
        return Stack.of(Raster.interleaved(samples))
    count = len(samples)
    return Stack(lambda index: Raster.interleaved(samples[index]), count, "frame", range(count))


def _codestream(data: bytes) -> bytes:
    """The first bytes of the picture itself, which may be in one of a row of boxes."""
    start = 0
    while not data.startswith(_SIGNATURE, start) and start < len(data):
        length, header = int.from_bytes(data[start : start + 4]), 8
        kind = data[start + 4 : start + 8]
        if length == 1:
            length, header = int.from_bytes(data[start + 8 : start + 16]), 16
        start += {b"jxlc": header, b"jxlp": header + 4}.get(kind, max(length, header))
    return data[start : start + 16]


def _size(codestream: bytes) -> tuple[int, int]:
    """The width and height in the header, which the library tells only after decoding."""
    bits = int.from_bytes(codestream[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if small else take(_SIDE_BITS[take(2)]) + 1

    small = take(1)
    height, aspect = side(), _ASPECTS[take(3)]
    return int(height * aspect) if aspect else side(), height
