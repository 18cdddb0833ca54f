"""Learning from a set of strokes, again and again as it grows."""

import hashlib
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product, zip_longest

import numpy as np

from lookalike.collection.painting import StrokeSet
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.planes import at_places
from lookalike.items.fields import Field, Frame
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.representations.representation import Representation
from lookalike.segmentation.describing import Cache, Described, doubt
from lookalike.segmentation.examples import STEP, Dots, Examples, PaintedWindow, draw_dots
from lookalike.segmentation.experts import expert, teams
from lookalike.segmentation.segmenter import Choice, Segmenter, fit_segmenter
from lookalike.segmentation.validation import scales_for, validate
from lookalike.segmentation.windows import Window, windows

MOST_WINDOWS = 48
_VERSION = 1  # raise it whenever the same strokes would give other masks
_N_SURVEYED = 24


@dataclass(frozen=True)
class Learned:
    """A segmenter, with what it takes to use it on any field."""

    segmenter: Segmenter
    numbers: Sequence[int]
    channels: int


def require_two_classes(strokes: StrokeSet) -> None:
    if not (counts := strokes.counts):
        raise LookalikeError("The strokes are empty. Paint at least two classes.")
    if len(counts) < 2:
        raise LookalikeError(
            f"The strokes have only one class, {strokes.classes[next(iter(counts))]}. "
            "Paint at least two classes, such as the stuff and its background."
        )


def strokes_key(strokes: StrokeSet) -> str:
    """Name all that a set's masks depend on. The names of classes and of files are no part."""
    painted = sorted((field.key, one.digest) for field, one in strokes.strokes.items())
    facts = (
        _VERSION,
        sorted({expert(name).bank.key for team in teams(strokes.rule) for name in team}),
        teams(strokes.rule),
        list(strokes.counts),
        painted,
    )
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _channels(strokes: StrokeSet) -> int:
    return 3 if any(field.item.picture.colour for field in strokes.strokes) else 1


def _scales(strokes: StrokeSet) -> list[float]:
    return scales_for(statistics.median(math.prod(f.inner_shape) ** 0.5 for f in strokes.strokes))


def first_choice(strokes: StrokeSet) -> Choice:
    """Guess the options, so that there is something to see while they are being chosen."""
    team = teams(strokes.rule)[-1]
    return Choice(dict.fromkeys(team, 1.5 / len(team)), _scales(strokes)[0])


class Learner:
    """It remembers features, so that one more stroke costs only the fitting."""

    def __init__(self, room: int = 500_000_000) -> None:
        self._cache, self._small = Cache(room), Cache(room // 2)
        self._dots: dict[tuple[object, ...], list[tuple[Window, Dots]]] = {}
        self._last: Described | None = None
        self.shown: tuple[str, Frame] | None = None
        """The key and the frame of a field that is in memory anyway."""

    def described(self, field: Field, channels: int) -> Described:
        """The last one is kept, since a large image fits no cache and is slow to read again."""
        key, frame = self.shown or ("", None)
        last = self._last
        if last is None or (last.field.key, last.channels) != (field.key, channels):
            last = Described(field, channels, self._cache, frame if key == field.key else None)
        self._last = last
        return last

    def choose(self, strokes: StrokeSet, progress: Progress) -> Choice:
        """Try every scale, exposure and team of experts, on strokes or images that are left out."""
        require_two_classes(strokes)
        options, start = teams(strokes.rule), first_choice(strokes)
        banks = list({expert(name).bank: None for team in options for name in team})
        exposures = (False, True) if len(strokes.strokes) > 1 else (False,)
        trials, found = list(product(_scales(strokes), exposures)), []
        for done, (scale, levelled) in enumerate(trials):
            progress.report("Choosing how to segment", done, len(trials))
            trial = replace(start, scale=scale, levelled=levelled)
            with serial_blas():
                examples = self._examples(strokes, trial, banks, progress)
                found.append(validate(examples, options, trial, progress))
        return min(found, key=lambda pair: pair[0])[1]

    def fit(self, strokes: StrokeSet, choice: Choice, progress: Progress) -> Learned:
        require_two_classes(strokes)
        with serial_blas():
            examples = self._examples(strokes, choice, choice.banks, progress)
            segmenter = fit_segmenter(examples, choice, progress)
        return Learned(segmenter, list(strokes.counts), _channels(strokes))

    def neediest(self, learned: Learned, fields: Sequence[Field], progress: Progress) -> Field:
        """Find where the segmenter is least sure, in the middle of a spread of these fields."""

        def mean_doubt(field: Field) -> float:
            described = self.described(field, learned.channels)
            every = windows(field.inner_shape, learned.segmenter.choice.scale)
            middle = min(every, key=lambda window: window.distance((0.5, 0.5)))
            try:
                found = described.probabilities(learned.segmenter, middle, keep=False)
            except LookalikeError:
                return -1
            return float(doubt(found.max(axis=0)).mean())

        some, doubts = fields[:: -(-len(fields) // _N_SURVEYED)], []
        for one in run_tasks(mean_doubt, some, progress):
            doubts.append(one)
            progress.report("Looking for doubt", len(doubts), len(some))
        return some[int(np.argmax(doubts))]

    def _examples(
        self,
        strokes: StrokeSet,
        choice: Choice,
        banks: Sequence[Representation],
        progress: Progress,
    ) -> Examples:
        channels, numbers = _channels(strokes), tuple(strokes.counts)
        fields = sorted(
            strokes.strokes, key=lambda field: (field.key, strokes.strokes[field].digest)
        )
        keys = [(field.key, strokes.strokes[field].digest, numbers) for field in fields]
        self._dots = {key: found for key, found in list(self._dots.items()) if key[:-1] in keys}
        known, painted = self._dots, []
        for place, field in enumerate(fields):
            progress.check()
            if (key := (*keys[place], choice.scale)) not in known:
                frame = self.described(field, channels).frame
                paint = frame.inner(strokes.strokes[field].dense(frame.shape, numbers))
                touched = (w for w in windows(paint.shape, choice.scale) if paint[w.source].any())
                known[key] = [(w, d) for w in touched if len((d := draw_dots(paint, w)).numbers)]
            painted += [(place, window, dots) for window, dots in known[key]]
        lists = [[n for n, one in enumerate(painted) if c in one[2].numbers] for c in numbers]
        if not all(lists):
            raise LookalikeError(
                f"The class {strokes.classes[numbers[lists.index([])]]} is painted only in the "
                "margin that is cropped off, or too finely among others. Paint more of it."
            )
        mixed = (np.random.default_rng(0).permutation(own).tolist() for own in lists)
        in_turn = dict.fromkeys(n for n in chain(*zip_longest(*mixed)) if n is not None)
        chosen = [painted[n] for n in sorted(list(in_turn)[:MOST_WINDOWS])]

        def tasks() -> Iterator[partial[PaintedWindow]]:
            for place, window, dots in chosen:  # in order, so that one image is held at a time
                described = self.described(fields[place], channels)
                yield partial(self._painted, described, place, window, dots, choice, banks)

        return Examples(list(run_tasks(lambda task: task(), tasks(), progress)), numbers)

    def _painted(
        self,
        described: Described,
        place: int,
        window: Window,
        dots: Dots,
        choice: Choice,
        banks: Sequence[Representation],
    ) -> PaintedWindow:
        def sampled(bank: Representation) -> Array:
            return at_places(described.features(window, choice.levelled, bank), dots.places)

        def thinned(bank: Representation) -> Array:
            planes = described.features(window, choice.levelled, bank)
            step = max(round(STEP * planes.shape[1] / window.shape[0]), 1)
            return np.ascontiguousarray(planes[:, step // 2 :: step, step // 2 :: step])

        key = described.field.key, described.channels, window, choice.levelled
        where = hashlib.sha256(dots.places.tobytes()).digest()
        samples = {b: self._small.get((*key, b, where), partial(sampled, b)) for b in banks}
        planes = {b: self._small.get((*key, b), partial(thinned, b)) for b in banks}
        return PaintedWindow(place, window.shape, dots, samples, planes)
