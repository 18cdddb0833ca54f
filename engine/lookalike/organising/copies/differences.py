"""Laying two pictures' pixels exactly on each other, to say how they differ as copies."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.registration.lucas_kanade import refined
from lookalike.images.registration.resampling import covered, determinant, inverse, warped, zoom
from lookalike.organising.copies.alterations import Alteration, Edits, combined
from lookalike.organising.copies.content import content_edits
from lookalike.organising.copies.framing import framing_edits
from lookalike.organising.copies.masks import RIM, eroded
from lookalike.organising.copies.residuals import Layers, Tolerance

_RESIZED = 1.9  # the factor on what fine detail may leave


class Version(NamedTuple):
    """One of two pictures to compare."""

    pixels: Pixels
    size: tuple[int, int]
    """The height and width of the picture that the pixels may be reduced from."""
    step: float
    """The step, in grey levels, to which compression may have rounded its low frequencies."""


class Difference(NamedTuple):
    matrix: Array
    """From the other picture to the first, as in `registration`."""
    edits: Edits

    def reversed(self) -> "Difference":
        return Difference(inverse(self.matrix), (self.edits[1], self.edits[0]))


def difference(one: Version, other: Version, matrix: Array) -> Difference | None:
    """Say how two roughly aligned pictures differ as copies, or return None if they are not."""
    if (scale := zoom(matrix, one.pixels.shape, other.pixels.shape)) < 0.99:
        found = difference(other, one, inverse(matrix))
        return found and found.reversed()
    ours = _no_finer(one.pixels, other.pixels.shape, inverse(matrix))
    theirs = _no_finer(other.pixels, one.pixels.shape, matrix)
    shape = theirs.grey.shape
    if _distance_from_exact(matrix) * max(shape) > 0.25:
        matrix = refined(ours.soft, theirs.soft, matrix)
    matrix = _snapped(ours.soft, theirs.soft, matrix)
    is_exact = _distance_from_exact(matrix) == 0
    inside = np.ones(shape, bool) if is_exact else covered(matrix, ours.grey.shape, shape)
    framing = framing_edits((ours.grey, theirs.grey), (one.size, other.size), matrix, inside)
    if framing is None or not (overlap := eroded(inside, RIM, edge=False)).any():
        return None
    if ours.grey.shape != shape or (matrix != np.eye(3)).any():
        ours = Layers.of(warped(ours.planes, matrix, shape))
    resampling = _RESIZED if Alteration.RESIZED in framing[0] else 1
    tolerance = Tolerance(max(one.step / scale, other.step), resampling)
    if (content := content_edits(ours, theirs, overlap, tolerance)) is None:
        return None
    first, second = combined(framing, content)
    if scale > 1.3 and _is_enlarged(one, other, theirs, scale):
        first = first & ~Alteration.RESIZED | Alteration.ENLARGED
    return Difference(matrix, (first, second))


def _no_finer(pixels: Pixels, other_shape: tuple[int, ...], to_other: Array) -> Layers:
    """Reduce a picture along any axis on which it is finer than the other."""
    (a, b), (c, d) = to_other[:2, :2].tolist()
    height, width = other_shape[:2]
    fitting = math.hypot(b * width, d * height), math.hypot(a * width, c * height)
    sides = [
        max(math.ceil(fit - 0.5), 1) if side > 1.02 * fit else side
        for side, fit in zip(pixels.shape, fitting, strict=False)
    ]
    small = np.atleast_3d(resize(pixels, sides[0], sides[1]))
    return Layers.of(small.transpose(2, 0, 1).astype(np.float32, order="C"))


def _distance_from_exact(matrix: Array) -> float:
    """Say how far a matrix is from laying two frames on each other, in shares of a side."""
    exact = np.rint(matrix)
    return float(np.abs(matrix - exact).max()) if abs(determinant(exact)) == 1 else 1


def _snapped(one: Array, other: Array, matrix: Array) -> Array:
    """Lay the frames exactly on each other, if that fits about as well as the fitted matrix."""
    exact, gap = np.rint(matrix), _distance_from_exact(matrix)
    if gap * max(other.shape) <= 0.25:
        return np.asarray(exact)
    if gap > 0.05:
        return matrix
    residuals = (warped(one[None], each, other.shape)[0] - other for each in (exact, matrix))
    errors = [np.abs(residual - residual.mean()).mean() for residual in residuals]
    return np.asarray(exact) if errors[0] < 1.1 * errors[1] else matrix


def _is_enlarged(large: Version, small: Version, small_layers: Layers, scale: float) -> bool:
    """Say whether the larger of two copies has no detail beyond what the smaller could hold."""
    if (len(large.pixels), len(small.pixels)) != (large.size[0], small.size[0]):
        return False  # what was reduced for comparing has lost that detail anyway
    grey, lanczos = np.asarray(with_channels(large.pixels, 1), np.float32), Image.Resampling.LANCZOS
    height, width = grey.shape
    reduced = resize(grey, math.ceil(height / scale), math.ceil(width / scale), lanczos)
    finest = (grey - resize(reduced, height, width, lanczos)).std()
    limit = 0.32 if large.step > small.step else 0.22
    return bool(finest < limit * (small_layers.grey - small_layers.soft).std())
