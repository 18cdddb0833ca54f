"""Spectral histograms. The image wraps round, so shifting it changes none of them.

The bins are fixed, so nothing is learned and any two images can be compared.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import scipy  # its submodules load on first use

from lookalike.compiling import compiled
from lookalike.images.colour import n_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.spectral.filters import COLOUR_UNIT, TAP_UNIT, Filter

N_BINS = 25
_REACH = 4  # a filter that reaches no farther is quicker without the Fourier transform
UNIT = TAP_UNIT * COLOUR_UNIT
"""A response of one grey level."""

# Narrow near zero and ever wider, so that faint and strong textures are resolved alike. Each edge
# lies between quarter levels, where the small filters' responses never fall.
_MAGNITUDES = np.floor(4 * 1.7 * np.sinh(0.39 * np.arange(0.5, N_BINS // 2))) / 4 + 1 / 8
SIGNED_EDGES = np.concatenate([-_MAGNITUDES[::-1], _MAGNITUDES])
LEVEL_EDGES = np.floor(np.arange(1, N_BINS) * 256 / N_BINS) + 1 / 8

# A response plus its filter's `origin`, shifted right by `STEP_BITS`, is a place in `BIN_TABLE`.
STEP_BITS = 17
_STEPS = np.arange(-256 * UNIT, 256 * UNIT, 2**STEP_BITS) / UNIT
BIN_TABLE = np.concatenate(
    [np.searchsorted(edges, _STEPS, "right") for edges in (SIGNED_EDGES, LEVEL_EDGES)]
).astype(np.uint8)


def origin(one: Filter) -> int:
    return (256 if one.signed else 768) * UNIT


def edges(one: Filter) -> Array:
    """Return the edges between a filter's bins, in grey levels."""
    return SIGNED_EDGES if one.signed else LEVEL_EDGES


def bin_bounds(one: Filter) -> Array:
    """Return those edges between the least and the greatest response that there can be."""
    return np.array([-255 if one.signed else 0, *edges(one), 255])


def variance(one: Filter, counts: Array) -> float:
    """Estimate the variance of a filter's responses from their histogram."""
    centres = np.convolve(np.pad(edges(one), 1, "edge"), [0.5, 0.5], "valid")
    return float(np.cov(centres, aweights=counts, bias=True))


def wanted_counts(roots: Array, n_pixels: int) -> Array:
    """Share so many pixels out over each row's bins, from the square roots of their shares."""
    cumulative = np.square(roots.clip(0), dtype=np.float64).cumsum(axis=1)
    below = np.rint(cumulative / cumulative[:, -1:] * n_pixels)
    return np.asarray(np.diff(below, prepend=0), np.int32)


def wrapped(taps: Array, shape: tuple[int, ...]) -> Array:
    """(..., height, width): taps folded onto an image that wraps round, their centre at 0, 0."""
    rows, columns = (
        (np.arange(side) - side // 2) % whole
        for side, whole in zip(taps.shape[-2:], shape[:2], strict=True)
    )
    folded = np.zeros((*taps.shape[:-2], *shape[:2]), taps.dtype)
    np.add.at(folded, (..., rows[:, None], columns), taps)  # type: ignore[arg-type]
    return folded


def _spectrum(one: Filter, shape: tuple[int, ...]) -> Array:
    return scipy.fft.rfft2(wrapped(one.taps, shape))


_kept_spectrum = lru_cache(maxsize=128)(_spectrum)
_MOST_KEPT_PIXELS = 512 * 512


def responses(pixels: Pixels, filters: Sequence[Filter]) -> Iterator[Array]:
    """Return each filter's responses in `UNIT`s. For 8-bit pixels they round to exact numbers."""
    shape, planes, spectra = pixels.shape[:2], {}, {}
    spectrum = _kept_spectrum if shape[0] * shape[1] <= _MOST_KEPT_PIXELS else _spectrum
    for one in filters:
        if one.colour not in planes:
            weights = one.weights(n_channels(pixels)).astype(np.float64)
            planes[one.colour] = np.atleast_3d(pixels) @ weights
        if one.taps.size == 1:
            yield planes[one.colour] * one.taps
            continue
        if one.colour not in spectra:
            spectra[one.colour] = scipy.fft.rfft2(planes[one.colour])
        yield scipy.fft.irfft2(spectra[one.colour] * spectrum(one, shape), shape, overwrite_x=True)


@compiled()
def _count(response: Array, start: float, table: Array, counts: Array) -> None:
    for value in response:
        counts[table[np.uint32(value + start) >> STEP_BITS]] += 1


@compiled()
def _convolve_and_count(
    padded: Array, taps: Array, start: int, table: Array, sums: Array, tallies: Array
) -> None:
    """`sums` is a scratch row. Four `tallies` keep neighbours in one bin from queueing."""
    height, width = len(padded) - 2 * _REACH, len(sums)
    for y in range(height):
        for x in range(width):
            sums[x] = start
        for i in range(taps.shape[0]):
            for j in range(taps.shape[1]):
                tap = np.int32(taps[i, j])
                if tap != 0:
                    down, across = taps.shape[0] // 2 - i, taps.shape[1] // 2 - j
                    row = padded[y + _REACH + down, _REACH + across :]
                    for x in range(width):
                        sums[x] += tap * row[x]
        for x in range(width):
            tallies[x & 3, table[np.uint32(sums[x]) >> STEP_BITS]] += 1


def _padded(pixels: Pixels, one: Filter) -> Array:
    plane = np.atleast_3d(pixels) @ one.weights(n_channels(pixels)).astype(np.int32)
    rows, columns = (np.arange(-_REACH, side + _REACH) for side in plane.shape)
    return np.asarray(plane.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap"), np.int32)


def histograms(pixels: Pixels, filters: Sequence[Filter]) -> Array:
    """(n_filters, N_BINS) counts, of pixels that lie within 0..255."""
    tallies = np.zeros((len(filters), 4, N_BINS), np.int32)
    large, planes, sums = [], {}, np.empty(pixels.shape[1], np.int32)
    for place, one in enumerate(filters):
        if pixels.dtype != np.uint8 or max(one.taps.shape) > 2 * _REACH + 1:
            large.append(place)
            continue
        if one.colour not in planes:
            planes[one.colour] = _padded(pixels, one)
        plane = planes[one.colour]
        _convolve_and_count(plane, one.taps, origin(one), BIN_TABLE, sums, tallies[place])
    counts: Array = tallies.sum(axis=1, dtype=np.int32)
    for place, response in zip(large, responses(pixels, [filters[n] for n in large]), strict=True):
        _count(response.ravel(), origin(filters[place]) + 0.5, BIN_TABLE, counts[place])
    return counts


def bin_shares(pixels: Pixels, filters: Sequence[Filter]) -> Array:
    return np.asarray(histograms(pixels, filters) / (pixels.shape[0] * pixels.shape[1]))


def spectral_vector(pixels: Pixels, filters: Sequence[Filter]) -> Array:
    """Square roots of the shares, so that a rare bin counts for as much as its noise allows."""
    return np.sqrt(bin_shares(pixels, filters), dtype=np.float32).ravel()
