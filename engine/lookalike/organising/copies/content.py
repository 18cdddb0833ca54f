"""How two aligned pictures differ in what they show: only in tone or by a mark, or in substance."""

import math

import numpy as np

from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.pixels import Array
from lookalike.images.registration.resampling import smoothed
from lookalike.organising.copies.alterations import Alteration, Edits, combined, done_to
from lookalike.organising.copies.masks import plain_ground, share
from lookalike.organising.copies.residuals import Layers, Residual, Tolerance, subtract
from lookalike.organising.copies.tones import is_reshaded, retoned
from lookalike.organising.copies.watermarks import find_watermark

_LEAST_CORRELATION = 0.6  # of the fine detail, so that two empty fields are no copies
_STRIDE = 3  # between the points at which smooth planes are compared


def content_edits(one: Layers, other: Layers, overlap: Array, tolerance: Tolerance) -> Edits | None:
    """Name the edits of tone and the marks, or return None if two aligned pictures differ."""
    edits, clear = (Alteration.NONE, Alteration.NONE), overlap
    if one.is_grey != other.is_grey:
        edits = done_to(other.is_grey, Alteration.GREY)
    chroma = _chroma(one, other, overlap)
    if chroma.size:  # a change of saturation moves the luminance a little
        change = min(2 * float(np.abs(chroma[0] - chroma[1]).mean()), 5)
        tolerance = tolerance._replace(step=tolerance.step + change / 2)
    residual = subtract(one, other, overlap, tolerance)
    is_plain = share(ground := plain_ground(one.soft) & overlap) > 0.1
    if is_plain and is_reshaded(one, other, ground, residual, overlap, tolerance.step):
        return None
    if not residual.is_noise(overlap):
        if (toned := retoned(one, other, residual, overlap, tolerance)) is not None:
            # A curve could turn a black thing navy, so the colours must roughly agree without it.
            if is_plain and not _colours_agree(chroma, overlap, clear, tolerance.step + 10):
                return None
            residual, chroma = toned.residual, _chroma(*toned.pair, overlap)
            edits = combined(edits, toned.edits)
        elif (mark := find_watermark((one, other), residual, overlap)) is not None:
            edits, clear = combined(edits, done_to(mark.bearer, Alteration.WATERMARKED)), mark.clear
        else:
            return None
    if not (
        _detail_agrees(residual, clear) and _colours_agree(chroma, overlap, clear, tolerance.step)
    ):
        return None
    if abs(residual.softness) > 0.7:
        edits = combined(edits, done_to(residual.softness > 0, Alteration.BLURRED))
    return edits


def _detail_agrees(residual: Residual, clear: Array) -> bool:
    where = _sampled(clear)
    ours, theirs = (_sampled(smoothed(smoothed(one * clear)))[where] for one in residual.laplacians)
    ours, theirs = (each - each.sum() / max(len(each), 1) for each in (ours, theirs))
    return bool(
        ours @ theirs > _LEAST_CORRELATION * math.sqrt(ours @ ours) * math.sqrt(theirs @ theirs)
    )


def _sampled(plane: Array) -> Array:
    return plane[::_STRIDE, ::_STRIDE]


def _chroma(one: Layers, other: Layers, overlap: Array) -> Array:
    """(2, 2, n_points): both pictures' smoothed chroma in the overlap. Grey ones have none."""
    if one.is_grey or other.is_grey:
        return np.empty((2, 2, 0), np.float32)
    where = np.flatnonzero(_sampled(overlap))
    both = [RGB_TO_YBR[1:] @ each.planes.reshape(3, -1) for each in (one, other)]
    planes = (plane.reshape(overlap.shape) for each in both for plane in each)
    return np.array([smoothed(_sampled(smoothed(p))).take(where) for p in planes]).reshape(2, 2, -1)


def _colours_agree(chroma: Array, overlap: Array, clear: Array, step: float) -> bool:
    """Say whether two pictures' chroma differs only by its strength or by a slight cast.

    Where they are not `clear` of a watermark, its strength may differ from point to point.
    """
    ours, theirs = chroma
    if _lengths(theirs - ours).max(initial=0) <= (outright := 6 + 0.7 * step):
        return True
    cast = (theirs - ours).mean(axis=1, keepdims=True).clip(-6, 6)
    is_clear = _sampled(clear)[_sampled(overlap)]
    products, squares = (ours * theirs).sum(axis=0), (ours * ours).sum(axis=0)
    gain = min(max((products @ is_clear) / (squares @ is_clear + 1), 0.6), 1.6)
    gains = np.where(is_clear, gain, (products / (squares + 1)).clip(0, 5))
    errors = min(_lengths(theirs - gains * ours), _lengths(theirs - ours - cast), key=np.sum)
    return bool((errors <= outright + 0.25 * np.maximum(_lengths(ours), _lengths(theirs))).all())


def _lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.square(vectors[0]) + np.square(vectors[1])))
