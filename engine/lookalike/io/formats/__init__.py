"""The table of file formats. Each family's reader is a module here, with a function `read`."""

import os
import re
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lookalike.errors import ImageError
from lookalike.io.formats import everyday, tiff
from lookalike.io.raster import Stack

_HEADER_BYTES = 132


class Extra(NamedTuple):
    """An optional part of the installation, and the library that it brings."""

    name: str
    package: str
    module: str


@dataclass(frozen=True)
class Family:
    name: str
    reader: str
    """Its module, whose `read(file, enough_pixels)` returns a `Stack`."""
    suffixes: str
    signature: bytes
    """A pattern for a file's first bytes."""
    extra: Extra | None = None
    often_unsigned: bool = False
    """Whether its suffix is to be believed when a file has no known signature."""

    def signs(self, header: bytes) -> bool:
        return re.match(self.signature, header, re.DOTALL) is not None

    def names(self, path: str | Path) -> bool:
        return os.path.splitext(path)[1].lower() in self.suffixes.split()  # noqa: PTH122

    @property
    def lacks(self) -> Extra | None:
        return self.extra if self.extra and not find_spec(self.extra.module) else None


_EVERYDAY = Family(
    "an everyday format",
    "everyday",
    ".jpg .jpeg .jpe .jfif .png .apng .webp .avif .avifs .bmp .gif .pbm .pgm .ppm .pnm .tga "
    ".jp2 .j2k .j2c .jpc .jpf .jpx",
    rb"\xff\xd8\xff|\x89PNG|....ftyp(avi[fs]|m[is]f1.{4,40}avi[fs])",
)
_RAW = Family(
    "a camera's raw file",
    "raw",
    ".dng .cr2 .cr3 .crw .nef .nrw .arw .srf .sr2 .raf .orf .rw2 .rwl .pef .srw .3fr .fff .iiq "
    ".erf .kdc .dcr .mef .mos .mrw .x3f",
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0|IIU\0"
    rb"|\0MRM|FOVb",
    Extra("raw", "rawpy", "rawpy"),
    often_unsigned=True,
)
_TIFF = Family(
    "TIFF", "tiff", ".tif .tiff .btf .tf8 .svs .ndpi .lsm .qptiff", rb"II[*+]\0|MM\0[*+]"
)
FAMILIES = (
    _EVERYDAY,
    # Before TIFF, whose header can fill a DICOM file's preamble and begins some raw files.
    Family(
        "DICOM",
        "dicom",
        ".dcm .dicom",
        rb".{128}DICM",
        Extra("dicom", "pydicom", "pydicom"),
        often_unsigned=True,
    ),
    _RAW,
    _TIFF,
    Family(
        "HEIC",
        "heic",
        ".heic .heif .hif",
        rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
        Extra("heic", "pillow-heif", "pillow_heif"),
    ),
    Family("DDS", "dds", ".dds", rb"DDS \x7c\0\0\0"),
    Family("JPEG XL", "jpeg_xl", ".jxl", rb"\xff\x0a|\0\0\0\x0cJXL "),
    Family("Photoshop", "photoshop", ".psd .psb", rb"8BPS\0[\x01\x02]"),
    Family("Radiance HDR", "radiance", ".hdr .rgbe", rb"#\?(RADIANCE|RGBE)"),
    Family("OpenEXR", "exr", ".exr", rb"\x76\x2f\x31\x01", Extra("exr", "OpenEXR", "OpenEXR")),
    Family(
        "Gatan's format",
        "gatan",
        ".dm3 .dm4",
        rb"\0\0\0(\x03.{4}|\x04.{8})\0\0\0\x01[\0\x01]{2}\0\0",
        Extra("gatan", "rosettasciio", "rsciio"),
        often_unsigned=True,
    ),
)
SUFFIXES = frozenset(suffix for family in FAMILIES for suffix in family.suffixes.split())
RAW_SUFFIXES = frozenset(_RAW.suffixes.split())


def missing_extra(path: str | Path) -> str | None:
    """The extra that a file of this name needs, if it is not installed."""
    lacking = next((family.lacks for family in FAMILIES if family.names(path)), None)
    return lacking.name if lacking else None


def _signed_family(file: BinaryIO) -> Family | None:
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    file.seek(0)
    if not header:
        raise ImageError("the file is empty")
    return next((family for family in FAMILIES if family.signs(header)), None)


def has_signature(file: BinaryIO) -> bool:
    """Whether a file begins as an image does."""
    return bool(_signed_family(file)) or everyday.has_signature(file)


def open_stack(file: BinaryIO, enough_pixels: int | None) -> Stack:
    """Open a file by its content. Its name counts only where the content leaves a doubt."""
    family = _signed_family(file)
    if family is _TIFF and (_RAW.names(file.name) or tiff.is_camera_raw(file)):
        family = _RAW
    elif family is None and not everyday.has_signature(file):
        family = next((f for f in FAMILIES if f.often_unsigned and f.names(file.name)), None)
    family = family or _EVERYDAY
    if extra := family.lacks:
        raise ImageError(
            f'{family.name} needs the "{extra.name}" extra: pip install {extra.package}'
        )
    file.seek(0)
    stack: Stack = import_module(f"{__name__}.{family.reader}").read(file, enough_pixels)
    return stack
