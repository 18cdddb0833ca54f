"""Which values of a deep image become black and white; docs/files.md gives the rule."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.io.reading import Bulk, Range, Ranges, Reading

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_SAMPLE_SIZE = 2**17
_TAIL = 0.001  # the share of values at either end that never decides a range
_FEW = 0.02  # the share that can be left out, if a wide gap parts it from the rest
_NARROW = 1 / 10  # values that fill less of their own range than this are stretched
_FLAT = 1 / 64  # and those that fill less of the collection's do not use it
_DIP = 1 / 8  # of the top: values that go further below zero are on a signed scale
_NO_DATA_MARKERS = (-999, -9999, -32767, -32768, -99999, -999999, -(2**31))
_HUGE = 1e20  # floats mark no data with their largest value, or with a number like it


class ValueStatistics(NamedTuple):
    """What is measured of a deep image's values, in order to choose its range."""

    bulk: Bulk
    widened: bool = False
    """Whether it is an 8-bit image widened to all of 16 bits, whose range is beyond doubt."""
    deciles: Range = (0, 0)
    """The values that a tenth lie below, and a tenth above."""


def value_statistics(samples: Array, known: Array | None = None) -> ValueStatistics:
    """Find the bulk of the `known` values of (height, width, bands) samples."""
    limit = int(np.iinfo(samples.dtype).max) if samples.dtype.kind in "iu" else 0
    values, despeckled = _sample_values(samples, known)
    distinct = np.unique(values)
    floor, ceiling = _inside_gaps(values, distinct)
    values, despeckled = _within(values, floor, ceiling), _within(despeckled, floor, ceiling)
    if despeckled.size:  # lone hot pixels are missing from these, however many there are
        low, high = _quantiles(despeckled, _TAIL, 1 - _TAIL)
        if low < high:
            values = _within(values, 2 * low - high, 2 * high - low)
    low, dark, median, bright, high = _quantiles(values, _TAIL, 0.1, 0.5, 0.9, 1 - _TAIL)
    if low < high:
        floor, ceiling = max(floor, low - (high - low) / 2), min(ceiling, high + (high - low) / 2)
    least, most = _extent(samples, known, floor, ceiling)
    if low == high:  # the few other values are all that there is to see
        low, high = least, most
    if scale := _widened_from_bytes(_within(distinct, low, high), low, high, limit):
        least, most = low, high = scale
    widened = scale is not None and scale[1] - scale[0] == 65535
    return ValueStatistics(Bulk(least, low, median, high, most, limit), widened, (dark, bright))


def _sample_values(samples: Array, known: Array | None) -> tuple[Array, Array]:
    """An even spread of the values, and for each the median of it and its two neighbours."""
    width, step = samples.shape[1], math.isqrt(samples.size // _SAMPLE_SIZE) | 1
    if known is not None and not known[::step, ::step].any():
        step = 1
    rows, columns = samples[::step], np.arange(0, width, step)
    left, own, right = (rows[:, (columns + shift) % width] for shift in (-1, 0, 1))
    kept = ... if known is None else known[::step, ::step]
    despeckled = median_of_three(left, own, right)
    return own[kept].astype(float).ravel(), despeckled[kept].astype(float).ravel()


def median_of_three(first: Array, second: Array, third: Array) -> Array:
    return np.asarray(np.fmax(np.fmin(first, second), np.fmin(np.fmax(first, second), third)))


def _inside_gaps(values: Array, distinct: Array) -> Range:
    """Bounds that leave out what a wide gap parts from the rest: no-data, or a few highlights."""
    least, most = float(distinct[0]), float(distinct[-1])
    # No-data is one value at an end, and can cover any share of an image.
    may_be_blank = (least <= 0, most >= 9999 or most in (255, 1023, 4095))
    rest = distinct[int(may_be_blank[0]) : len(distinct) - may_be_blank[1]]
    if len(rest) < 2:
        return -math.inf, math.inf
    low, high = _quantiles(_within(values, rest[0], rest[-1]), _FEW, 1 - _FEW)
    wide = 2 if len(rest) > 16 else 32  # class numbers are often far apart
    floor = -_before_gap(-distinct[::-1], -high, -low, wide)
    if least <= -99 and len(rest) > 16 and rest[0] - least > (high - low) / 2:
        floor = max(floor, (least + rest[0]) / 2)
    return floor, _before_gap(distinct, low, high, wide)


def undeclared_no_data(samples: Array) -> float | None:
    """Find a customary marker of no data, such as -9,999, that lies far from the other values."""
    if samples.dtype.kind not in "if":  # at the ends of unsigned types lie black and saturation
        return None
    ends = (float(end.reduce(samples, axis=None)) for end in (np.fmin, np.fmax))
    for end in ends:
        if end in _NO_DATA_MARKERS or _HUGE < abs(end) < math.inf:
            rest = samples[np.isfinite(samples) & (samples != end)]
            least, most = (float(rest.min()), float(rest.max())) if rest.size else (0, 0)
            if least < most and max(least - end, end - most) > 1.5 * (most - least):
                return end
    return None


def _before_gap(distinct: Array, low: float, high: float, wide: float) -> float:
    """The middle of the first gap above `high` that is `wide` times the spread below it."""
    upper = distinct[(distinct >= high) & (distinct > low)]
    gaps = np.flatnonzero(np.diff(upper) / wide > upper[:-1] - low)
    return float(upper[gaps[0]] / 2 + upper[gaps[0] + 1] / 2) if gaps.size else math.inf


def _extent(samples: Array, known: Array | None, floor: float, ceiling: float) -> Range:
    """The least and the greatest of all the known samples within these bounds."""
    least, most = float(samples.min()), float(samples.max())
    if known is None and floor <= least and most <= ceiling:
        return least, most
    near = (samples >= np.float64(floor)) & (samples <= np.float64(ceiling))
    kept = samples[near if known is None else near & known]
    return float(kept.min()), float(kept.max())


def _within(values: Array, low: float, high: float) -> Array:
    return np.asarray(values[(values >= low) & (values <= high)])


def _quantiles(values: Array | Sequence[float], *shares: float) -> list[float]:
    return [float(value) for value in np.quantile(values, shares, method="nearest")]


def _widened_from_bytes(distinct: Array, low: float, high: float, limit: int) -> Range | None:
    """The range of an 8-bit image that was multiplied up, however dark or dull it is."""

    def fits(black: float, white: float, step: float, error: float) -> bool:
        if not black <= low <= high <= white:
            return False
        steps = (distinct - black) / step
        return bool((np.abs(steps - np.rint(steps)) * step < error).all())

    if not limit:
        return (0, 1) if high - low > 1e-3 and fits(0, 1, 1 / 255, 1e-6) else None
    if limit > 255 and fits(0, 65535, 257, 1) and low < high:
        return 0, min(65535, limit)
    if low < 0 and fits(-32768, 32767, 257, 1):
        return -32768, 32767
    if high > 4095 and low < high:
        return (0, min(65535, limit)) if high > 16383 and fits(0, 65535, 256, 1) else None
    by_chance = len(distinct) < (2 if high > 1023 else 8)
    if not by_chance and (fits(0, 4095, 16, 1) or fits(0, 4095, 4095 / 255, 1)):
        return 0, 4095
    return None


def own_range(bulk: Bulk) -> Range:
    """The scale that the values were probably measured on, unless they hardly fill it."""
    black, white = _natural_range(bulk)
    if 0 < bulk.most - bulk.least < _NARROW * (white - black):
        return bulk.least, bulk.most
    return black, white


def _natural_range(bulk: Bulk) -> Range:
    """Guess the scale that values were measured on: a sensor's depth, 0 to 1, or 0 to 255."""
    if bulk.limit:
        if bulk.low == bulk.high and 0 <= bulk.low <= 65535 and not bulk.low % 257:
            return 0, 65535
        # A little below zero is noise around black, or a marker, and no sign of a signed scale.
        is_signed = bulk.low < -_DIP * bulk.high
        for depth in _SENSOR_DEPTHS:
            black = -(2 ** (depth - 1)) if is_signed else min(bulk.low, 0)
            white = 2 ** (depth - is_signed) - 1
            if black <= bulk.low and bulk.high <= white:
                return black, min(white, bulk.limit)
    else:
        for white in (1, 255):
            if bulk.low >= 0 and white / 16 < bulk.high <= white:
                return 0, white
    return min(bulk.least, 0), bulk.most


def common_range(bulk: Bulk, common: Ranges) -> Range | None:
    """The collection's range, unless it would leave this image flat or mostly clipped."""
    if bulk.slot >= len(common) or not (levels := common[bulk.slot]):
        return None
    black, white = levels
    flat = 0 < bulk.most - bulk.least < _FLAT * (white - black)
    # One that fills its own scale exactly is no dim exposure on a far longer scale.
    shallower = (bulk.low, bulk.high) in ((0, 1), (0, 4095)) and white > 8 * bulk.high
    return None if flat or shallower or not black <= bulk.median <= white else (black, white)


def common_ranges(readings: Iterable[Reading]) -> Ranges:
    """Choose a collection's ranges from the readings of some of its files."""
    slots = defaultdict(list)
    for reading in readings:
        for bulk in reading.bulks:
            slots[bulk.slot].append(bulk)
    return tuple(
        own_range(_pooled(slots[slot])) if slot in slots else None
        for slot in range(max(slots, default=-1) + 1)
    )


def _pooled(bulks: Sequence[Bulk]) -> Bulk:
    """The bulk of several images together, less the odd ones from another instrument."""
    sizes = [max(-bulk.low, bulk.high) for bulk in bulks]
    usual = 8 * np.quantile(sizes, 0.75, method="higher")
    kept = (bulk for bulk, size in zip(bulks, sizes, strict=True) if size <= usual)
    least, low, median, high, most, limit, _ = zip(*kept, strict=True)
    return Bulk(min(least), min(low), float(np.median(median)), max(high), max(most), max(limit))


def describe_range(levels: Range) -> str:
    """Write a range such as "0 to 4,095", with enough digits to tell its ends apart."""
    black, white = levels
    closeness = max(abs(black), abs(white)) / (abs(white - black) or math.inf)
    digits = 4 + int(math.log10(max(closeness, 1)))
    return " to ".join(
        f"{level:,.0f}" if abs(level) < 1e12 and level == int(level) else f"{level:,.{digits}g}"
        for level in levels
    )


def describe_ranges(common: Ranges) -> str:
    """A collection's ranges in a user's words."""
    return "; ".join(
        describe_range(levels) + (f" in channel {slot // 2}" if slot > 1 else "")
        for slot, levels in enumerate(common)
        if levels
    )
