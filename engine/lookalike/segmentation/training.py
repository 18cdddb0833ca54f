"""Training on a set of strokes, again and again as it grows."""

import hashlib
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product, zip_longest
from typing import Any

import numpy as np

from lookalike.caching import ArrayCache
from lookalike.collection.stroke_sets import StrokeSet
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.planes import sampled_at
from lookalike.items.fields import Field, FieldImage
from lookalike.items.layout import Layout
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.representations.representation import Representation
from lookalike.segmentation.experts import ensembles, expert, rule_problem
from lookalike.segmentation.exposure import Exposure
from lookalike.segmentation.features import FieldFeatures
from lookalike.segmentation.segmenter import (
    BROAD_SMOOTHING,
    MaskPiece,
    Segmenter,
    SegmentOptions,
    fit_segmenter,
    scale_ratio,
)
from lookalike.segmentation.training_set import (
    LATTICE_STEP,
    PaintedPixels,
    PaintedWindow,
    TrainingSet,
    draw_pixels,
)
from lookalike.segmentation.validation import LockedOptions, cross_validate, scales_for
from lookalike.segmentation.windows import SlidingWindow, windows

_VERSION = 5  # raise it whenever the same strokes would give other masks
LOCKS = "locks"
"""The key, among a set's options, of those that the user has locked."""
PREVIOUS = "previous"
"""The key of the [scale, normalised] that were in use when the last stroke was painted."""
_CLEAR_WIN = 0.05  # the log loss that others must save to replace those
_MOST_WINDOWS, _MOST_FIELDS_TRIED, _N_VIEWS = 48, 24, 3


def require_two_classes(strokes: StrokeSet) -> None:
    if not (counts := strokes.counts):
        raise LookalikeError("The strokes are empty. Paint at least two classes.")
    if len(counts) < 2:
        raise LookalikeError(
            f"The strokes have only one class, {strokes.classes[next(iter(counts))]}. "
            "Paint at least two classes, such as the stuff and its background. If these are whole "
            "masks in which 0 is a class, say so (--zero-is-class, zero_is_class=True)."
        )


def painted_pixel_size(strokes: StrokeSet) -> float | None:
    sizes = [size for field in strokes.strokes if (size := field.item.pixel_size)]
    return statistics.median_low(sizes) if sizes else None


def _reading(strokes: StrokeSet) -> dict[str, Any]:
    """Return the collection's settings that make a file's samples into grey levels."""
    layout = next((field.item.layout for field in strokes.strokes), Layout())
    return {name: getattr(layout, name) for name in ("intensity", "common", "channel")}


def strokes_key(strokes: StrokeSet) -> str:
    """Name all that a set's masks depend on. The names of classes and of files are no part."""
    size = painted_pixel_size(strokes)
    given = json.dumps(
        [strokes.options.get(key) or {} for key in (LOCKS, PREVIOUS)], sort_keys=True
    )
    painted = sorted(
        (field.key, one.digest, scale_ratio(field, size)) for field, one in strokes.strokes.items()
    )
    usable = [] if rule_problem(strokes.rule) else ensembles(strokes.rule)
    keys = sorted({expert(name).representation.key for name in chain(*usable)})
    facts = _VERSION, keys, usable, list(strokes.counts), painted, given, _reading(strokes)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _trials(
    strokes: StrokeSet,
) -> tuple[LockedOptions, list[tuple[str, ...]], list[SegmentOptions]]:
    """Return the locks, the ensembles to try, and the options to start from, the plainest first."""
    locks, usable = LockedOptions.of(strokes.options.get(LOCKS) or {}), ensembles(strokes.rule)
    names = tuple(name for name in chain(*usable) if name in locks.experts)  # of this rule's
    locks = locks._replace(experts={name: locks.experts[name] for name in names})
    usable = [names] if names else usable
    weights = {name: locks.experts.get(name) or 1.5 / len(usable[-1]) for name in usable[-1]}
    side = statistics.median(math.prod(field.inner_shape) ** 0.5 for field in strokes.strokes)
    scales = [locks.scale] if locks.scale else scales_for(side)
    exposures = (
        [False, True][: len(strokes.strokes)] if locks.normalised is None else [locks.normalised]
    )
    pairs = product(scales, exposures)
    return locks, usable, [SegmentOptions(weights, *pair, locks.smoothing or 0) for pair in pairs]


def _is_previous(options: SegmentOptions, strokes: StrokeSet) -> bool:
    return [options.scale, options.normalised] == strokes.options.get(PREVIOUS)


def initial_options(strokes: StrokeSet) -> SegmentOptions:
    """Guess the options, so that there is something to see while they are being chosen."""
    return max(_trials(strokes)[2], key=lambda one: _is_previous(one, strokes))


class Trainer:
    """Chooses options and fits segmenters. It caches features, so a stroke costs only a fit."""

    def __init__(self, max_bytes: int = 500_000_000) -> None:
        self._cache, self._sample_cache = ArrayCache(max_bytes), ArrayCache(max_bytes // 2)
        self._drawn: dict[tuple[object, ...], list[tuple[SlidingWindow, PaintedPixels]]] = {}
        self._last: FieldFeatures | None = None
        self.shown: tuple[str, FieldImage] | None = None
        """The key and the image of a field that is in memory anyway."""

    def _features(self, field: Field, channels: int) -> FieldFeatures:
        """Return a field's. The last stay, since a large image fits no cache and reads slowly."""
        (key, image), last = self.shown or ("", None), self._last
        if last is None or (last.field.key, last.channels) != (field.key, channels):
            last = FieldFeatures(field, channels, self._cache, image if key == field.key else None)
        self._last = last
        return last

    def choose(self, strokes: StrokeSet, progress: Progress) -> SegmentOptions:
        """Try every scale, exposure and ensemble, on strokes or images that are left out."""
        require_two_classes(strokes)
        (locks, usable, trials), found = _trials(strokes), []
        if locks.is_complete:
            return trials[0]
        wanted = list(dict.fromkeys(expert(name).representation for name in chain(*usable)))
        for done, trial in enumerate(trials):
            progress.report("Choosing how to segment", done, len(trials))
            with serial_blas():
                painted = self._training_set(strokes, trial, wanted, progress)
                found.append(cross_validate(painted, usable, trial, locks, progress))
        losses = [loss - _CLEAR_WIN * _is_previous(one, strokes) for loss, one in found]
        return found[int(np.argmin(losses))][1]

    def fit(self, strokes: StrokeSet, options: SegmentOptions, progress: Progress) -> Segmenter:
        require_two_classes(strokes)
        with serial_blas():
            painted = self._training_set(strokes, options, options.representations, progress)
            fitted = fit_segmenter(painted, options, progress)
        return replace(fitted, pixel_size=painted_pixel_size(strokes), reading=_reading(strokes))

    def outlining(
        self,
        strokes: StrokeSet,
        options: SegmentOptions,
        field: Field,
        centre: tuple[float, float],
        progress: Progress,
    ) -> Iterator[Segmenter | MaskPiece]:
        """Fit a segmenter and yield it; then a field's pieces, outwards from (y, x) in shares."""
        yield (segmenter := self.fit(strokes, options, progress))
        features = self._features(field, segmenter.channels)
        every = sorted(segmenter.windows(features), key=lambda window: window.distance(centre))
        for piece in segmenter.pieces(features, every, progress):
            yield piece
            progress.report("Outlining")

    def most_uncertain(
        self, segmenter: Segmenter, fields: Sequence[Field], progress: Progress
    ) -> Field:
        """Find where the segmenter is least sure, in the middle of a spread of these fields."""

        def mean_doubt(field: Field) -> float:
            features = self._features(field, segmenter.channels)
            try:
                every = segmenter.windows(features)
            except ImageError:
                return -1
            middle = min(every, key=lambda window: window.distance((0.5, 0.5)))
            pieces = segmenter.pieces(features, [middle], progress, keep=False)
            return max((float(one.doubts.mean()) for one in pieces), default=0)

        some, doubts = fields[:: math.ceil(len(fields) / _MOST_FIELDS_TRIED)], []
        for one in run_tasks(mean_doubt, some, progress):
            doubts.append(one)
            progress.report("Looking for doubt", len(doubts), len(some))
        return some[int(np.argmax(doubts))]

    def _training_set(
        self,
        strokes: StrokeSet,
        options: SegmentOptions,
        wanted: Sequence[Representation],
        progress: Progress,
    ) -> TrainingSet:
        """Draw painted pixels from windows of each class in turn, and compute their features."""
        channels = 3 if any(field.item.picture.colour for field in strokes.strokes) else 1
        numbers, size = tuple(strokes.counts), painted_pixel_size(strokes)
        fields = sorted(strokes.strokes, key=lambda one: (one.key, strokes.strokes[one].digest))
        keys = [(field.key, strokes.strokes[field].digest, numbers) for field in fields]
        self._drawn = {key: found for key, found in list(self._drawn.items()) if key[:-1] in keys}
        known, painted = self._drawn, []
        for place, field in enumerate(fields):
            progress.check()
            scale = options.scale * scale_ratio(field, size)
            if (key := (*keys[place], scale)) not in known:
                image = self._features(field, channels).image
                paint = image.inner(strokes.strokes[field].dense(image.shape, numbers))
                paint = paint if image.real is None else paint * image.real
                touched = (w for w in windows(paint.shape, scale) if paint[w.source].any())
                known[key] = [(w, p) for w in touched if len((p := draw_pixels(paint, w)).numbers)]
            painted += [(place, window, pixels) for window, pixels in known[key]]
        lists = [[n for n, one in enumerate(painted) if c in one[2].numbers] for c in numbers]
        if not all(lists):
            raise LookalikeError(
                f"The class {strokes.classes[numbers[lists.index([])]]} is painted only in the "
                "margin, where there is no data, or too finely among others. Paint more of it."
            )
        mixed = (np.random.default_rng(0).permutation(own).tolist() for own in lists)
        in_turn = dict.fromkeys(n for n in chain(*zip_longest(*mixed)) if n is not None)
        chosen = [painted[n] for n in sorted(list(in_turn)[:_MOST_WINDOWS])]

        def tasks() -> Iterator[partial[PaintedWindow]]:
            for place, window, pixels in chosen:  # in order, so that one image is held at a time
                features = self._features(fields[place], channels)
                yield partial(self._with_features, features, place, window, pixels, options, wanted)

        found = list(run_tasks(lambda task: task(), tasks(), progress))
        return TrainingSet(found, numbers, channels)

    def _with_features(
        self,
        features: FieldFeatures,
        place: int,
        window: SlidingWindow,
        pixels: PaintedPixels,
        options: SegmentOptions,
        wanted: Sequence[Representation],
    ) -> PaintedWindow:
        own = Exposure(
            *self._sample_cache.get(
                (features.field.key,), lambda: np.array(features.exposure)
            ).tolist()
        )
        exposure = own if options.normalised else None

        # Coarse classes are told by their surroundings, so the experts see those rearranged too.
        is_coarse = options.smoothing > 0 or options.scale > 1
        n_views = _N_VIEWS if is_coarse and options.smoothing < BROAD_SMOOTHING else 1

        def at_pixels(one: Representation) -> Array:
            found = sampled_at(features.planes(window, exposure, one), pixels.places)
            for view in range(1, n_views):
                planes = features.planes(window, exposure, one, roll=(roll := view / n_views))
                found[:, view::n_views] = sampled_at(
                    planes, (pixels.places[:, view::n_views] + roll) % 1
                )
            return found

        def on_lattice(one: Representation) -> Array:
            planes = features.planes(window, exposure, one)
            step = max(round(LATTICE_STEP * planes.shape[1] / window.shape[0]), 1)
            return np.ascontiguousarray(planes[:, step // 2 :: step, step // 2 :: step])

        key = features.field.key, features.channels, window, options.normalised
        where, cached = hashlib.sha256(pixels.places.tobytes()).digest(), self._sample_cache.get
        samples = {
            one: cached((*key, one.key, where, n_views), partial(at_pixels, one)) for one in wanted
        }
        planes = {one: cached((*key, one.key), partial(on_lattice, one)) for one in wanted}
        real = cached(key, lambda: features.real(window)[::LATTICE_STEP, ::LATTICE_STEP].copy())
        grey = cached(
            (*key, where), lambda: sampled_at(features.grey(window)[None], pixels.places)[0]
        )
        levels = (grey - own.centre) * own.gain
        return PaintedWindow(place, window.shape, pixels, samples, planes, real, levels, own.gain)
