"""Where one picture lies in an edited version of it: turned, mirrored, resized or cropped.

Places are (y, x) in full-size pixels from the top left corner of a picture with its margin.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import scipy  # its submodules load on first use
from PIL import Image

from lookalike.images.pixels import Array

# The sides of the square grids whose areas two pictures are compared at.
_COARSE, _FINE, _SEARCHED = 48, 128, 64
_BLOCK = 8  # cells along the side of a block, whose detail is judged as one
_FLAT, _PLAIN_TO_SEE = 0.25, 1.0  # grey levels of detail, below which a block says nothing
_ALIKE, _CHANGED, _UNTOUCHED = 0.8, 0.5, 0.95  # correlations of a block's detail
_AS_GOOD = 0.01  # of correlation, which a more involved mapping must gain to be believed
_WORTH_REFINING = 0.3  # a correlation
_NEAR = 0.02  # of a side, within which two maps count as one
_SCALE_STEP, _N_SCALES = 0.96, 21  # so a crop keeps at least 44% of a side
_LEAST_OVERLAP = 0.8  # of the smaller picture
_MOST_CHANGED = 0.25  # of a piece of work, which may lie where the picture has changed
_TURNS = list(product((False, True), product((1, -1), repeat=2)))


class PixelMap(NamedTuple):
    """Takes places in one picture to another: it may swap their axes, then scales and shifts."""

    swaps: bool = False
    scale: tuple[float, float] = (1, 1)
    """Negative along an axis that is mirrored."""
    shift: tuple[float, float] = (0, 0)

    @classmethod
    def of(cls, swaps: bool, scale: Array, shift: Array) -> Self:
        return cls(swaps, (float(scale[0]), float(scale[1])), (float(shift[0]), float(shift[1])))

    def __call__(self, places: Array) -> Array:
        """Map (..., 2) places."""
        return np.asarray((places[..., ::-1] if self.swaps else places) * self.scale + self.shift)

    def box(self, corners: Array) -> Array:
        """Map a (2, 2) box, given by its least and its greatest corner."""
        return np.sort(self(corners), axis=0)

    @property
    def inverse(self) -> "PixelMap":
        step = -1 if self.swaps else 1
        scale = 1 / np.array(self.scale)
        return PixelMap.of(self.swaps, scale[::step], (-scale * self.shift)[::step])

    def moved(self, values: Array, shape: tuple[int, int]) -> Array:
        """Move a plane of class numbers into a picture of this shape. What it lacks is 0."""
        values = values.T if self.swaps else values
        for axis in (0, 1):
            centres = np.arange(shape[axis]) + 0.5
            sources = np.floor((centres - self.shift[axis]) / self.scale[axis]).astype(int)
            outside = (sources < 0) | (sources >= values.shape[axis])
            values = values.take(sources, axis, mode="clip")
            np.moveaxis(values, axis, 0)[outside] = 0
        return values


class Placement(NamedTuple):
    """How an old picture lies in a new one that shows the same thing."""

    map: PixelMap = PixelMap()
    changed: tuple[tuple[float, float, float, float], ...] = ()
    """The top, left, bottom and right of each part of the old picture that looks different now."""
    is_certain: bool = True
    """False if the picture is so plain that another map would fit it as well."""

    def keeps(self, places: Array) -> bool:
        """Say whether (n_places, 2) places in the old picture still show what they did."""
        spoilt = np.zeros(len(places), bool)
        for box in self.changed:
            spoilt |= ((places >= box[:2]) & (places < box[2:])).all(axis=1)
        return self.is_certain and bool(spoilt.sum() <= _MOST_CHANGED * len(places))

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        (swaps, scale, shift), changed, is_certain = stored
        boxes = tuple(map(tuple, changed))
        return cls(PixelMap(swaps, tuple(scale), tuple(shift)), boxes, is_certain)


class Fingerprint(NamedTuple):
    """A small copy of a picture."""

    grey: Image.Image
    """In mode F."""
    box: Array
    """(2, 2): the corners of the part that it shows, which is all but the margin."""
    shape: tuple[int, int]
    """Of the whole picture."""

    @property
    def resolution(self) -> Array:
        """Its pixels to each full-size one, down and across."""
        return np.asarray(self.grey.size[::-1] / (self.box[1] - self.box[0]))

    def sampled(self, box: Array, grid: Array) -> Array:
        """Average a box of the picture over a grid of (n_rows, n_columns)."""
        corners = ((box - self.box[0]) * self.resolution).clip(0, self.grey.size[::-1])
        (top, left), (bottom, right) = corners.tolist()
        size = int(grid[1]), int(grid[0])
        return np.asarray(
            self.grey.resize(size, Image.Resampling.BICUBIC, (left, top, right, bottom))
        )


def place(old: Fingerprint, new: Fingerprint) -> Placement | None:
    """Find how one picture lies in another, or return None if they are different pictures.

    They are the same if most of their fine detail lines up, which other pictures of one material
    do not share. Changes of tone and compression pass, and so does painting over less than half.
    """
    whole = _best_whole(old, new)
    fits = [(whole, _fit(old, new, whole, _FINE))]
    is_resized = not np.allclose(np.abs(whole.scale), 1)
    if is_resized or fits[0][1] < _UNTOUCHED:
        fits += _crops(old, new, is_resized=False)
        if max(fit for _, fit in fits) < _UNTOUCHED:
            fits += _crops(old, new, is_resized=True)
    best, *rivals = _best_maps(fits)
    if (found := _verified(old, new, best)) is None:
        return None if best == whole else _verified(old, new, whole)
    if best == whole:  # a rival of this scale lays the same pixels on the work
        scales = np.abs([one.scale[1] / best.scale[1] for one in rivals])
        return found._replace(is_certain=bool((np.abs(scales - 1) < _NEAR).all()))
    # Stripes fit as well wherever they are slid along, and a lattice in many places.
    size = new.box[1] - new.box[0]
    slid = [best._replace(shift=tuple(best.shift + step)) for step in np.diag(size * 2 * _NEAR)]
    rivals += [one for one in slid if _fit(old, new, one, _FINE) > _UNTOUCHED * dict(fits)[best]]
    misses = (np.abs(one(best.inverse(new.box)) - new.box) / size for one in rivals)
    return found._replace(is_certain=all(miss.max() < _NEAR for miss in misses))


def place_whole(old: Fingerprint, new: Fingerprint) -> Placement | None:
    """Lay a whole picture over another, which is far quicker than looking for a crop."""
    return _verified(old, new, _best_whole(old, new))


def place_untouched(old: Fingerprint, new: Fingerprint) -> Placement | None:
    """Lay a whole picture over another, but only if no part of them differs."""
    found = place_whole(old, new)
    if found is None or (overlap := _overlap(old, new, found.map, _COARSE)) is None:
        return None
    correlations, contrasts = _by_block(overlap)
    return found if (correlations[contrasts > _PLAIN_TO_SEE] > _UNTOUCHED).all() else None


def place_on_trust(old: Fingerprint, new: Fingerprint) -> Placement | None:
    """Lay a whole picture over one that the user says is the same, if any trace of it lines up."""
    fits = [(one, abs(_fit(old, new, one, _COARSE))) for one in _whole_maps(old, new)]
    best, *rivals = _best_maps(fits)
    return Placement(best) if dict(fits)[best] > _CHANGED and not rivals else None


def _best_maps(fits: list[tuple[PixelMap, float]]) -> list[PixelMap]:
    """List the maps that fit about as well as any, in their order. Noise widens that circle."""
    best = max(fit for _, fit in fits)
    return [one for one, fit in fits if fit > best - _AS_GOOD - (1 - best) / 8]


def _best_whole(old: Fingerprint, new: Fingerprint) -> PixelMap:
    return _best_maps([(one, _fit(old, new, one, _COARSE)) for one in _whole_maps(old, new)])[0]


def _whole_maps(old: Fingerprint, new: Fingerprint) -> Iterator[PixelMap]:
    """Stretch one whole picture over the other, in each quarter turn and mirror image."""
    for swaps, signs in _TURNS:
        scale = np.divide(new.shape, old.shape[::-1] if swaps else old.shape) * signs
        yield PixelMap.of(swaps, scale, (scale < 0) * np.array(new.shape))


class _Overlap(NamedTuple):
    """What two pictures both show, on one grid."""

    old: Array
    new: Array
    box: Array
    """Its corners in the new picture."""


def _overlap(old: Fingerprint, new: Fingerprint, mapping: PixelMap, side: int) -> _Overlap | None:
    moved, step = mapping.box(old.box), -1 if mapping.swaps else 1
    box = np.array([np.maximum(moved[0], new.box[0]), np.minimum(moved[1], new.box[1])])
    if (size := box[1] - box[0]).min() < 1:
        return None
    finest = np.minimum(new.resolution, old.resolution[::step] / np.abs(mapping.scale))
    grid = np.rint(size * np.minimum(side / math.sqrt(size.prod()), finest)).clip(_BLOCK)
    ours = old.sampled(mapping.inverse.box(box), grid[::step])
    down, across = np.sign(mapping.scale).astype(int)
    ours = (ours.T if mapping.swaps else ours)[::down, ::across]
    return _Overlap(ours, new.sampled(box, grid), box)


@lru_cache(maxsize=512)
def _blurring(length: int, width: float) -> Array:
    """Make the matrix of a Gaussian blur, which on so small a picture is the quickest way."""
    return np.asarray(scipy.ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), width, 0))


def _blurred(grey: Array, width: float) -> Array:
    return np.asarray(_blurring(len(grey), width) @ grey @ _blurring(grey.shape[1], width).T)


def _detail(grey: Array) -> Array:
    return np.asarray(grey - _blurred(grey, 1.5))


def _even_detail(grey: Array) -> Array:
    """Return smoothed detail of one strength everywhere, so that no single edge decides."""
    detail = _blurred(_detail(grey), 0.7)
    energy = _blurred(detail * detail, _BLOCK / 3)
    return np.asarray(detail / np.sqrt(energy + _FLAT**2))


def _fit(old: Fingerprint, new: Fingerprint, mapping: PixelMap, side: int) -> float:
    """Correlate the pictures' detail under a map."""
    if (overlap := _overlap(old, new, mapping, side)) is None:
        return -1
    ours, theirs = _even_detail(overlap.old), _even_detail(overlap.new)
    return float(np.vdot(ours, theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-3))


def _by_block(overlap: _Overlap) -> tuple[Array, Array]:
    """Return each block's correlation of detail, and the greater of its two contrasts."""
    ours, theirs = _detail(overlap.old), _detail(overlap.new)
    size = ours.shape[1] // _BLOCK, ours.shape[0] // _BLOCK
    products, *energies = (
        np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BOX))
        for plane in (ours * theirs, ours * ours, theirs * theirs)
    )
    contrasts = np.sqrt(energies)
    return products / (contrasts.prod(axis=0) + 1e-9), contrasts.max(axis=0)


def _verified(old: Fingerprint, new: Fingerprint, mapping: PixelMap) -> Placement | None:
    if (overlap := _overlap(old, new, mapping, _COARSE)) is None:
        return None
    correlations, contrasts = _by_block(overlap)
    if not (telling := contrasts > _FLAT).any():
        return Placement(mapping) if np.abs(overlap.old - overlap.new).mean() < 2 else None
    if np.median(correlations[telling]) <= _ALIKE:
        return None
    blocks = np.argwhere((contrasts > _PLAIN_TO_SEE) & (correlations < _CHANGED))
    corner, size = overlap.box[0], (overlap.box[1] - overlap.box[0]) / correlations.shape
    boxes = (mapping.inverse.box(corner + size * [block, block + 1]) for block in blocks)
    return Placement(mapping, tuple(tuple(box.ravel().tolist()) for box in boxes))


def _crops(old: Fingerprint, new: Fingerprint, *, is_resized: bool) -> list[tuple[PixelMap, float]]:
    """Find the likeliest maps under which either picture is part of the other, the best first."""
    found = [(fit, one.inverse) for fit, one in _search(old, new, is_resized=is_resized)]
    found += _search(new, old, is_resized=is_resized)
    fits = []
    for _, rough in (one for one in sorted(found, reverse=True)[:3] if one[0] > _WORTH_REFINING):
        mapping = _refined(old, new, rough, is_resized=is_resized)
        if (overlap := _overlap(old, new, mapping, _COARSE)) is not None:
            boxes = overlap.box, mapping.box(old.box), new.box
            shared, *areas = (np.prod(box[1] - box[0]) for box in boxes)
            if shared > _LEAST_OVERLAP * min(areas) and overlap.new.size >= (3 * _BLOCK) ** 2:
                fits.append((mapping, _fit(old, new, mapping, _FINE)))
    return sorted(fits, key=lambda pair: -pair[1])


def _search(
    whole: Fingerprint, part: Fingerprint, *, is_resized: bool
) -> Iterator[tuple[float, PixelMap]]:
    """Slide a part over a whole, by cross-correlation. Yield the best map into it at each scale."""
    size, own = whole.box[1] - whole.box[0], part.box[1] - part.box[0]
    grid = np.rint(size * _SEARCHED / math.sqrt(size.prod())).clip(_BLOCK)
    cell, padded = size / grid, [scipy.fft.next_fast_len(int(1.25 * n), True) for n in grid]
    spectrum = scipy.fft.rfft2(_even_detail(whole.sampled(whole.box, grid)), padded)
    for swaps in (False, True):
        turned = own[::-1] if swaps else own
        largest, turns = (size / turned).min(), [signs for one, signs in _TURNS if one == swaps]
        scales = largest * _SCALE_STEP ** np.arange(_N_SCALES) if is_resized else [1.0]
        for scale in scales:
            cells = np.rint(turned * scale / cell).astype(int)
            if cells.min() < _BLOCK or scale > 1.02 * largest:
                continue
            template = _even_detail(part.sampled(part.box, cells[::-1] if swaps else cells))
            mirrors = [(template.T if swaps else template)[::y, ::x] for y, x in turns]
            sums = scipy.fft.irfft2(spectrum * scipy.fft.rfft2(mirrors, padded).conj(), padded)
            turn, *corner = np.unravel_index(sums.argmax(), sums.shape)
            centre = whole.box[0] + (corner + cells / 2) % padded * cell
            unshifted = PixelMap.of(swaps, scale * np.array(turns[turn]), np.zeros(2))
            shift = centre - unshifted(part.box.mean(axis=0))
            fit = float(sums.max() / (np.vdot(template, template) + 1))
            yield fit, PixelMap.of(swaps, np.array(unshifted.scale), shift)


def _refined(
    old: Fingerprint, new: Fingerprint, mapping: PixelMap, *, is_resized: bool
) -> PixelMap:
    """Improve a map's shift, and perhaps its scale, by Gauss-Newton steps (Lucas and Kanade)."""
    for side in (*[_COARSE] * 3, *[_FINE] * 3):
        if (overlap := _overlap(old, new, mapping, side)) is None:
            break
        ours, theirs = _even_detail(overlap.old), _even_detail(overlap.new)
        if np.vdot(ours, theirs) < _WORTH_REFINING * np.linalg.norm(ours) * np.linalg.norm(theirs):
            break
        cell = (overlap.box[1] - overlap.box[0]) / ours.shape
        slopes = np.array(np.gradient((ours + theirs) / 2, *cell))
        radii = np.indices(ours.shape) + 0.5 - np.reshape(ours.shape, (2, 1, 1)) / 2
        growth = (slopes * radii * cell[:, None, None]).sum(axis=0) * is_resized
        terms = np.array([*slopes, growth])[:, 2:-2, 2:-2].reshape(3, -1)
        errors = (ours - theirs)[2:-2, 2:-2].ravel()
        *step, grown = np.linalg.lstsq(terms @ terms.T, terms @ errors, rcond=None)[0]
        factor, centre = 1 + np.clip(grown, -0.05, 0.05), overlap.box.mean(axis=0)
        shift = (mapping.shift - centre) * factor + centre + step
        mapping = PixelMap.of(mapping.swaps, np.multiply(mapping.scale, factor), shift)
    # A plain crop is made between pixels.
    return PixelMap.of(
        mapping.swaps, np.array(mapping.scale), np.round(mapping.shift, 9 * is_resized)
    )
