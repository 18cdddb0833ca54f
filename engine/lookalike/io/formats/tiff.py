"""TIFF and its dialects, through tifffile: which pages are the picture, and their order."""

import math
import re
from bisect import bisect_right
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, takewhile
from typing import Any, BinaryIO

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from lookalike.images.pixels import Array
from lookalike.io.formats.tiff_metadata import calibrated, channel_colours, channel_names
from lookalike.io.formats.tiff_page import interleaved, page_raster, page_samples
from lookalike.io.raster import MAX_PIXELS, Raster, Stack, check_size, known_orientation

_CHANNEL_AXES = "CSE"  # channel, sample, wavelength
_KINDS: dict[str, Any] = {"Z": "focal plane", "T": "time point"} | dict.fromkeys("PRM", "position")
_SLIDE_EXTRAS = ("Thumbnail", "Label", "Macro", "Map")
_PREVIEW_SIDE = 1024
_MOST_MASKED_PAGES = 64  # one picture's levels, and a mask for each
_MOST_TRAILING_BYTES = 2**12  # of tags, after a lone plane's samples


def is_camera_raw(file: BinaryIO) -> bool:
    """Say whether a file that begins as a TIFF holds a sensor's undeveloped values."""
    file.seek(0)
    first = TiffFile(file, _multifile=False).pages.first
    models = {page.keyframe.photometric for page in (first, *_sub_directories(first))}
    return first.is_dng or bool(models & {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW})


def _sub_directories(page: TiffPage) -> list[Any]:
    try:
        return list(page.pages or ())
    except Exception:  # an editor has kept the tag and dropped what it points to
        return []


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    tiff = TiffFile(file, _multifile=False)
    every = _series(tiff)
    pictures = [
        _Picture(tiff, series, every.index(series), enough_pixels) for series in _pictures(every)
    ]
    ends = list(accumulate(picture.count for picture in pictures))
    first = pictures[0]
    steps = () if first.series is every[0] else ("A preview before the image is passed over",)

    def plane(index: int) -> Raster:
        place = bisect_right(ends, index)
        raster = pictures[place].plane(index - ends[place] + pictures[place].count)
        return replace(raster, steps=steps + raster.steps)

    if first.count > 1:
        return Stack(plane, ends[-1], *first.run())
    alike = len(list(takewhile(first.is_like, pictures)))
    return Stack(plane, ends[-1], "position" if tiff.is_ome else "page", range(alike))


def _series(tiff: TiffFile) -> list[TiffPageSeries]:
    """Return the file's series; or its bare pages, if its metadata is faulty or spans files."""
    try:
        series = list(tiff.series)
    except Exception:  # tifffile's parsers raise nearly anything on faulty metadata
        series = []
    if not series or (tiff.is_ome and any(page is None for one in series for page in one)):
        return _bare(tiff.pages) or _bare([tiff.pages.first])
    if len(tiff.pages) > 1 or len(series) > 1 or series[0].is_pyramidal:
        return series
    return [_imagej_stack(tiff, series[0]), *_bare(_sub_directories(tiff.pages.first))]


def _imagej_stack(tiff: TiffFile, series: TiffPageSeries) -> TiffPageSeries:
    """Find the planes that follow a lone directory's own, where tifffile has given up on them."""
    page = series.keyframe
    stated = re.search(r"^images=(\d+)$", page.description, re.MULTILINE)
    if not (tiff.is_imagej and stated and page.is_contiguous and series.size == page.size):
        return series
    count, held = int(stated[1]), (tiff.filehandle.size - page.dataoffsets[0]) / page.nbytes
    # A plane that was saved alone can keep its stack's description.
    if count < 2 or (held < count and (held - 1) * page.nbytes < _MOST_TRAILING_BYTES):
        return series
    if held < count:
        raise EOFError(f"it holds {int(held):,} of its {count:,} planes")
    return TiffPageSeries([page], (count, *page.shape), page.dtype, "I" + page.axes, truncated=True)


def _bare(pages: Any) -> list[TiffPageSeries]:
    return [TiffPageSeries([page.aspage()]) for page in pages if page.shape]


def _area(series: TiffPageSeries) -> int:
    return series.keyframe.imagewidth * series.keyframe.imagelength


def _pictures(every: list[TiffPageSeries]) -> list[TiffPageSeries]:
    """Leave out previews, masks, and the photographs of a slide and its label."""
    # Olympus SIS puts an 8-bit copy, of any size, before the page that has its tags.
    every = every[next((n for n, one in enumerate(every) if one.keyframe.is_sis), 0) :]
    largest = max(every, key=_area)
    main = largest.keyframe

    def is_extra(series: TiffPageSeries) -> bool:
        key = series.keyframe
        if key.is_reduced or key.is_mask or series.name in _SLIDE_EXTRAS:
            return True
        # Many programs do not mark their previews.
        shape = key.imagewidth * main.imagelength / (key.imagelength * main.imagewidth)
        small = key.imagewidth <= _PREVIEW_SIDE and series.size == key.size
        return small and _area(largest) > _area(series) * (4 if 0.9 < shape < 1.1 else 32)

    return [series for series in every if not is_extra(series)] or [largest]


class _Picture:
    """One series: planes of one size, at the level of its pyramid that will be read."""

    def __init__(
        self, tiff: TiffFile, series: TiffPageSeries, number: int, enough_pixels: int | None
    ) -> None:
        self.tiff, self.series, self.number = tiff, series, number
        self.level = _level(series, enough_pixels)
        self.key = key = self.level.keyframe
        axes, shape = self.level.axes, self.level.shape
        n_slices = self.level.size // key.size * key.imagedepth
        # tifffile saves a bare (height, width, channels) array as one narrow page for each row.
        self.in_rows = (
            len(shape) == 3
            and n_slices == shape[0] > 1
            and (axes[:2] == "YX" or (series.kind == "shaped" and shape[2] < 8 <= min(shape[:2])))
        )
        outer = next((n for n in range(len(shape)) if math.prod(shape[:n]) == n_slices), None)
        axes, shape = ("Q", (n_slices,)) if outer is None else (axes[:outer], shape[:outer])
        if self.in_rows:
            axes, shape = "", ()
        grey = key.samplesperpixel == 1
        inner = [place for place, axis in enumerate(axes) if grey and axis in _CHANNEL_AXES]
        outside = [place for place in range(len(axes)) if place not in inner]
        self.axes = "".join(axes[place] for place in outside)
        self.shape = [shape[place] for place in outside]
        self.count = math.prod(self.shape)
        numbers = np.arange(math.prod(shape)).reshape(shape).transpose(outside + inner)
        self.slices = numbers.reshape(self.count, -1)
        """For each plane, the slice of each of its channels."""

    def run(self) -> tuple[Any, range]:
        """The planes through focus at the first time and place, or else along the last axis."""
        place = self.axes.index("Z") if "Z" in self.axes else len(self.axes) - 1
        step = math.prod(self.shape[place + 1 :])
        return _KINDS.get(self.axes[place], "page"), range(0, self.shape[place] * step, step)

    def is_like(self, other: "_Picture") -> bool:
        return (self.level.shape, self.level.dtype) == (other.level.shape, other.level.dtype)

    def plane(self, index: int) -> Raster:
        key, full = self.key, self.series.keyframe
        check_size(key.imagewidth, key.imagelength * key.imagedepth)
        if self.in_rows:
            check_size(*self.level.shape[:2])
            return Raster(self.level.asarray(maxworkers=1))
        channels = [self._slice(int(number)) for number in self.slices[index]]
        if len(channels) == 1:
            raster = page_raster(channels[0], key)
        else:  # a palette here only colours a channel
            orientation = known_orientation(key.tags.valueof("Orientation"))
            raster = Raster(np.concatenate(channels, axis=2), orientation=orientation)
        if raster.alpha is None and self.count == 1 and (mask := _mask_of(self.tiff, key)):
            raster = replace(raster, alpha=page_samples(mask, mask)[0, ..., 0] > 0)
        if not raster.rgb and raster.bands.shape[2] > 1:
            names = channel_names(self.tiff, self.number)
            raster = replace(raster, names=names, colours=channel_colours(self.tiff, self.number))
        if self.level is not self.series:
            step = f"The level of its pyramid with {key.imagewidth:,}×{key.imagelength:,} pixels"
            raster = replace(raster, full_shape=(full.imagelength, full.imagewidth), steps=(step,))
        return calibrated(raster, self.tiff, full, self.number)

    def _slice(self, number: int) -> Array:
        """(height, width, bands)."""
        key, file = self.key, self.tiff.filehandle
        page, depth = divmod(number, key.imagedepth)
        if page and self.level.is_truncated:  # as ImageJ's past 4 GB, with one page's tags only
            start = key.dataoffsets[0] + page * key.nbytes
            if start + key.nbytes > file.size:
                raise EOFError("the file ends before its pixels do")
            file.seek(start)
            samples = file.read_array(self.tiff.byteorder + self.level.dtype.char, key.size)
            return np.asarray(interleaved(samples, key)[depth])
        return np.asarray(
            (self._samples(page) if page or key.imagedepth == 1 else self._volume)[depth]
        )

    def _samples(self, index: int) -> Array:
        if (page := self.level[index]) is None:
            raise EOFError("one of its planes is missing")
        return page_samples(page, self.key)

    @cached_property
    def _volume(self) -> Array:
        return self._samples(0)


def _mask_of(tiff: TiffFile, key: TiffPage) -> TiffPage | None:
    """Find the page, as GDAL writes one, that marks which pixels of this page have data."""
    if len(tiff.pages) > _MOST_MASKED_PAGES:
        return None
    size = key.imagelength, key.imagewidth
    pages = (page.keyframe for page in tiff.pages)
    return next((page for page in pages if page and page.is_mask and page.shape == size), None)


def _level(series: TiffPageSeries, enough_pixels: int | None) -> TiffPageSeries:
    """The smallest level that has enough pixels, or else the largest within the limit."""
    if not enough_pixels:
        return series
    # A preview is no level, if it has other channels or another depth.
    levels = [one for one in series.levels if (one.dtype, one.axes) == (series.dtype, series.axes)]
    allowed = sorted((one for one in levels if _area(one) <= MAX_PIXELS), key=_area) or [series]
    return next((one for one in allowed if _area(one) >= enough_pixels), allowed[-1])
