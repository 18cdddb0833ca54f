"""Noticing arrays of class numbers that would teach the wrong thing if they were taken as strokes.

There are three kinds: whole masks whose background is 0; strokes with a soft rim, whose values are
other classes' numbers; and strokes that were painted on other pictures.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load on first use

from lookalike.classifiers.ridge import left_out_scores
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.items.fields import FieldImage
from lookalike.representations.filter_banks import split_colour

_TRUST = "If they are right as they are, load them unchecked (--trust-strokes, trust_strokes=True)."
_MOST_SAMPLES, _RAY_LENGTH, _OUTSIDE_GAP, _SPOT_GAP = 160, 24, 4, 9
_BROAD_SIDE, _BROAD_SHARE, _NOTICED_LEVELS, _NOTICED_RATIO = 15, 0.03, 2, 0.12
_MOST_ERROR = 0.22  # of such an area, which takes about four independent samples of each class
_N_CLOSE = 21  # 15 bands of brightness, and three planes of colour at two blurs
_PATCH = np.arange(-8, 9)
# Areas under the ROC curve, and a Mann-Whitney z that the best of all features seldom reaches by
# chance. They were set on made-up micrographs and mosaics, and on two sets of real strokes.
_SEPARATE, _UNRELATED, _SIGNIFICANT = 0.85, 0.68, 3.7


class PaintSamples(NamedTuple):
    """What one picture looks like in and around its paint. Mappings are by class number."""

    name: str
    is_broad: bool
    """Whether the paint covers large areas, whose texture can be told from that of borders."""
    inside: dict[int, Array]
    """(n_features, n_samples) at painted pixels."""
    outside: dict[int, Array]
    """The same at unpainted pixels that are just beyond them."""
    spots: dict[int, Array]
    """The same at painted pixels that are far enough apart to be nearly independent."""


def _some(places: Array) -> Array:
    """Draw a few of (..., n_places) columns."""
    n_places = places.shape[-1]
    chosen = np.random.default_rng(0).choice(n_places, min(n_places, _MOST_SAMPLES), replace=False)
    return places[..., chosen]


def _spaced(places: Array) -> Array:
    """Take some of (2, n_places) in turn, passing over any that is near one already taken."""
    taken: list[Array] = []
    while places.size and len(taken) < _MOST_SAMPLES:
        taken.append(places[:, 0])
        places = places[:, np.hypot(*(places - places[:, :1])) >= _SPOT_GAP]
    return np.transpose(taken)


def _rays(numbers: Array, number: int) -> tuple[Array, Array]:
    """Walk outwards from a class's border. Return (n_rays, length) rows, and as many columns."""
    own, starts = numbers == number, []
    for axis, step in product((0, 1), (1, -1)):
        turned = np.moveaxis(own, axis, 0)
        places = np.array(
            np.nonzero(turned[1:] > turned[:-1] if step < 0 else turned[:-1] > turned[1:])
        )
        places[0] += step > 0
        start = places[::-1] if axis else places
        starts.append(np.vstack([start, np.outer([1 - axis, axis], np.full(start.shape[1], step))]))
    y, x, down, across = _some(np.hstack(starts))[..., None]
    reach, (height, width) = np.arange(_RAY_LENGTH), numbers.shape
    return (y + down * reach).clip(0, height - 1), (x + across * reach).clip(0, width - 1)


def _refuse_soft_rim(number: int, values: Array, name: str) -> None:
    """Refuse a class whose (n_rays, length) values pass through lower numbers on their way to 0."""
    widths = ((values > 0) & (values < number)).argmin(axis=1)
    widths[values[np.arange(len(values)), widths] > 0] = 0
    if not (rims := widths[widths > 0]).size:
        return
    least, most = np.percentile(rims, [25, 75])
    is_even = len(rims) > 0.75 * len(widths) and most <= 2 * least + 1
    if is_even or np.mean((widths > 0) & (widths <= 2)) > 0.25:
        raise LookalikeError(
            f"{name} has a rim of lower numbers around its strokes of {number}, as a soft brush or "
            "smooth resizing leaves, and the rim would teach another class. Paint with a hard "
            f"brush, without anti-aliasing. {_TRUST}"
        )


def _local_features(pixels: Pixels, places: Array, steps: Sequence[int]) -> Array:
    """Return (n_features, n_places): the brightness, colour and texture around (2, n_places).

    In each, 1 is the least difference worth noticing. The colour close by comes first.
    """
    found = []
    for step in steps:
        rows, columns = (
            (at[:, None] + step * _PATCH).clip(0, side - 1)
            for at, side in zip(places, pixels.shape, strict=False)
        )
        patches = pixels[rows[:, :, None], columns[:, None]].astype(np.float32)
        grey, chroma = (patches, [0 * patches] * 2) if pixels.ndim == 2 else split_colour(patches)
        down, across = np.gradient(grey, axis=(1, 2))
        bumps = np.stack([np.exp(-0.5 * (_PATCH / sigma) ** 2) for sigma in (0.6, 1.5, 4)])
        bumps /= bumps.sum(axis=1, keepdims=True)
        planes = np.array(
            [grey, *chroma, *map(np.abs, (down, across, down + across, down - across))]
        )
        means = np.einsum("fnyx,sy,sx->fsn", planes, bumps, bumps, optimize=True)
        levels, energies = means[:-4], np.log(means[-4:] + 0.1) / _NOTICED_RATIO
        bands = np.abs(levels[0, 1] - np.linspace(16, 240, 15)[:, None])
        found += [
            one / _NOTICED_LEVELS
            for one in (bands, *levels.swapaxes(0, 1), np.diff(levels[0], axis=0))
        ]
        found += [*energies, (energies[::2, -1] - energies[1::2, -1]) / 1.4]
    return np.vstack(found)


def sample_paint(numbers: Array, image: FieldImage, name: str) -> PaintSamples:
    """Look at one picture under its paint, which has its shape. A soft rim is refused at once."""
    numbers = image.inner(numbers)
    is_broad = scipy.ndimage.minimum_filter(numbers, _BROAD_SIDE).astype(bool).mean() > _BROAD_SHARE
    found = PaintSamples(name, bool(is_broad), {}, {}, {})
    for number in np.flatnonzero(np.bincount(numbers[numbers > 0])).tolist():
        rays = _rays(numbers, number)
        _refuse_soft_rim(number, numbers[rays], name)
        beyond = np.array(rays)[:, ~numbers[rays][:, :_OUTSIDE_GAP].any(axis=1), _OUTSIDE_GAP - 1]
        painted = np.flatnonzero(numbers == number)
        mixed = np.random.default_rng(0).permutation(painted[:: len(painted) // 20_000 + 1])
        inside = np.array(np.unravel_index(mixed, numbers.shape))
        spots = _spaced(inside)
        parts = (
            (found.inside, inside, [1]),
            (found.outside, beyond, [1]),
            (found.spots, spots, [1, max(max(numbers.shape) // 256, 1)]),
        )
        for table, places, steps in parts:
            if (real := places if image.real is None else places[:, image.real[*places]]).size:
                table[number] = _local_features(image.pixels, _some(real), steps)
    return found


def _auc(these: Array, those: Array) -> Array:
    """Return, for each feature, how often one of these samples is noticeably above one of those."""
    return np.asarray(
        np.fix((these[:, :, None] - those[:, None]).clip(-1, 1)).mean(axis=(1, 2)) / 2 + 0.5
    )


def _best(aucs: Array) -> float:
    return float(np.abs(aucs - 0.5).max() + 0.5)


def _with_discriminant(these: Array, those: Array) -> tuple[Array, Array]:
    """Add a feature: a ridge regression's score for each sample, fitted without that sample."""
    both = np.hstack([these, those])
    standard = (both - both.mean(axis=1, keepdims=True)) / (both.std(axis=1, keepdims=True) + 1e-6)
    sides = (np.arange(both.shape[1]) < these.shape[1]) * 1.0
    scores = left_out_scores(standard.T @ standard, 3, (sides - sides.mean())[:, None])
    first, second = np.split(np.vstack([both, 100 * scores.T]), [these.shape[1]], axis=1)
    return first, second


def refuse_whole_masks(pictures: Sequence[PaintSamples]) -> None:
    """Refuse paint if what lies just beyond each class is like none of the classes.

    A stroke stops anywhere, so that its own stuff goes on beyond it. A mask stops at the borders.
    """
    found = defaultdict(list)
    for one in pictures:
        for beside, number in product(one.outside, one.inside):
            pair = one.outside[beside], one.inside[number]
            # Narrow paint is compared only by its colour close by, which no border disturbs.
            pair = (
                _with_discriminant(*pair)
                if one.is_broad
                else (pair[0][:_N_CLOSE], pair[1][:_N_CLOSE])
            )
            found[beside, number].append(_best(_auc(*pair)))
    if found and min(map(np.median, found.values())) >= _SEPARATE:
        raise LookalikeError(
            f"{pictures[0].name} looks like a whole mask: its 0s are like none of its classes, and "
            "would be measured as part of them. If 0 is a class, load the files as masks "
            f"(--zero-is-class, zero_is_class=True). {_TRUST}"
        )


class _Contrast(NamedTuple):
    """How one class differs from the others, in one picture or in several."""

    aucs: Array
    variance: float
    """Of each of those, if the class's paint lay at random."""

    @classmethod
    def pooled(cls, some: Sequence["_Contrast"]) -> "_Contrast":
        weights = [1 / one.variance for one in some]
        return cls(np.average([one.aucs for one in some], 0, weights), 1 / sum(weights))

    @property
    def is_testable(self) -> bool:
        return self.variance <= _MOST_ERROR**2

    @property
    def is_clear(self) -> bool:
        best = _best(self.aucs)
        return best >= _SEPARATE or best - 0.5 >= max(
            _SIGNIFICANT * math.sqrt(self.variance), _UNRELATED - 0.5
        )


def _contrasts(spots: dict[int, Array]) -> Iterator[tuple[int, _Contrast]]:
    for number, own in spots.items():
        if others := [one for n, one in spots.items() if n != number]:
            m, n = own.shape[1], (rest := np.hstack(others)).shape[1]
            yield number, _Contrast(_auc(own, rest), (m + n + 1) / (12 * m * n))


def refuse_other_pixels(pictures: Sequence[PaintSamples]) -> None:
    """Refuse paint whose classes nothing in the pictures tells apart, given enough of it to say."""
    each = [dict(_contrasts(one.spots)) for one in pictures]

    def pooled(some: Sequence[dict[int, _Contrast]]) -> dict[int, _Contrast]:
        numbers = {number for one in some for number in one}
        return {n: _Contrast.pooled([one[n] for one in some if n in one]) for n in numbers}

    def is_random(contrasts: dict[int, _Contrast]) -> bool:
        found = contrasts.values()
        return any(one.is_testable for one in found) and not any(one.is_clear for one in found)

    def is_unlike_the_rest(place: int) -> bool:
        rest, own = pooled(each[:place] + each[place + 1 :]), each[place]
        telling = {
            n: rest[n].aucs - 0.5 for n in own if n in rest and _best(rest[n].aucs) > _SEPARATE
        }
        kept = [
            ((own[n].aucs - 0.5) * np.sign(t))[np.argsort(-np.abs(t))[:5]].mean()
            for n, t in telling.items()
        ]
        return bool(kept and np.mean(kept) + 0.5 < _UNRELATED)

    is_all_random = is_random(pooled(each))
    for place, one in enumerate(pictures):
        if each[place] and (
            is_all_random or (is_random(each[place]) and is_unlike_the_rest(place))
        ):
            raise LookalikeError(
                f"{one.name} seems to have been painted on another picture: under it, the classes "
                f"look alike. Paint strokes on the images as they are now. {_TRUST}"
            )
