"""The strips or tiles of a TIFF page: whether they are whole, and what their codec decodes to."""

import math
from collections.abc import Iterable

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, FILLORDER, PHOTOMETRIC, TIFF, TiffFrame, TiffPage

from lookalike.images.pixels import Array

JPEG = (COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
JPEG_2000 = (
    COMPRESSION.JPEG2000,
    COMPRESSION.JPEG_2000_LOSSY,
    COMPRESSION.APERIO_JP2000_YCBC,
    COMPRESSION.APERIO_JP2000_RGB,
)
# These code bytes, and so cannot know how many are missing. Codecs of images complain themselves.
_BYTE_CODECS = (
    *(COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS, COMPRESSION.LZMA),
    *(COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.ZSTD),
)
_SHORT = "a strip or tile of it ends before its pixels do"
_END_OF_JPEG = b"\xff\xd9"
_HEADER_BYTES, _CODESTREAM = 2**16, b"\xff\x4f\xff\x51"
_SECOND_BANDS_STEP = 42  # its place in a codestream's SIZ segment
_SYCC = b"colr\x01\0\0\0\0\0\x12"  # a JP2 box that names YCbCr


def _segment(page: TiffPage | TiffFrame, index: int, most: int | None = None) -> bytes:
    file = page.parent.filehandle
    file.seek(page.dataoffsets[index])
    return file.read(min(page.databytecounts[index], most or file.size))


def require_in_file(page: TiffPage | TiffFrame, key: TiffPage) -> None:
    """Refuse a page, which `key` describes, unless its file holds every strip or tile."""
    offsets, counts = page.dataoffsets, page.databytecounts
    if min(len(offsets), len(counts)) < math.prod(key.chunked) and not key.is_contiguous:
        raise EOFError("it lists too few strips or tiles")
    if max(map(sum, zip(offsets, counts, strict=False))) > page.parent.filehandle.size:
        raise EOFError("the file ends before its pixels do")
    # A sparse file leaves out an empty strip's offset too.
    if not key.is_tiled and len(counts) > 1 and 0 in counts and 0 not in offsets:
        raise EOFError(_SHORT)
    # The count of a lone strip is often wrong, and is believed only if the tags follow it.
    if key.is_contiguous and offsets[0] + sum(counts) <= page.offset < offsets[0] + key.nbytes:
        raise EOFError(_SHORT)


def require_whole(page: TiffPage | TiffFrame, key: TiffPage, decoded: Array | None) -> None:
    """Refuse a page with a short strip or tile, which tifffile, libtiff and libjpeg would pad.

    Args:
        page: The page.
        key: The page whose tags describe it.
        decoded: Its (height, width, bands) samples from tifffile, which spare most of the work.
    """
    if key.compression in JPEG and key.jpegheader is None:  # NDPI's tiles are parts of one JPEG
        for index in np.flatnonzero(page.databytecounts).tolist():
            if _END_OF_JPEG not in _segment(page, index):
                raise EOFError(_SHORT)
    elif key.compression in _BYTE_CODECS and not (decoded is not None and key.is_contiguous):
        for index in _maybe_padded(key, decoded):
            if page.databytecounts[index] and _length(page, key, index) < _needed(key, index):
                raise EOFError(_SHORT)


def _maybe_padded(key: TiffPage, decoded: Array | None) -> Iterable[int]:
    """Padding ends a strip in 0 or, once a predictor is undone, in a repeated sample."""
    n_segments = math.prod(key.chunked)
    is_simple = not (key.is_tiled or key.nodata) and key.shaped[:2] == (1, 1) and key.predictor < 3
    if decoded is None or not is_simple or key.imagewidth < 2:
        return range(n_segments)
    last_rows = np.minimum(np.arange(1, n_segments + 1) * key.rowsperstrip, key.imagelength) - 1
    before, last = decoded[last_rows, -2:, -1].T
    return map(int, np.flatnonzero((last == 0) | ((last == before) & (key.predictor > 1))))


def _length(page: TiffPage | TiffFrame, key: TiffPage, index: int) -> int:
    """Count the bytes that a segment decodes to."""
    if key.compression == COMPRESSION.NONE:
        return page.databytecounts[index]
    data = _segment(page, index)
    if key.fillorder == FILLORDER.LSB2MSB:
        data = bytes(imagecodecs.bitorder_decode(data))
    rows = key.tilelength * key.tiledepth if key.is_tiled else key.rowsperstrip
    room = rows * (key.tilewidth or key.imagewidth) * key.shaped[4]
    assert key.dtype is not None
    return len(TIFF.DECOMPRESSORS[key.compression](data, out=room * key.dtype.itemsize))


def _needed(key: TiffPage, index: int) -> int:
    """Count the bytes of a segment's pixels that lie in the image."""
    length, width = key.tilelength or key.rowsperstrip, key.tilewidth or key.imagewidth
    n_down, n_across = math.ceil(key.imagelength / length), math.ceil(key.imagewidth / width)
    row, column = divmod(index % (n_down * n_across), n_across)
    n_rows = min(length, key.imagelength - row * length)
    n_columns = min(width, key.imagewidth - column * width)
    if key.photometric == PHOTOMETRIC.YCBCR and key.shaped[4] == 3 and key.bitspersample == 8:
        across, down = key.subsampling or (1, 1)
        return math.ceil(n_rows / down) * math.ceil(n_columns / across) * (across * down + 2)
    bits = key.bitspersample
    pixel_bits = sum(bits) if isinstance(bits, tuple) else bits * key.shaped[4]
    return n_rows * math.ceil(n_columns * pixel_bits / 8)


def decodes_to_ycbcr(key: TiffPage) -> bool:
    """Say whether tifffile leaves a page's samples as luma and chroma."""
    is_ycbcr, is_interleaved = key.photometric == PHOTOMETRIC.YCBCR, key.shaped[4] >= 3
    if key.compression in JPEG:
        return is_ycbcr and not is_interleaved
    if key.compression not in JPEG_2000 or not is_interleaved:
        return is_ycbcr
    start = _segment(key, int(np.argmax(key.databytecounts)), _HEADER_BYTES)
    boxes, _, stream = start.partition(_CODESTREAM)
    # The codec converts what its container calls YCbCr, and whatever has subsampled chroma.
    if _SYCC in boxes or stream[_SECOND_BANDS_STEP] > 1:
        return False
    # Aperio says YCbCr by its compression's number. Others use that number for RGB, transformed.
    has_transform = stream[int.from_bytes(stream[:2]) :].partition(b"\xff\x52")[2][6]
    return is_ycbcr or (key.compression == COMPRESSION.APERIO_JP2000_YCBC and not has_transform)
