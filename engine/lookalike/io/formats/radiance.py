"""Radiance HDR, through imagecodecs."""

import re
from typing import BinaryIO

import imagecodecs

from lookalike.io.raster import Raster, Stack, check_size

_SIZE = re.compile(rb"\n\n([-+][XY]) (\d+) ([-+][XY]) (\d+)\n")
# The directions of the rows and then the columns, in the order of EXIF's orientations.
_ORDERS = (b"-Y+X", b"-Y-X", b"+Y-X", b"+Y+X", b"+X-Y", b"-X-Y", b"-X+Y", b"+X+Y")


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    data = file.read()
    if not (size := _SIZE.search(data)):
        raise EOFError("its header gives no size")
    check_size(int(size[2]), int(size[4]))
    # The library knows only the plainest header.
    header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %b +X %b\n" % (size[2], size[4])
    samples = imagecodecs.rgbe_decode(header + data[size.end() :])
    orientation = _ORDERS.index(size[1] + size[3]) + 1
    return Stack.of(Raster(samples, rgb=True, linear=True, orientation=orientation))
