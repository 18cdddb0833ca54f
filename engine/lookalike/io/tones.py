"""Tone mapping: samples of any type and range become values from 0 to 255."""

from typing import NamedTuple

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, Pixels, between
from lookalike.io.ranges import (
    ValueStatistics,
    common_range,
    describe_range,
    own_range,
    value_statistics,
)
from lookalike.io.raster import Raster
from lookalike.io.reading import Bulk, ReadOptions

_MID_GREY_LIGHT = 0.18  # of white's
_FEW_CLASSES, _MANY_CLASSES = 8, 32


class TonedBands(NamedTuple):
    """Bands on a scale of 0 to 255, and how they were brought there."""

    pixels: Pixels
    """(height, width, bands)."""
    steps: tuple[str, ...] = ()
    bulk: Bulk | None = None
    """Its values, if it takes part in a collection's range."""


def tone(raster: Raster, options: ReadOptions, channel: int = 0) -> TonedBands:
    """Bring all of a raster's bands to 0..255 together. `channel` is as in `Bulk`."""
    samples = raster.bands
    if samples.dtype == np.bool_:
        return TonedBands(samples.astype(np.uint8) * np.uint8(255))
    if samples.dtype.kind not in "iuf":
        raise ImageError(f"its samples are {samples.dtype}, not real numbers")
    if samples.dtype == np.uint8 and raster.white in (None, 255):
        return TonedBands(samples) if raster.lossy else _class_numbers(samples)
    known = known_samples(raster)
    if known is not None and not known.any():
        raise ImageError("none of its pixels has a value")
    toned = _deep(raster, options, channel, known)
    if known is None:
        return toned
    toned.pixels[~known] = np.median(toned.pixels[known])
    return toned._replace(steps=(*toned.steps, "Pixels without a value take the median"))


def known_samples(raster: Raster, also_no_data: float | None = None) -> Array | None:
    """Mark the (height, width, bands) samples that have a value, unless all do."""
    samples = raster.bands
    known = np.isfinite(samples) if samples.dtype.kind == "f" else np.True_
    for no_data in {raster.no_data, also_no_data} - {None}:
        with np.errstate(over="ignore"):
            known = known & (samples != no_data)
    return None if known.all() else np.asarray(known)


def _deep(raster: Raster, options: ReadOptions, channel: int, known: Array | None) -> TonedBands:
    """Tone deep samples by the user's range, the file's, the collection's or their own."""
    samples, bulk = raster.bands, None
    if options.levels and samples.dtype.itemsize > 1:
        levels, source = options.levels, "as you set"
    elif stated := raster.window or (raster.white and (0, raster.white)):
        levels, source = stated, "as the file states"
    else:
        found = _visible_statistics(raster, options, known)
        if raster.linear or _has_high_range(found):
            return _tone_mapped(samples, found)
        levels, source = own_range(found.bulk), "chosen for this file"
        if not found.widened and samples.dtype.itemsize > 1:
            bulk = found.bulk._replace(channel=channel)
            if common := common_range(bulk, options.common):
                levels, source = common, "as in the whole collection"
    step = f"Values {describe_range(levels)} run from black to white, {source}"
    return TonedBands(between(samples, *levels), (step,), bulk)


def _visible_statistics(
    raster: Raster, options: ReadOptions, known: Array | None
) -> ValueStatistics:
    """Measure what will be seen: not a margin, a data bar, or colour hidden under transparency."""
    if raster.alpha is not None and not raster.alpha.all():
        shown = np.broadcast_to(raster.alpha[..., None] > 0, raster.bands.shape)
        shown = shown if known is None else shown & known
        known = shown if shown.any() else known
    height, width = raster.bands.shape[:2]
    scale = height / (raster.full_shape or (height,))[0]
    margin = options.margin if any(options.margin) else (0, 0, raster.bar, 0)
    top, right, bottom, left = (round(side * scale) for side in margin)
    inner = np.s_[top : max(height - bottom, 0), left : max(width - right, 0)]
    if not raster.bands[inner].size or (known is not None and not known[inner].any()):
        return value_statistics(raster.bands, known)
    return value_statistics(raster.bands[inner], None if known is None else known[inner])


def _has_high_range(found: ValueStatistics) -> bool:
    """Whether floats spread over so many stops that a straight scale would leave most black."""
    bulk, (dark, bright) = found.bulk, found.deciles
    if bulk.limit or bulk.low < 0 or bulk.high <= 1 or dark <= 0:
        return False
    return bright > 16 * dark and bulk.high > 16 * bulk.median


def _tone_mapped(samples: Array, found: ValueStatistics) -> TonedBands:
    """Reinhard's global curve with a white point, and then sRGB's."""
    bulk = found.bulk
    in_range = 1 / 16 < bulk.high <= 1 or bulk.high <= 0
    # The exposure puts the median at mid grey, or the highlights at white if that is brighter.
    key = bulk.median if bulk.median > 0 else bulk.high
    exposure = 1 if in_range else max(_MID_GREY_LIGHT / key, 1 / bulk.high)
    white = 1 if in_range else bulk.high * exposure
    light = between(samples, 0, white / exposure)
    light *= np.float32(white / 255)
    if white > 1:
        light *= (1 + light / np.float32(white) / np.float32(white)) / (1 + light)
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    step = (
        "Linear light from 0 to 1 is given sRGB's tone curve"
        if in_range
        else f"Light from {describe_range((0, bulk.high))} is tone-mapped"
    )
    return TonedBands((encoded * 255).clip(0, 255), (step,))


def _class_numbers(samples: Array) -> TonedBands:
    """Stretch an 8-bit mask, which would look black. Any other image is left as it is."""
    if samples[::16, ::16].max() >= _MANY_CLASSES or (most := int(samples.max())) >= _MANY_CLASSES:
        return TonedBands(samples)
    grey = samples[..., :1]
    if samples.min() == most or (samples != grey).any():
        return TonedBands(samples)
    if most >= _FEW_CLASSES:  # unlike a dark photograph, a mask has flat areas with steep edges
        rises = np.abs(np.diff(grey.astype(np.int8), axis=1))
        edges = np.count_nonzero(rises)
        if edges > rises.size / 4 or np.count_nonzero(rises > 1) <= edges / 4:
            return TonedBands(samples)
    shades = np.rint(np.arange(most + 1) * (255 / most)).astype(np.uint8)
    return TonedBands(shades[samples], (f"Class numbers 0 to {most} run from black to white",))


def tone_array(samples: Array, white: int | None = None) -> Pixels:
    """The tones of bare (height, width, bands) samples, of which 8-bit ones are left alone."""
    return tone(Raster(samples, white=white, lossy=True), ReadOptions()).pixels
