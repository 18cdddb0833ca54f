"""The merged picture in a PSD or PSB file.

Pillow reads only 8 bits, and so only the rarer colour modes are left to it.
"""

import os
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.formats.pillow import from_pillow, open_image
from lookalike.io.raster import Raster, Stack, check_size, opaque_value

_COLOURS_OF_MODE = {1: 1, 3: 3, 8: 1}  # grey, RGB, and duotone, which is stored as grey
_TYPES = {8: ">u1", 16: ">u2", 32: ">f4"}
_PROFILE, _VERSION_INFO = 1039, 1057  # among the image resources
_DEEP_LAYERS, _MERGED_TRANSPARENCY = (b"Lr16", b"Lr32", b"Layr"), (b"Mt16", b"Mt32", b"Mtrn")
# The blocks whose length takes 8 bytes in a PSB file.
_LONG_BLOCKS = (
    *(*_DEEP_LAYERS, *_MERGED_TRANSPARENCY),
    *(b"LMsk", b"Alph", b"FMsk", b"lnk2", b"FEid", b"FXid", b"PxSD"),
)
_RUN_LENGTHS = 1
_NOT_MERGED = 'it has layers but no merged picture; save it with "Maximize Compatibility" on'


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    version, count, height, width, depth, mode = struct.unpack(">4xH6xHIIHH", file.read(26))
    check_size(width, height)
    file.seek(_number(file, 4), os.SEEK_CUR)  # the palette
    resources = _resources(file.read(_number(file, 4)))
    is_merged = resources.get(_VERSION_INFO, b"")[4:5]  # empty if its program does not say
    if is_merged == b"\0":
        raise ImageError(_NOT_MERGED)
    has_layers, has_transparency = _skip_layers(file, 4 * version)
    if mode not in _COLOURS_OF_MODE or depth not in _TYPES:
        if depth > 8 or version > 1:
            raise NotImplementedError("a deep or large Photoshop file that is not grey or RGB")
        return Stack.of(from_pillow(open_image(file, ["PSD"])))
    colours = _COLOURS_OF_MODE[mode]
    transparent = has_transparency and count > colours
    shape = (colours + transparent, height, width)
    bands = np.moveaxis(_planes(file, shape, np.dtype(_TYPES[depth]), count, version), 0, -1)
    if has_layers and not is_merged and bands[..., :colours].min() >= opaque_value(bands):
        raise ImageError(_NOT_MERGED)
    if transparent:  # it was flattened over white
        bands = bands.copy()
        clear = (opaque_value(bands) - bands[..., -1:]).astype(bands.dtype)
        bands[..., :-1] = np.maximum(bands[..., :-1], clear) - clear
    linear = depth == 32
    profile = None if linear else resources.get(_PROFILE)
    return Stack.of(Raster.interleaved(bands, premultiplied=True, linear=linear, profile=profile))


def _number(file: BinaryIO, size: int) -> int:
    return int.from_bytes(file.read(size))


def _resources(section: bytes) -> dict[int, bytes]:
    """Take the image resources apart, by their numbers. Names and data have even lengths."""
    found, start = {}, 0
    while start + 12 <= len(section):
        number, name_length = struct.unpack_from(">4xHB", section, start)
        start += 6 + (name_length + 2) // 2 * 2 + 4
        length = int.from_bytes(section[start - 4 : start])
        found[number] = section[start : start + length]
        start += length + length % 2
    return found


def _skip_layers(file: BinaryIO, length_size: int) -> tuple[bool, bool]:
    """Say whether there are layers, and whether the first extra channel is transparency.

    Other extra channels are saved selections. A negative number of layers is the sign, or a block
    that says so. A deep file keeps its layers in such a block.
    """
    length = _number(file, length_size)
    end, n_layers, is_transparent = file.tell() + length, 0, False

    def count_and_skip(length: int) -> int:
        start = file.read(min(length, 2))
        file.seek(length - len(start), os.SEEK_CUR)
        return int.from_bytes(start, signed=True)

    if length > length_size:
        n_layers = count_and_skip(_number(file, length_size))
        file.seek(_number(file, 4), os.SEEK_CUR)  # the global mask
    while file.tell() + 12 <= end and (head := file.read(8))[:4] in (b"8BIM", b"8B64"):
        length = _number(file, length_size if head[4:] in _LONG_BLOCKS else 4)
        count = count_and_skip(-(-length // 4) * 4)
        n_layers = n_layers or count * (head[4:] in _DEEP_LAYERS)
        is_transparent |= head[4:] in _MERGED_TRANSPARENCY
    file.seek(end)
    return n_layers != 0, is_transparent or n_layers < 0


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
