"""Tescan's header, which lies in a tag of a TIFF file, or beside any image as `name-tif.hdr`."""

import re
from pathlib import Path

from lookalike.io.raster import Raster, metres

TIFF_TAG = 50431
_MOST_BYTES = 2**16


def _field(header: bytes, name: bytes) -> str | None:
    found = re.search(name + rb"=([-+.,\deE]+)", header)
    return found[1].decode().replace(",", ".") if found else None


def pixel_sides(header: bytes) -> tuple[float | None, float | None]:
    """Read a pixel's width and height, in metres."""
    return metres(_field(header, b"PixelSizeX"), "m"), metres(_field(header, b"PixelSizeY"), "m")


def bar_rows(header: bytes) -> int:
    rows = _field(header, b"ImageStripSize") or ""
    return int(rows) if rows.isdigit() else 0


def sidecar_path(image: Path) -> Path:
    """Name the file that would hold an image's header."""
    return image.with_name(f"{image.stem}-{image.suffix[1:].lower()}.hdr")


def with_sidecar(raster: Raster, image: Path) -> Raster:
    """Take a pixel size that the image itself lacks, and the data bar, from a header beside it."""
    if raster.pixel_size:
        return raster
    try:
        with sidecar_path(image).open("rb") as file:
            header = file.read(_MOST_BYTES).replace(b"\0", b"")  # it may be in UTF-16
    except OSError:
        return raster
    return raster.with_pixel_size(*pixel_sides(header)).with_bar(raster.bar or bar_rows(header))
