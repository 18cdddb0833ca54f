"""The table of file formats, and a module that reads each.

To add a format, write a module here whose `read` returns a `Stack` of `Raster`s, as `radiance.py`
does, and give it a row in `FORMATS`. Tones, channels, planes and orientation are handled for it.
"""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from lookalike.errors import ImageError
from lookalike.io.formats import pillow, tiff
from lookalike.io.raster import Stack

_HEADER_BYTES = 132


class Extra(NamedTuple):
    """An optional part of the installation, and the library that it brings."""

    name: str
    package: str
    module: str


@dataclass(frozen=True)
class FileFormat:
    """How to know a kind of file, and what reads it."""

    name: str
    reader: str
    """Its "module:function", from a file and any number of pixels that is enough to a `Stack`."""
    suffixes: str
    signature: bytes
    """A pattern for a file's first bytes."""
    extra: Extra | None = None
    may_lack_signature: bool = False
    """Whether its suffix is to be believed when a file has no known signature."""

    def matches_header(self, header: bytes) -> bool:
        return re.match(self.signature, header, re.DOTALL) is not None

    def matches_name(self, path: str | Path) -> bool:
        return os.path.splitext(path)[1].lower() in self.suffixes.split()  # noqa: PTH122


_PILLOW = FileFormat(
    "JPEG, PNG and the like",
    "pillow:read",
    ".jpg .jpeg .jpe .jfif .png .apng .webp .avif .avifs .bmp .gif .pbm .pgm .ppm .pnm .tga "
    ".jp2 .j2k .j2c .jpc .jpf .jpx",
    rb"\xff\xd8\xff|\x89PNG|....ftyp(avi[fs]|m[is]f1.{4,40}avi[fs])",
)
_RAW = FileFormat(
    "a camera's raw file",
    "raw:read",
    ".dng .cr2 .cr3 .crw .nef .nrw .arw .srf .sr2 .raf .orf .rw2 .rwl .pef .srw .3fr .fff .iiq "
    ".erf .kdc .dcr .mef .mos .mrw .x3f",
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0|IIU\0"
    rb"|\0MRM|FOVb",
    Extra("raw", "rawpy", "rawpy"),
    may_lack_signature=True,
)
_TIFF = FileFormat(
    "TIFF", "tiff:read", ".tif .tiff .btf .tf8 .svs .ndpi .lsm .qptiff", rb"II[*+]\0|MM\0[*+]"
)
FORMATS = (
    _PILLOW,
    # Before TIFF, whose header can fill a DICOM file's preamble and begins some raw files.
    FileFormat(
        "DICOM",
        "dicom:read",
        ".dcm .dicom",
        rb".{128}DICM",
        Extra("dicom", "pydicom", "pydicom"),
        may_lack_signature=True,
    ),
    _RAW,
    _TIFF,
    FileFormat(
        "HEIC",
        "pillow:read_heic",
        ".heic .heif .hif",
        rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
        Extra("heic", "pillow-heif", "pillow_heif"),
    ),
    FileFormat("DDS", "dds:read", ".dds", rb"DDS \x7c\0\0\0"),
    FileFormat("JPEG XL", "jpeg_xl:read", ".jxl", rb"\xff\x0a|\0\0\0\x0cJXL "),
    FileFormat("Photoshop", "photoshop:read", ".psd .psb", rb"8BPS\0[\x01\x02]"),
    FileFormat("Radiance HDR", "radiance:read", ".hdr .rgbe", rb"#\?(RADIANCE|RGBE)"),
    FileFormat(
        "OpenEXR", "exr:read", ".exr", rb"\x76\x2f\x31\x01", Extra("exr", "OpenEXR", "OpenEXR")
    ),
    FileFormat(
        "Gatan's format",
        "gatan:read",
        ".dm3 .dm4",
        rb"\0\0\0(\x03.{4}|\x04.{8})\0\0\0\x01[\0\x01]{2}\0\0",
        Extra("gatan", "rosettasciio", "rsciio"),
        may_lack_signature=True,
    ),
)
SUFFIXES = frozenset(suffix for kind in FORMATS for suffix in kind.suffixes.split())
RAW_SUFFIXES = frozenset(_RAW.suffixes.split())


def _by_signature(file: BinaryIO) -> FileFormat | None:
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    file.seek(0)
    if not header:
        raise ImageError("the file is empty")
    return next((kind for kind in FORMATS if kind.matches_header(header)), None)


def has_signature(file: BinaryIO) -> bool:
    """Whether a file begins as an image does."""
    return bool(_by_signature(file)) or pillow.has_signature(file)


def open_stack(file: BinaryIO, enough_pixels: int | None) -> Stack:
    """Open a file by its content. Its name counts only where the content leaves a doubt."""
    kind = _by_signature(file)
    if kind is _TIFF and (_RAW.matches_name(file.name) or tiff.is_camera_raw(file)):
        kind = _RAW
    elif kind is None and not pillow.has_signature(file):
        kind = next(
            (f for f in FORMATS if f.may_lack_signature and f.matches_name(file.name)), None
        )
    kind = kind or _PILLOW
    if (extra := kind.extra) and not find_spec(extra.module):
        raise ImageError(f'{kind.name} needs the "{extra.name}" extra: pip install {extra.package}')
    file.seek(0)
    stack: Stack = resolve_name(f"{__name__}.{kind.reader}")(file, enough_pixels)
    return stack
