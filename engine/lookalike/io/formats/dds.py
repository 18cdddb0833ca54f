"""DirectDraw surfaces. Pillow reads all but those with plain samples of 16 or 32 bits."""

import struct
from typing import BinaryIO

import numpy as np

from lookalike.io.formats import pillow
from lookalike.io.raster import Raster, Stack, check_size

# The samples' type and the number of bands, by DXGI's number and by Direct3D 9's.
_DXGI = {2: ("<f4", 4), 6: ("<f4", 3), 10: ("<f2", 4), 11: ("<u2", 4), 16: ("<f4", 2)}
_DXGI |= {34: ("<f2", 2), 35: ("<u2", 2), 41: ("<f4", 1), 54: ("<f2", 1), 56: ("<u2", 1)}
_DIRECT3D = {36: ("<u2", 4), 111: ("<f2", 1), 112: ("<f2", 2), 113: ("<f2", 4)}
_DIRECT3D |= {114: ("<f4", 1), 115: ("<f4", 2), 116: ("<f4", 4)}
_EXTENDED = int.from_bytes(b"DX10", "little")
_LUMINANCE = 0x20000


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    height, width, flags, code, bits = struct.unpack("<12xII60xIII36x", file.read(128))
    if code == _EXTENDED:
        layout = _DXGI.get(int.from_bytes(file.read(20)[:4], "little"))
    else:
        layout = ("<u2", 1) if (flags, bits) == (_LUMINANCE, 16) else _DIRECT3D.get(code)
    if not layout:
        return pillow.read(file, enough_pixels, ["DDS"])
    check_size(width, height)
    kind, count = np.dtype(layout[0]), layout[1]
    data = file.read(size := height * width * count * kind.itemsize)
    if len(data) < size:
        raise EOFError("the file ends before its pixels do")
    samples = np.frombuffer(data, kind).reshape(height, width, count)
    if count == 2:  # red and green, and not grey and alpha
        return Stack.of(Raster(samples))
    return Stack.of(Raster.interleaved(samples, linear=kind.kind == "f" and count >= 3))
