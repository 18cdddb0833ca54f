"""The physical size of a pixel, and the data bar, as instruments state them."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from tifffile import TiffFile, TiffPage

from lookalike.io.raster import metres

_ZEISS_SCREEN = 1024  # its older files give the size of a pixel of an image this wide
_TESCAN_TAG = 50431


def ome_pixels(tiff: TiffFile, series: int) -> ElementTree.Element:
    """The element of an OME-TIFF's metadata that describes one of its images."""
    return ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")[series]


def _fei(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    stated: Any = tiff.fei_metadata
    return metres((stated.get("Scan") or stated["EScan"])["PixelWidth"], "m")


def _zeiss(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    stated: Any = tiff.sem_metadata
    if "ap_image_pixel_size" in stated:
        return metres(*stated["ap_image_pixel_size"][1:])
    if "ap_width" in stated:
        return metres(stated["ap_width"][1] / page.imagewidth, stated["ap_width"][2])
    size, unit = stated["ap_pixel_size"][1:] if "ap_pixel_size" in stated else (stated[""][3], "m")
    return metres(size * _ZEISS_SCREEN / page.imagewidth, unit)


def _tescan_field(page: TiffPage, name: bytes) -> float:
    return float(re.findall(name + rb"=([-+.\deE]+)", bytes(page.tags[_TESCAN_TAG].value))[0])


def _tescan(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    return metres(_tescan_field(page, b"PixelSizeX"), "m")


def _ome(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    pixels = ome_pixels(tiff, series)
    return metres(pixels.get("PhysicalSizeX"), pixels.get("PhysicalSizeXUnit", "um"))


def _imagej(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    pixels, length = page.tags["XResolution"].value
    return metres(length / pixels, (tiff.imagej_metadata or {})["unit"])


def _lsm(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    return metres((tiff.lsm_metadata or {})["VoxelSizeX"], "m")


def _olympus(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    return metres((tiff.sis_metadata or {})["pixelsizex"], "m")


def _aperio(tiff: TiffFile, page: TiffPage, series: int) -> float | None:
    return metres(re.findall(r"\|MPP = ([.\d]+)", page.description)[0], "um")


# ImageJ's and OME's come first, since they hold for a file that was resized and saved again.
_PIXEL_SIZES: tuple[Callable[[TiffFile, TiffPage, int], float | None], ...] = (
    *(_ome, _imagej),
    *(_fei, _zeiss, _tescan, _lsm, _olympus, _aperio),
)


def tiff_pixel_size(tiff: TiffFile, page: TiffPage, series: int) -> tuple[float | None, float]:
    """The width of a pixel in metres, and its height over its width."""
    across, down = page.resolution
    aspect = across / down if across and down else 1
    for stated in _PIXEL_SIZES:
        with suppress(Exception):  # another maker's file, or faulty metadata
            if size := stated(tiff, page, series):
                return size, aspect
    return None, aspect


def tiff_bar(tiff: TiffFile, page: TiffPage) -> int:
    """The height of the data bar below the picture."""
    rows, fei = 0, {}
    with suppress(Exception):  # as above
        rows = int(_tescan_field(page, b"ImageStripSize"))
    with suppress(Exception):
        fei = tiff.fei_metadata or {}
        rows = int(fei["PrivateFei"]["DatabarHeight"])
    with suppress(Exception):
        # The scan's own size also tells when the bar was left off, or has been cropped since.
        scan = fei["Image"]
        same_width = scan.get("ResolutionX", page.imagewidth) == page.imagewidth
        rows = page.imagelength - int(scan["ResolutionY"]) if same_width else 0
    return rows if 0 < rows < page.imagelength / 2 else 0
