"""What instruments state in a TIFF file: the pixels' size, the data bar and the channels."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage

from lookalike.io.formats import tescan
from lookalike.io.raster import Colour, Raster, metres

Sides: TypeAlias = tuple[float | None, float | None]
"""A pixel's width and height, in metres."""

_ZEISS_SCREEN = 1024  # its older files give the size of a pixel of an image this wide
_NOT_STATED = (LookupError, ValueError, ZeroDivisionError, ElementTree.ParseError)
"""What looking for a value raises in another maker's file, or in faulty metadata."""


def _fields(parsed: object) -> dict[str, Any]:
    """Return a maker's tag as tifffile parsed it, or nothing if it was left as bytes."""
    return parsed if isinstance(parsed, dict) else {}


def _ome_pixels(tiff: TiffFile, series: int) -> ElementTree.Element:
    """Find the element of an OME-TIFF's metadata that describes one of its images."""
    return ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")[series]


def _pixel_length(page: TiffPage, tag: str) -> float | None:
    """Invert XResolution or YResolution, whatever its unit."""
    match page.tags.valueof(tag):
        case (pixels, length) if pixels and length:
            return float(length / pixels)
    return None


def _tescan_header(page: TiffPage) -> bytes:
    stated = page.tags.valueof(tescan.TIFF_TAG, b"")
    return stated if isinstance(stated, bytes) else str(stated).encode()


def _ome(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    pixels = _ome_pixels(tiff, series)
    width, height = (
        metres(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "XY"
    )
    return width, height


def _imagej(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    stated = tiff.imagej_metadata or {}
    unit = stated["unit"]
    units = unit, stated.get("yunit", unit)
    if unit == "um" and page.resolutionunit == RESUNIT.CENTIMETER:  # as ImageJ's FileOpener does
        units = "cm", "cm"
    across, down = _pixel_length(page, "XResolution"), _pixel_length(page, "YResolution")
    return metres(across, units[0]), metres(down, units[1])


def _fei(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    stated = tiff.fei_metadata or {}
    scan, image = stated.get("Scan") or stated["EScan"], stated.get("Image", {})
    # In the scan's proportions but at another size, it may have been either resized or cropped.
    if (ratio := page.imagewidth / float(image.get("ResolutionX", page.imagewidth))) != 1:
        rows = float(image["ResolutionY"])
        bar = stated.get("PrivateFei", {}).get("DatabarHeight", 0)
        if any(abs(page.imagelength - ratio * height) <= 1 for height in (rows, rows + float(bar))):
            return None, None
    return metres(scan["PixelWidth"], "m"), metres(scan.get("PixelHeight"), "m")


def _zeiss(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    stated = _fields(tiff.sem_metadata)
    if "ap_image_pixel_size" in stated:
        (_, length, unit), n_pixels = stated["ap_image_pixel_size"], 1.0
    elif "ap_width" in stated:
        (_, length, unit), n_pixels = stated["ap_width"], page.imagewidth
    else:
        _, length, unit = stated.get("ap_pixel_size") or ("", stated[""][3], "m")
        n_pixels = page.imagewidth / _ZEISS_SCREEN
    return metres(float(length) / n_pixels, unit), None


def _tescan(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    return tescan.pixel_sides(_tescan_header(page))


def _lsm(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    stated = _fields(tiff.lsm_metadata)
    return metres(stated["VoxelSizeX"], "m"), metres(stated["VoxelSizeY"], "m")


def _olympus(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    stated = _fields(page.tags.valueof("OlympusSIS")) or tiff.sis_metadata or {}
    return metres(stated["pixelsizex"], "m"), metres(stated["pixelsizey"], "m")


def _aperio(tiff: TiffFile, page: TiffPage, series: int) -> Sides:
    return metres(re.findall(r"\|MPP = ([.\d]+)", page.description)[0], "um"), None


# ImageJ's and OME's come first, since they hold for a file that was resized and saved again.
_PIXEL_SIDES: tuple[Callable[[TiffFile, TiffPage, int], Sides], ...] = (
    *(_ome, _imagej),
    *(_fei, _zeiss, _tescan, _lsm, _olympus, _aperio),
)


def calibrated(raster: Raster, tiff: TiffFile, page: TiffPage, series: int) -> Raster:
    """Give a raster the size of its page's pixels, or else their proportions, and its data bar."""
    raster = raster.with_bar(_bar_rows(tiff, page))
    for pixel_sides in _PIXEL_SIDES:
        try:
            width, height = pixel_sides(tiff, page, series)
        except _NOT_STATED:
            continue
        if width:
            return raster.with_pixel_size(width, height)
    across, down = _pixel_length(page, "XResolution"), _pixel_length(page, "YResolution")
    return raster.with_pixel_aspect(across, down)


def _bar_rows(tiff: TiffFile, page: TiffPage) -> int:
    """Find the height of the data bar below the picture."""
    rows, fei = tescan.bar_rows(_tescan_header(page)), {}
    with suppress(*_NOT_STATED):
        fei = tiff.fei_metadata or {}
        rows = int(fei["PrivateFei"]["DatabarHeight"])
    with suppress(*_NOT_STATED):
        # The scan's own size also tells when the bar was left off, or has been cropped since.
        scan = fei["Image"]
        same_width = scan.get("ResolutionX", page.imagewidth) == page.imagewidth
        rows = page.imagelength - int(scan["ResolutionY"]) if same_width else 0
    return rows


def channel_names(tiff: TiffFile, series: int) -> tuple[str, ...]:
    """Read the channels' names, as OME states them."""
    with suppress(*_NOT_STATED):
        return tuple(one.get("Name", "") for one in _ome_pixels(tiff, series).findall("{*}Channel"))
    return ()


def channel_colours(tiff: TiffFile, series: int) -> tuple[Colour, ...]:
    """Read the channels' colours, as ImageJ or OME states them."""
    ends: list[Any] = []
    with suppress(*_NOT_STATED):
        tables = (tiff.imagej_metadata or {})["LUTs"]
        ends = [table[:, -1] for table in tables]
    with suppress(*_NOT_STATED):
        channels = _ome_pixels(tiff, series).findall("{*}Channel")
        ends = [(int(one.attrib["Color"]) % 2**32).to_bytes(4)[:3] for one in channels]
    return tuple((red / 255, green / 255, blue / 255) for red, green, blue in ends)
