"""Explaining the difference of two aligned pictures by one curve of tones."""

import math
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.organising.copies.alterations import Alteration, Edits, combined, done_to
from lookalike.organising.copies.masks import PLAIN, median, share
from lookalike.organising.copies.residuals import Layers, Residual, Tolerance, subtract

_RETONED = 0.3  # the share of a change of tone that counts as a step of compression
_MOST_LEFT, _HOPELESS = 0.8, 0.9  # of the residual: after the curve, and after a rough one
_LEAST_GAIN = 0.6  # of the contrast of a thing on a plain ground
_N_SAMPLES = 4096


class Retoned(NamedTuple):
    """Two pictures with their tones made alike."""

    pair: tuple[Layers, Layers]
    residual: Residual
    edits: Edits


def retoned(
    one: Layers, other: Layers, residual: Residual, overlap: Array, tolerance: Tolerance
) -> Retoned | None:
    """Explain a residual by a curve of tones, or return None if that fails."""
    some = np.flatnonzero(overlap)[:: overlap.size // _N_SAMPLES | 1]
    change = residual.values.take(some)
    size, shift = math.sqrt(change @ change / len(some)), change.mean()
    if (
        one.is_grey == other.is_grey
        and _unexplained(change, one.soft.take(some)) > _HOPELESS * size
    ):
        return None
    pair = [one, other]
    clipped = [share(np.abs(each.planes - 127.5) > 125.5) for each in pair]
    # What has lost its colour or its highlights can be told from the other, but not the reverse.
    lossy = int(other.is_grey if one.is_grey != other.is_grey else clipped[1] > clipped[0])
    pair[1 - lossy] = Layers.of(
        _toned_like(pair[1 - lossy].planes, pair[lossy].planes, overlap, some)
    )
    tolerance = Tolerance(tolerance.step + _RETONED * size, 1.4 * tolerance.resampling)
    left = subtract(pair[0], pair[1], overlap, tolerance)
    # A curve that explains little must not excuse the noise between two exposures of one scene.
    if not left.is_noise(overlap) or left.values.take(some).std() > _MOST_LEFT * size:
        return None
    edits = Alteration.NONE, Alteration.NONE
    if abs(shift) > 2:
        edits = combined(
            done_to(shift > 0, Alteration.BRIGHTER), done_to(shift < 0, Alteration.DARKER)
        )
    if abs(clipped[0] - clipped[1]) > 0.002:
        edits = combined(edits, done_to(clipped[1] > clipped[0], Alteration.CLIPPED))
    return Retoned((pair[0], pair[1]), left, edits)


def is_reshaded(
    one: Layers, other: Layers, ground: Array, residual: Residual, overlap: Array, step: float
) -> bool:
    """Say whether a thing on a ground has another shade, and not its picture another exposure."""
    contrast = one.soft - one.soft[ground].mean()
    thing = overlap & (np.abs(contrast) > 3 * PLAIN)
    if not thing.any() or abs(median(residual.values[ground])) > 1.5:
        return False  # the ground has changed too
    if median(np.abs(change := residual.values[thing])) <= 2.5 + step / 10:
        return False
    gain = 1 + median(change / contrast[thing])
    is_flat = share(np.abs(residual.laplacians[0][thing]) < 0.1) > 0.4
    return one.is_grey != other.is_grey or is_flat or not _LEAST_GAIN < gain < 1 / _LEAST_GAIN


def _unexplained(change: Array, levels: Array) -> float:
    """Return the root mean square of a change, less its mean at each band of grey levels."""
    bands = levels.clip(0).astype(int) // 8
    means = np.bincount(bands, change) / np.bincount(bands).clip(1)
    return math.sqrt((left := change - means[bands]) @ left / len(left))


def _toned_like(source: Array, target: Array, overlap: Array, some: Array) -> Array:
    """Give planes others' tones, by one rising curve that is fitted at some flat places."""
    ours, theirs = (each.reshape(len(each), -1)[:, some] for each in (source, target))
    if len(source) > len(target):  # programs weigh the colours differently as they make grey
        fitted = np.linalg.lstsq(np.vstack([ours, np.ones(len(some))]).T, theirs[0])[0]
        weights, offset = fitted[None, :3].astype(np.float32), float(fitted[3])
        source, ours = np.tensordot(weights, source, 1) + offset, weights @ ours + offset
    # Histogram matching, through few enough knots that it cannot follow noise.
    ours, theirs = np.sort(ours, axis=None), np.sort(theirs, axis=None)
    starts = np.flatnonzero(np.diff(np.floor(ours / 8), prepend=-np.inf))
    counts = np.diff(starts, append=len(ours))
    before, after = (
        np.hstack(
            [
                whole.min(axis=0)[overlap].min(),
                np.add.reduceat(each, starts) / counts,
                whole.max(axis=0)[overlap].max(),
            ]
        )
        for each, whole in ((ours, source), (theirs, target))
    )
    curve = np.interp(np.arange(256), before, after).astype(np.float32)
    return np.asarray(curve.take((source + 0.5).astype(np.intp), mode="clip"))
