"""How two aligned pictures differ: only as a copy does from its original, or in what they show.

The limits were chosen on copies planted among 300 of Corel-1k's photographs and scikit-image's
pictures, against neighbouring shots in ORL and half of COIL-100, and made-up forms and letters.
"""

import math
from enum import Flag, auto
from functools import reduce
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.fft import dctn

from lookalike.images.alignment import blurred, refined, warped, zoom
from lookalike.images.colour import RGB_TO_YBR, with_channels
from lookalike.images.pixels import Array, Pixels, resize

_RIM = 3  # pixels at the edge of the overlap, where a border or the blur reaches
_LEAST_TILT = math.radians(0.7)
_LEAST_CROP, _LEAST_SHIFT = 0.015, 0.008  # of the area
_MOST_STRETCH = 1.03  # of a crop, which is never squeezed
_PLAIN = 10  # grey levels, within which a ground or a border keeps to its colour
# What a residual may average, in grey levels: outright, for each level of the compression's step,
# and for each level of fine detail, which resampling disturbs.
_ON_AVERAGE = 0.2, 0.12, 0.12
_OUTRIGHT, _AT_A_POINT = 2.5, 6  # at any one point, so many grey levels and so many times that
_RESIZED, _RETONED = 1.9, 0.3  # the factor on the detail; the share of a change of tone as a step
_LEAST_CORRELATION = 0.6  # of the fine detail, so that two empty fields are no copies
_MOST_MARKED, _LEAST_MARK_WIDTH = 0.6, 0.08  # of a watermark's surroundings; of a side
_LEAST_GAIN = 0.6  # of the contrast of a thing on a plain ground


class Alteration(Flag):
    """What was done to a picture, in the order in which it is told."""

    NONE = 0
    CROPPED = auto()
    BORDERED = auto()
    TILTED = auto()
    TURNED = auto()
    MIRRORED = auto()
    RESIZED = auto()
    ENLARGED = auto()
    WATERMARKED = auto()
    GREY = auto()
    BRIGHTER = auto()
    DARKER = auto()
    CLIPPED = auto()
    """More of its highlights or shadows are lost."""
    BLURRED = auto()
    RECOMPRESSED = auto()


class Version(NamedTuple):
    """One of two pictures to compare."""

    pixels: Pixels
    size: tuple[int, int]
    """The height and width of the picture that the pixels may be reduced from."""
    quantisation: float
    """The step, in grey levels, to which compression may have rounded its low frequencies."""


class Difference(NamedTuple):
    matrix: Array
    """From the other picture to the first, as in `alignment`."""
    edits: tuple[Alteration, Alteration]
    """What was done to each, if the other is taken for the original."""

    def reversed(self) -> "Difference":
        return Difference(np.linalg.inv(self.matrix), (self.edits[1], self.edits[0]))


def difference(one: Version, other: Version, matrix: Array) -> Difference | None:
    """Say how two roughly aligned pictures differ as copies, or return None if they are not."""
    if (scale := zoom(matrix, one.pixels.shape, other.pixels.shape)) < 0.99:
        found = difference(other, one, np.linalg.inv(matrix))
        return found and found.reversed()
    ours, theirs = _at_one_scale(one.pixels, other.pixels, matrix)
    greys = _luma(ours), _luma(theirs)
    soft = blurred(greys[0]), blurred(greys[1])
    matrix = _snapped(*soft, refined(*soft, matrix))
    seen, inside = ours, np.ones(theirs.shape[:2], bool)
    if ours.shape[:2] != inside.shape or not np.array_equal(matrix, np.eye(3)):
        seen, inside = warped(np.atleast_3d(ours), matrix, *theirs.shape[:2])
    framing = _framing(greys, (one.size, other.size), matrix, inside)
    overlap = _eroded(inside, _RIM, edge=False)
    if framing is None or not overlap.any():
        return None
    step = max(one.quantisation / scale, other.quantisation)
    tolerance = _Tolerance(step, _RESIZED if Alteration.RESIZED in framing[0] else 1)
    content = _content(seen.reshape(inside.shape + ours.shape[2:]), theirs, overlap, tolerance)
    if content is None:
        return None
    first = framing[0] | content[0]
    if scale > 1.3 and _is_enlarged(one, other, greys[1], scale):
        first = first & ~Alteration.RESIZED | Alteration.ENLARGED
    return Difference(matrix, (first, framing[1] | content[1]))


def past_quantisation(pixels: Pixels) -> float:
    """Find the step of a JPEG compression that full-size pixels once went through, or else 0.

    It is the largest of whose multiples their blocks' lowest cosines keep near.
    """
    rows, columns = (side // 8 for side in pixels.shape[:2])
    blocks = _luma(pixels[: 8 * rows, : 8 * columns]).reshape(rows, 8, columns, 8).swapaxes(1, 2)
    some = blocks.reshape(-1, 8, 8)[:: rows * columns // 2048 + 1]
    cosines = dctn(some, axes=(1, 2), norm="ortho")
    steps, found = np.arange(4, 81), []
    for values in (cosines[:, 0, 1], cosines[:, 1, 0], cosines[:, 1, 1]):
        multiples = np.unique(np.abs(values).round(2))[:, None] / steps  # a drawing repeats itself
        counts = (multiples > 0.5).sum(axis=0)
        fits = (np.cos(2 * np.pi * multiples) * (multiples > 0.5)).sum(axis=0)
        found.append(steps[(counts >= 20) & (fits > 0.6 * counts)].max(initial=0))
    return float(np.median(found))


def _is_enlarged(large: Version, small: Version, small_grey: Array, scale: float) -> bool:
    """Say whether the larger of two copies has no detail beyond what the smaller could hold."""
    if (len(large.pixels), len(small.pixels)) != (large.size[0], small.size[0]):
        return False  # what was reduced for comparing has lost that detail anyway
    grey, lanczos = np.asarray(_luma(large.pixels), np.float32), Image.Resampling.LANCZOS
    height, width = grey.shape
    reduced = resize(grey, math.ceil(height / scale), math.ceil(width / scale), lanczos)
    finest = (grey - resize(reduced, height, width, lanczos)).std()
    limit = 0.32 if large.quantisation > small.quantisation else 0.22
    return bool(finest < limit * (small_grey - blurred(small_grey)).std())


def _at_one_scale(one: Pixels, other: Pixels, matrix: Array) -> list[Array]:
    """Reduce each picture along any axis on which it is finer than the other, as float32."""
    found = []
    for own, others, into in ((one, other, matrix), (other, one, np.linalg.inv(matrix))):
        fitting = np.hypot(*(np.linalg.inv(into)[:2, :2].T * others.shape[1::-1]).T)[::-1]
        sides = np.where(own.shape[:2] > 1.02 * fitting, np.ceil(fitting - 0.5), own.shape[:2])
        found.append(np.asarray(resize(own, *sides.clip(1).astype(int).tolist()), np.float32))
    return found


def _luma(pixels: Pixels) -> Array:
    return with_channels(pixels, 1)


def _eroded(mask: Array, reach: int, *, edge: bool) -> Array:
    """Shrink a mask by some pixels. `edge` is what lies beyond the picture."""
    wide, (height, width) = np.pad(mask, reach, constant_values=edge), mask.shape
    rows = reduce(np.logical_and, (wide[k : k + height] for k in range(2 * reach + 1)))
    return np.asarray(
        reduce(np.logical_and, (rows[:, k : k + width] for k in range(2 * reach + 1)))
    )


def _ground(soft: Array) -> Array:
    """Mask a blurred picture's plain ground: one level over half of it, or along most of its rim.

    The mask is empty if there is none.
    """
    some = soft[::3, ::3]
    is_flat = np.abs(np.diff(some, axis=0))[:, 1:] + np.abs(np.diff(some, axis=1))[1:] < 3
    rim = np.concatenate([soft[0], soft[-1], soft[:, 0], soft[:, -1]])
    for values, least in ((rim, 0.7), (some[1:, 1:][is_flat], 0.5 / max(is_flat.mean(), 0.01))):
        level = np.sort(values)[len(values) // 2] if len(values) else 0
        if np.count_nonzero(np.abs(values - level) < _PLAIN) > least * len(values):
            return np.asarray(np.abs(soft - level) < _PLAIN)
    return np.zeros(soft.shape, bool)


# The frame


def _snapped(one: Array, other: Array, matrix: Array) -> Array:
    """Lay the frames exactly on each other, if that fits about as well as the fitted matrix."""
    exact = np.rint(matrix)
    gap = np.abs(matrix - exact).max() if round(abs(np.linalg.det(exact))) == 1 else 1
    if gap * max(other.shape) < 0.25:
        return np.asarray(exact)
    if gap > 0.05:
        return matrix
    errors = []
    for each in (exact, matrix):
        residual = warped(one[..., None], each, *other.shape)[0][..., 0] - other
        errors.append(np.abs(residual - residual.mean()).mean())
    return np.asarray(exact) if errors[0] < 1.1 * errors[1] else matrix


class _Surplus(NamedTuple):
    """The part of a picture that lies outside the other."""

    share: float = 0
    is_plain: bool = True
    is_border: bool = False
    """Whether it is plain, and unlike the picture beside it."""


def _surplus(grey: Array, inside: Array) -> _Surplus:
    if (share := 1 - float(inside.mean())) < _LEAST_SHIFT:
        return _Surplus()
    clear = _eroded(~inside, 1, edge=True)
    values = grey[clear if clear.any() else ~inside]
    colour = np.median(values)
    is_plain = (np.abs(values - colour) < _PLAIN).mean() > (0.95 if clear.any() else 0.7)
    beside = grey[_eroded(inside, 1, edge=True) & ~_eroded(inside, _RIM, edge=True)]
    stands_out = beside.size and (np.abs(beside - colour) > _PLAIN / 2).mean() > 0.3
    is_border = is_plain and stands_out and np.median(np.abs(values - colour)) < 2
    return _Surplus(share, bool(is_plain), bool(is_border))


def _framing(
    greys: tuple[Array, Array], sizes: tuple[tuple[int, int], ...], matrix: Array, inside: Array
) -> tuple[Alteration, Alteration] | None:
    """Name the edits of geometry, or return None if the scene has moved in its frame."""
    linear = matrix[:2, :2] * np.divide.outer(sizes[0][::-1], sizes[1][::-1])
    angles, zooms = np.arctan2(linear[1], linear[0]), np.hypot(*linear)
    tilts = (angles + np.pi / 4) % (np.pi / 2) - np.pi / 4
    is_tilted, is_mirrored = abs(tilts.mean()) > _LEAST_TILT, np.linalg.det(linear) < 0
    shared = Alteration.MIRRORED if is_mirrored else Alteration.NONE
    if abs(linear[0, 1]) > abs(linear[0, 0]) or (linear[0, 0] < 0 and not is_mirrored):
        shared |= Alteration.TURNED
    is_exact = np.array_equal(matrix, np.rint(matrix))
    if np.abs(np.log(zooms)).max() > (0 if is_exact else 0.02):
        shared |= Alteration.RESIZED
    if (shared & ~Alteration.RESIZED or not is_exact) and _is_sparse(greys[0]):
        return None  # a turned 6 is a 9, and a larger disc is no crop of a smaller one
    if is_exact:
        return shared, shared
    covered = warped(greys[1][..., None], np.linalg.inv(matrix), *greys[0].shape)[1]
    surplus = _surplus(greys[0], covered), _surplus(greys[1], inside)
    cut_off = [one for one in surplus if one.share and not one.is_border]
    is_ground = any(one.is_plain for one in cut_off)
    is_much = any(one.share > 3 * _LEAST_CROP for one in cut_off)
    if np.ptp(tilts) > _LEAST_TILT or (is_much and zooms.max() > _MOST_STRETCH * zooms.min()):
        return None  # sheared or squeezed, as when a thing turns
    if len(cut_off) == 2 and not (is_tilted and is_ground):
        return None  # each shows what the other does not
    if sizes[0] == sizes[1] and is_ground and not is_tilted and _ground(greys[0]).any():
        return None  # a larger thing on the same ground
    edits = []
    for own, others in (surplus, surplus[::-1]):
        edit = Alteration.BORDERED if own.is_border else Alteration.NONE
        if others.share > _LEAST_CROP and not others.is_border:
            edit |= Alteration.CROPPED
        if is_tilted and edit:  # the empty corners, and those that were lost, go without saying
            edit = Alteration.TILTED if own.is_border else Alteration.TILTED | edit
        edits.append(edit | shared)
    return edits[0], edits[1]


def _is_sparse(grey: Array) -> bool:
    """Say whether all that a picture shows fits in a box of under a quarter of its area."""
    if np.ptp(grey[[0, -1]]) > 2 * _PLAIN:
        return False
    is_thing = np.abs(grey - grey[0, 0]) > max(np.ptp(grey) / 4, 0.5)
    spans = [np.flatnonzero(is_thing.any(axis=axis)) for axis in (0, 1)]
    return bool(not is_thing.any() or math.prod(map(np.ptp, spans)) < grey.size / 4)


# What is shown


class _Tolerance(NamedTuple):
    """What may have disturbed a copy's pixels."""

    step: float
    """Of the coarser compression, in grey levels."""
    resampling: float
    """The factor on what fine detail is allowed to leave."""


class _Residual(NamedTuple):
    """What is left of two aligned pictures. Each array has their (height, width)."""

    values: Array
    """The second picture's blurred luminance less the first's, with their sharpness evened."""
    softness: float
    """How much more blurred the second is, as a variance in pixels."""
    outliers: Array
    """The mask of the values that neither compression nor resampling explains."""
    ratios: Array
    """Each value's square, over that which is allowed on average."""
    has_detail: Array
    laplacians: tuple[Array, Array]

    def is_noise(self, where: Array) -> bool:
        """Say whether compression and resampling explain all of it, under a mask."""
        telling = where & self.has_detail
        mean = self.ratios[telling].sum() / max(np.count_nonzero(telling), 1)
        return bool(mean <= 1 and not (self.outliers & where).any())


def _residual(one: Array, other: Array, overlap: Array, tolerance: _Tolerance) -> _Residual:
    """Subtract two aligned grey pictures."""
    ours, theirs = blurred(one), blurred(other)
    detail = blurred(blurred(np.maximum(np.abs(one - ours), np.abs(other - theirs))))
    laplacians = (blurred(ours) - ours) * overlap, (blurred(theirs) - theirs) * overlap
    values, mean = (theirs - ours) * overlap, (laplacians[0] + laplacians[1]) / 2
    # A median over the edges that both have, so that a watermark's own have no say.
    sizes = (laplacians[0][::2, ::2] * laplacians[1][::2, ::2]).ravel()
    shared = sizes > max(min(4 * sizes.mean(), sizes.max() / 2), 0)
    ratios = values[::2, ::2].ravel()[shared] / mean[::2, ::2].ravel()[shared]
    softness = float(np.median(ratios).clip(-3, 3)) if ratios.size else 0
    values -= softness * mean
    allowed = detail * (tolerance.resampling + min(abs(softness), 1) / 2)
    on_average = _ON_AVERAGE[0] + _ON_AVERAGE[1] * tolerance.step + _ON_AVERAGE[2] * allowed
    ratios = np.square(values / on_average)
    # Where the rest of the detail agrees closely, one changed figure stands out sooner.
    busy = ratios[::2, ::2][(overlap & (detail >= detail.mean()))[::2, ::2]]
    looseness = min(max(1.7 * math.sqrt(busy.sum() / max(busy.size, 1)), 0.45), 1)
    outliers = np.abs(values) > _OUTRIGHT + _AT_A_POINT * looseness * on_average
    return _Residual(values, softness, outliers, ratios, detail > 0.3, laplacians)


def _content(
    one: Pixels, other: Pixels, overlap: Array, tolerance: _Tolerance
) -> tuple[Alteration, Alteration] | None:
    """Name the edits of tone and the marks, or return None if two aligned pictures differ."""
    greys, clear = (_luma(one), _luma(other)), overlap
    edits = [
        Alteration.GREY if a.ndim < b.ndim else Alteration.NONE
        for a, b in ((one, other), (other, one))
    ]
    if one.ndim == other.ndim == 3:  # a change of saturation moves the luminance a little
        gaps = (one[::5, ::5] - other[::5, ::5])[overlap[::5, ::5]] @ RGB_TO_YBR[1:].T
        change = min(float(np.abs(gaps).sum()) / max(len(gaps), 1), 5)
        tolerance = tolerance._replace(step=tolerance.step + change / 2)
    residual = _residual(*greys, overlap, tolerance)
    ground = _ground(soft := blurred(greys[0])) & overlap
    is_plain = ground.mean() > 0.1
    if is_plain and _is_reshaded(soft, ground, residual, overlap, tolerance.step, any(edits)):
        return None
    if not residual.is_noise(overlap):
        if (retoned := _retoned(one, other, residual, overlap, tolerance)) is not None:
            residual, tones, toned = retoned
            # A curve could turn a black thing navy, so the colours must roughly agree without it.
            if is_plain and not _colours_agree(one, other, overlap, clear, tolerance.step + 10):
                return None
            one, other = toned
            edits = [edits[0] | tones[0], edits[1] | tones[1]]
        elif (mark := _watermark(greys, residual, overlap)) is not None:
            marked, clear = mark
            edits[marked] |= Alteration.WATERMARKED
        else:
            return None
    ours, theirs = (blurred(blurred(each * clear))[clear][::3] for each in residual.laplacians)
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    if ours @ theirs <= _LEAST_CORRELATION * math.sqrt((ours @ ours) * (theirs @ theirs)):
        return None
    if not _colours_agree(one, other, overlap, clear, tolerance.step):
        return None
    if abs(residual.softness) > 0.7:
        edits[int(residual.softness > 0)] |= Alteration.BLURRED
    return edits[0], edits[1]


def _retoned(
    one: Pixels, other: Pixels, residual: _Residual, overlap: Array, tolerance: _Tolerance
) -> tuple[_Residual, list[Alteration], list[Pixels]] | None:
    """Explain a residual by a curve of tones, or return None if that fails.

    It returns what is left, the edits, and the two pictures with their tones alike.
    """
    pair, edits = [one, other], [Alteration.NONE, Alteration.NONE]
    clipped = [((each[::3, ::3] < 2) | (each[::3, ::3] > 253)).mean() for each in pair]
    # What has lost its colour or its highlights can be told from the other, but not the reverse.
    lossy = int(one.ndim > other.ndim if one.ndim != other.ndim else clipped[1] > clipped[0])
    pair[1 - lossy] = _toned_like(pair[1 - lossy], pair[lossy], overlap)
    change = residual.values[overlap]
    size = float(np.sqrt(np.square(change).mean()))
    tolerance = _Tolerance(tolerance.step + _RETONED * size, 1.4 * tolerance.resampling)
    left = _residual(_luma(pair[0]), _luma(pair[1]), overlap, tolerance)
    # A curve that explains little must not excuse the noise between two exposures of one scene.
    if not left.is_noise(overlap) or left.values[overlap].std() > 0.8 * size:
        return None
    if abs(change.mean()) > 2:
        edits = (
            [Alteration.DARKER, Alteration.BRIGHTER]
            if change.mean() > 0
            else [Alteration.BRIGHTER, Alteration.DARKER]
        )
    if abs(clipped[0] - clipped[1]) > 0.002:
        edits[int(clipped[1] > clipped[0])] |= Alteration.CLIPPED
    return left, edits, pair


def _is_reshaded(
    soft: Array, ground: Array, residual: _Residual, overlap: Array, step: float, one_is_grey: bool
) -> bool:
    """Say whether a thing has another shade, and not its whole picture another exposure."""
    contrast = soft - soft[ground].mean()
    thing = overlap & (np.abs(contrast) > 3 * _PLAIN)
    if not thing.any() or abs(np.median(residual.values[ground])) > 1.5:
        return False  # the ground has changed too
    gain = 1 + np.median(residual.values[thing] / contrast[thing])
    is_flat = (np.abs(residual.laplacians[0][thing]) < 0.1).mean() > 0.4
    is_changed = np.median(np.abs(residual.values[thing])) > 2.5 + step / 10
    return bool(is_changed and (one_is_grey or is_flat or not _LEAST_GAIN < gain < 1 / _LEAST_GAIN))


def _toned_like(source: Pixels, target: Pixels, overlap: Array) -> Pixels:
    """Give a picture another's tones, by one rising curve for all its channels."""
    some = np.flatnonzero(overlap)[:: overlap.size // 4096 | 1]
    ours, theirs = (each.reshape(overlap.size, -1)[some] for each in (source, target))
    if source.ndim > target.ndim:  # programs weigh the colours differently as they make grey
        weights = np.linalg.lstsq(np.column_stack([ours, np.ones(len(some))]), theirs[:, 0])[0]
        weights = weights.astype(np.float32)
        source, ours = source @ weights[:3] + weights[3], ours @ weights[:3] + weights[3]
    # Histogram matching, through few enough knots that it cannot follow noise.
    ours, theirs = np.sort(ours, axis=None), np.sort(theirs, axis=None)
    _, starts, counts = np.unique(ours // 8, return_index=True, return_counts=True)
    before, after = (
        np.r_[whole[overlap].min(), np.add.reduceat(each, starts) / counts, whole[overlap].max()]
        for each, whole in ((ours, source), (theirs, target))
    )
    curve = np.interp(np.arange(256), before, after).astype(np.float32)
    return np.asarray(curve[(source + 0.5).clip(0, 255).astype(np.uint8)])


def _watermark(
    greys: tuple[Array, Array], residual: _Residual, overlap: Array
) -> tuple[int, Array] | None:
    """Say which picture bears a watermark, and where it is clear; or None if neither does.

    A watermark only lightens, or only darkens, where other writing or a moved thing does both.
    """
    mark, strong = residual.outliers, residual.values[residual.outliers]
    if not strong.size or abs(strong.sum()) < 0.97 * np.abs(strong).sum():
        return None
    near = ~_eroded(~mark, 2 * _RIM, edge=True)
    width = max(np.ptp(np.flatnonzero(mark.any(axis=n))) / mark.shape[1 - n] for n in (0, 1))
    if width < _LEAST_MARK_WIDTH or near[overlap].mean() > _MOST_MARKED:
        return None
    # Its faint parts, such as white on a pale ground, lie further out than its outliers.
    if not residual._replace(ratios=residual.ratios.clip(max=3)).is_noise(overlap & ~near):
        return None
    lighter = int(strong.sum() > 0)
    light, dark = blurred(greys[lighter]), blurred(greys[1 - lighter])
    pieces = np.bincount(ndimage.label(mark)[0][mark])
    is_lettering = pieces.max() < 0.6 * pieces.sum() and width > 2 * _LEAST_MARK_WIDTH
    edges = [np.square(each[near]).sum() for each in residual.laplacians]
    if edges[1 - lighter] > 1.3 * edges[lighter]:
        # Dark on light, as a flaw or an entry in a form is too.
        is_mark = is_lettering and not _ground(light).any()
        return (1 - lighter, overlap & ~near) if is_mark else None
    is_smooth = np.abs(residual.laplacians[1 - lighter]) < 0.03
    if is_smooth.mean() > 0.4 and _ground(dark).any():
        # In a drawing, only sheer lettering across what is drawn is not one more thing in it.
        is_sheer = (np.abs(strong) / (256 - dark[mark])).max() < 0.8
        is_across = _ground(dark)[mark].mean() < 0.5
        if not (is_lettering and is_sheer and (is_across or is_smooth[mark].mean() < 0.5)):
            return None
    return lighter, overlap & ~near


def _colours_agree(one: Pixels, other: Pixels, overlap: Array, clear: Array, step: float) -> bool:
    """Say whether two pictures' chroma differs only by its strength or by a slight cast.

    Where they are not `clear` of a watermark, its strength may differ from point to point.
    """
    if one.ndim == 2 or other.ndim == 2 or not overlap[::2, ::2].any():
        return True
    where, to_chroma = overlap[::2, ::2], RGB_TO_YBR[1:]
    ours, theirs = (
        np.array(
            [blurred(blurred(blurred(each @ row)[::2, ::2].copy()))[where] for row in to_chroma]
        )
        for each in (one, other)
    )
    cast = (theirs - ours).mean(axis=1, keepdims=True).clip(-6, 6)
    is_clear = clear[::2, ::2][where]
    gain = np.clip(
        np.vdot(ours * is_clear, theirs) / (np.vdot(ours * is_clear, ours) + 1), 0.6, 1.6
    )
    paling = ((ours * theirs).sum(axis=0) / ((ours * ours).sum(axis=0) + 1)).clip(0, 5)
    gains = np.where(is_clear, gain, paling)
    errors = min(
        (np.hypot(*gap) for gap in (theirs - gains * ours, theirs - ours - cast)), key=np.sum
    )
    strength = np.maximum(np.hypot(*ours), np.hypot(*theirs))
    return bool((errors <= 6 + 0.7 * step + 0.25 * strength).all())
