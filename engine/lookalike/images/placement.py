"""Where one picture lies in an edited version of it: turned, mirrored, resized or cropped.

`register` finds a crop. This makes its answer exact to the pixel and parallel to the
sides, prefers the simplest edit that fits, and says which parts have changed.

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
from lookalike.images.registration.alignment import register

# The sides of the square grids whose areas two pictures are compared at.
_COARSE, _FINE = 48, 128
_BLOCK = 8  # cells along the side of a block, whose detail is judged as one
_FLAT, _PLAIN_TO_SEE = 0.25, 1.0  # grey levels of detail, below which a block says nothing
_ALIKE, _CHANGED, _UNTOUCHED = 0.8, 0.5, 0.95  # correlations of a block's detail
_AS_GOOD = 0.01  # of correlation, which a more involved mapping must gain to be believed
_WORTH_REFINING = 0.3  # a correlation
_NEAR = 0.02  # of a side, within which two maps count as one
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
        fits += [(one, _fit(old, new, one, _FINE)) for one in _crops(old, new)]
    best, *rivals = _best_maps(fits)
    if (found := _verified(old, new, best)) is None:
        return None if best == whole else _verified(old, new, whole)
    if best == whole:  # a rival of this scale lays the same pixels on the work
        scales = np.abs([one.scale[1] / best.scale[1] for one in rivals])
        return found._replace(is_certain=bool((np.abs(scales - 1) < _NEAR).all()))
    # Stripes fit as well wherever they are slid along.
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


def _crops(old: Fingerprint, new: Fingerprint) -> Iterator[PixelMap]:
    """Find the maps under which either picture is part of the other: as it is, and resized."""
    if (found := register(np.asarray(new.grey), np.asarray(old.grey))) is None:
        return
    linear, size, own = found.matrix[1::-1, 1::-1], np.ptp(new.box, 0), np.ptp(old.box, 0)
    swaps = bool(abs(linear[0, 1]) > abs(linear[0, 0]))
    scale = np.diag(linear[:, ::-1]) * size / own[::-1] if swaps else np.diag(linear) * size / own
    centre, zoom = (
        new.box[0] + size * (found.matrix @ (0.5, 0.5, 1))[1::-1],
        abs(scale.prod()) ** 0.5,
    )
    for factor in (1, zoom) if abs(zoom - 1) < 3 * _NEAR else (zoom,):
        turn = PixelMap.of(swaps, factor * np.sign(scale), np.zeros(2))
        rough = turn._replace(shift=tuple(centre - turn(old.box.mean(axis=0))))
        mapping = _refined(old, new, rough, is_resized=factor != 1)
        if (overlap := _overlap(old, new, mapping, _COARSE)) is not None:
            boxes = overlap.box, mapping.box(old.box), new.box
            shared, *areas = (np.ptp(box, 0).prod() for box in boxes)
            if shared > _LEAST_OVERLAP * min(areas) and overlap.new.size >= (3 * _BLOCK) ** 2:
                yield mapping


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
        mapping.swaps, np.array(mapping.scale), np.round(mapping.shift, 9 if is_resized else 0)
    )
