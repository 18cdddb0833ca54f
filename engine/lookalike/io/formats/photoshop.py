"""The flattened picture in a PSD or PSB file. Pillow reads only 8 bits, and so only the rarer
colour modes are left to it.
"""

import os
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from lookalike.images.pixels import Array
from lookalike.io.formats.pillow import from_pillow, open_image
from lookalike.io.raster import Raster, Stack, check_size, opaque_value

_COLOURS_OF_MODE = {1: 1, 3: 3, 8: 1}  # grey, RGB, and duotone, which is stored as grey
_TYPES = {8: ">u1", 16: ">u2", 32: ">f4"}
_PROFILE_RESOURCE = b"8BIM\x04\x0f\0\0"
_RUN_LENGTHS = 1


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    version, count, height, width, depth, mode = struct.unpack(">4xH6xHIIHH", file.read(26))
    check_size(width, height)
    if mode not in _COLOURS_OF_MODE or depth not in _TYPES:
        if depth > 8 or version > 1:
            raise NotImplementedError("a deep or large Photoshop file that is not grey or RGB")
        return Stack.of(from_pillow(open_image(file, ["PSD"])))
    file.seek(_number(file, 4), os.SEEK_CUR)  # the palette
    profile = file.read(_number(file, 4)).partition(_PROFILE_RESOURCE)[2]
    profile = profile[4 : 4 + int.from_bytes(profile[:4])]
    colours = _COLOURS_OF_MODE[mode]
    transparent = _pass_layers(file, 4 * version) and count > colours
    shape = (colours + transparent, height, width)
    bands = np.moveaxis(_planes(file, shape, np.dtype(_TYPES[depth]), count, version), 0, -1)
    if transparent:  # it was flattened over white
        bands = bands.copy()
        clear = (opaque_value(bands) - bands[..., -1:]).astype(bands.dtype)
        bands[..., :-1] = np.maximum(bands[..., :-1], clear) - clear
    linear = depth == 32
    profile = b"" if linear else profile
    return Stack.of(Raster.interleaved(bands, premultiplied=True, linear=linear, profile=profile))


def _number(file: BinaryIO, size: int) -> int:
    return int.from_bytes(file.read(size))


def _pass_layers(file: BinaryIO, length_size: int) -> bool:
    """Skip the layers, and say whether the first extra channel is transparency.

    The others are saved selections. A negative number of layers is the sign.
    """
    length = _number(file, length_size)
    end = file.tell() + length
    negative = length > length_size and _number(file, length_size) and _number(file, 2) >= 2**15
    file.seek(end)
    return bool(negative)


def _planes(
    file: BinaryIO,
    shape: tuple[int, int, int],
    kind: np.dtype[np.generic],
    count: int,
    version: int,
) -> Array:
    """The first of the file's `count` channels."""
    wanted, height, width = shape
    size = wanted * height * width * kind.itemsize
    if (compression := _number(file, 2)) == _RUN_LENGTHS:
        lengths = np.frombuffer(file.read(count * height * 2 * version), f">u{2 * version}")
        data = imagecodecs.packbits_decode(file.read(int(lengths[: wanted * height].sum())))
    elif compression:
        raise NotImplementedError("a Photoshop file whose flattened picture is zipped")
    else:
        data = file.read(size)
    if len(data) < size:
        raise EOFError("the file ends before its pixels do")
    return np.frombuffer(data, kind, size // kind.itemsize).reshape(shape)
