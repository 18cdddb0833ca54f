"""Repairing, in memory, a file whose pixels are whole though its metadata or ending is not."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import imagecodecs
import numpy as np

from lookalike.io.raster import check_size

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_END_OF_PNG, _END_OF_JPEG = b"\0\0\0\0IEND\xaeB`\x82", b"\xff\xd9"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_LONGEST_PROFILE = 2**20  # Pillow's limit
_SCAN, _EXIF, _PROFILE, _ADOBE = 0xDA, 0xE1, 0xE2, 0xEE
_FRAMES = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA)
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")

_NO_END = "Its end marker is missing, but its pixels are whole"
_BAD_METADATA = "Faulty or very long metadata is passed over"


class Repair(NamedTuple):
    """A repaired file's bytes, and the words that tell the user of it."""

    data: bytes
    step: str


def repaired(data: bytes) -> Repair | None:
    """Return the file with only sound metadata and its end marker, or None if it lacks pixels."""
    with suppress(struct.error, IndexError, imagecodecs.Jpeg8Error):
        if data.startswith(_PNG):
            return _png(data)
        if data.startswith(_JPEG):
            return _jpeg(data)
        if data[4:8] == b"ftyp":  # in AVIF and HEIC, an item of an unknown type is ignored
            return Repair(re.sub(rb"(?s)(infe.{8})Exif", rb"\1skip", data), _BAD_METADATA)
    return None


def _png(data: bytes) -> Repair:
    """Keep a PNG's sound chunks. Its decoder counts the rows, and so notices missing pixels."""
    chunks, start, ended = [_PNG], len(_PNG), False
    while start + 8 <= len(data) and not ended:
        length, kind = struct.unpack_from(">I4s", data, start)
        body, stated = data[start + 8 : start + 8 + length], data[start + 8 + length :][:4]
        checksum = struct.pack(">I", zlib.crc32(kind + body))
        if kind in _PIXEL_CHUNKS:
            ending = stated if len(stated) == 4 else checksum
            chunks.append(struct.pack(">I4s", len(body), kind) + body + ending)
        elif stated == checksum and (kind == b"eXIf" or (kind == b"iCCP" and _is_short(body))):
            chunks.append(data[start : start + length + 12])
        start, ended = start + length + 12, kind == b"IEND"
    return Repair(b"".join(chunks) + _END_OF_PNG, _BAD_METADATA if ended else _NO_END)


def _is_short(profile: bytes) -> bool:
    with suppress(zlib.error):
        inflater = zlib.decompressobj()
        inflater.decompress(profile.partition(b"\0\0")[2], _LONGEST_PROFILE)
        return inflater.eof
    return False


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker of a JPEG with its segment, which for a scan includes the coded pixels."""
    found = _MARKER.search(data, 2)
    while found and found[0] != _END_OF_JPEG:
        start, marker = found.start(), found[0][1]
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        found = _MARKER.search(data, end)
        if marker == _SCAN:
            end = found.start() if found else len(data)
        yield marker, data[start:end]


def _jpeg(data: bytes) -> Repair | None:
    segments = list(_segments(data))
    frame = next((segment for marker, segment in segments if marker in _FRAMES), b"")
    check_size(*struct.unpack_from(">HH", frame, 5))
    body = _JPEG + b"".join(segment for marker, segment in segments if _is_sound(marker, segment))
    scans = [segment for marker, segment in segments if marker == _SCAN]
    if not _scans_are_complete(scans, frame) or _runs_out(body := body.rstrip(b"\xff")):
        return None
    ended = scans[-1][-16:] + _END_OF_JPEG in data
    return Repair(body + _END_OF_JPEG, _BAD_METADATA if ended else _NO_END)


def _is_sound(marker: int, segment: bytes) -> bool:
    """Whether a segment is needed for the pixels, or is metadata that looks whole."""
    if marker == _EXIF:
        return segment[4:14] in (b"Exif\0\0II*\0", b"Exif\0\0MM\0*")
    if marker == _PROFILE:
        return segment[4:16] == b"ICC_PROFILE\0" and len(segment) > 18
    if marker == _ADOBE:
        return len(segment) >= 16
    return marker < 0xE0


def _scans_are_complete(scans: list[bytes], frame: bytes) -> bool:
    """Whether scans were begun for the last bit of every coefficient of every component."""
    finished = set()
    for scan in scans:
        count = scan[4]
        first, last, bits = scan[5 + 2 * count : 8 + 2 * count].ljust(3, b"\x01")
        if not bits & 15:
            components = scan[5 : 5 + 2 * count : 2]
            finished |= {(one, place) for one in components for place in range(first, last + 1)}
    return len(finished) >= 64 * frame[9]


def _runs_out(body: bytes) -> bool:
    """Whether the decoder reads on past the end, in which case what it finds there matters."""

    def ending_in(filler: bytes) -> bytes:
        restarts = (bytes([0xFF, 0xD0 + number]) for number in range(8))
        return body + filler + b"".join(marker + filler for marker in restarts) + _END_OF_JPEG

    fillers = (b"\0" * 64, bytes(range(254, 0, -3)), bytes(range(90, 250)))
    first, *others = (
        zlib.crc32(np.ascontiguousarray(imagecodecs.jpeg8_decode(ending_in(one))).data)
        for one in fillers
    )
    return any(other != first for other in others)
