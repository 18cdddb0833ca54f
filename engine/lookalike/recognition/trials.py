"""Recognition trials (Liu, Srivastava and Wang, section IV)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lookalike.caching import ArrayCache
from lookalike.classifiers.classifier import Training, concatenate_features
from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.jobs import Progress, final, run_tasks
from lookalike.recognition.filter_selection import select_filters
from lookalike.recognition.recogniser import available_recognisers, recognisers, usable_recogniser
from lookalike.recognition.results import (
    Condition,
    Recognition,
    RecognitionRates,
    Recognitions,
    Trial,
)
from lookalike.representations.input_shape import DEFAULT_SIDE, MAX_SIDE, MIN_SIDE, InputShape
from lookalike.representations.representation import Representation, stack_alike
from lookalike.representations.spectral import FilterHistograms
from lookalike.spectral.banks import CANDIDATES, COLOUR_BANK
from lookalike.spectral.histograms import N_BINS
from lookalike.subspaces.subspace import check_size
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.splits import MAX_TRAINING, SPACINGS, train_test_split

MAX_TRIALS, DEFAULT_TRIALS = 1000, 10
_PREDICTED_AT_ONCE = 512
_MOST_KEPT_BYTES = 500 * 2**20
_ALL_FILTERS = FilterHistograms(CANDIDATES, COLOUR_BANK)

Encoder: TypeAlias = Callable[[Representation, InputShape, Move], Array]
"""Encodes all the images in a frame, after a move, and returns a row for each image."""


@dataclass(frozen=True, kw_only=True)
class RecogniseOptions:
    """The options of `recognise`. Its docstring explains each of them."""

    train: int = 5
    trials: int | None = None
    methods: Sequence[str] | None = None
    spacing: str = "random"
    shift: tuple[int, int] = (0, 0)
    angle: float = 0
    components: int | None = None
    ratio: float | None = None
    select_filters: bool = False
    size: int = DEFAULT_SIDE
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("number of training images", self.train, 1, MAX_TRAINING // 2)
        require_count("number of trials", self.n_trials, 1, MAX_TRIALS)
        require_count("working size", self.size, MIN_SIDE, MAX_SIDE)
        require_count("seed", self.seed, 0)
        look_up(SPACINGS, self.spacing, "spacing")
        check_size(self.components, self.ratio)
        for name in self.names:
            usable_recogniser(name)
        if not isinstance(self.shift, tuple | list) or len(self.shift) != 2:
            raise LookalikeError(f"Give the shift as (right, down), not {self.shift!r}.")
        Move(*self.shift, self.angle)

    @property
    def names(self) -> list[str]:
        given = [self.methods] if isinstance(self.methods, str) else self.methods
        if given:
            return list(dict.fromkeys(given))
        is_plain = self.shift in ((0, 0), [0, 0]) and not self.angle and self.size == DEFAULT_SIDE
        return [n for n in available_recognisers() if is_plain or recognisers()[n].sees_pixels]

    @property
    def n_trials(self) -> int:
        """The number of trials. Even spacing picks the same images each time, so it gets one."""
        default = 1 if self.spacing == "even" else DEFAULT_TRIALS
        return default if self.trials is None else self.trials


class _Task(NamedTuple):
    """What one trial needs."""

    number: int
    training: Array
    test: Array
    still: list[Array]
    """For each representation, a row for every image. `moved` is the same after the move."""
    moved: list[Array]


def recognise(
    collection: Collection, *, progress: Progress | None = None, **options: Any
) -> RecognitionRates:
    """Train each method on some images of every label, and see how it names the others.

    Args:
        collection: An indexed collection with two or more labels.
        progress: Reports on the work, and can cancel it.
        **options: `train` images of each label train, chosen by `spacing` ("random" or "even")
            and `seed`, in each of `trials`. `methods` names the recognisers (default: all that
            are available). `shift` and `angle` move the test images. `components` or `ratio` sizes
            the subspaces. `select_filters` chooses the filters inside each training set. Images
            are reduced to a longer side of `size`.
    """
    chosen = RecogniseOptions(**options)
    condition = Condition(chosen.train, Move(*chosen.shift, chosen.angle))
    found = final(recognising(collection, chosen, [condition], progress or Progress()))[condition]
    return RecognitionRates({name: found[name] for name in chosen.names})


def encoded(
    collection: Collection,
    items: Sequence[Item],
    representation: Representation,
    frame: InputShape,
    move: Move,
    progress: Progress,
) -> Array:
    """Encode some items as a classifier is given them, and return a row for each."""
    framed, keep = frame.applied(representation, move), frame.keeps(representation)
    codes = collection.feature_store.get(framed, items, progress, "Measuring images", keep=keep)
    rows = [frame.classifier_input(representation, code) for code in codes]
    return stack_alike(rows, representation)


def row_cache() -> ArrayCache:
    """Make a place for the latest encoded rows, so that another run need not read the images."""
    return ArrayCache(_MOST_KEPT_BYTES, min_entries=2)


def recognising(
    collection: Collection,
    options: RecogniseOptions,
    conditions: Sequence[Condition],
    progress: Progress,
    kept: ArrayCache | None = None,
) -> Iterator[Recognitions]:
    """Run `recognise` under several conditions, as a job that yields after each trial."""
    progress.report("Choosing images")
    images = LabelledSet.by_label(collection.wait_for_items(progress))
    cache = row_cache() if kept is None else kept
    pictures = tuple(item.picture.key for item in images.items)

    def rows_of(representation: Representation, frame: InputShape, move: Move) -> Array:
        encode = partial(encoded, collection, images.items, representation, frame, move, progress)
        return cache.get((frame.rows_key(representation, move), pictures), encode)

    yield from running_trials(images, rows_of, options, conditions, progress)


def running_trials(
    images: LabelledSet,
    rows_of: Encoder,
    options: RecogniseOptions,
    conditions: Sequence[Condition],
    progress: Progress,
    room_for: Sequence[Move] = (),
) -> Iterator[Recognitions]:
    """Train and test each method under each condition, and yield after each trial.

    Args:
        images: The images and their labels.
        rows_of: Encodes all of them.
        options: The methods, and how the trials are drawn.
        conditions: The numbers of training images, and the moves of the test images.
        progress: Reports on the work, and can cancel it.
        room_for: All pictures get one border, wide enough for these moves and the conditions'.
    """
    moves = list(dict.fromkeys([*(condition.move for condition in conditions), *room_for]))
    splits = {
        train: [
            train_test_split(
                images, train, options.spacing, np.random.default_rng([options.seed, number])
            )
            for number in range(options.n_trials)
        ]
        for train in {condition.train for condition in conditions}
    }
    kinds: dict[tuple[object, ...], list[str]] = {}  # the methods that are given the same codes
    for name in options.names:
        given = recognisers()[name].representations
        kinds.setdefault(tuple((one.key, one.metric) for one in given), []).append(name)
    results: Recognitions = {condition: {} for condition in conditions}

    def tasks(kind: Sequence[Representation], condition: Condition) -> Iterator[_Task]:
        for number, (training, test) in enumerate(splits[condition.train]):
            frame = InputShape.of(images.at(training), options.size, moves)
            still, moved = (
                [rows_of(representation, frame, move) for representation in kind]
                for move in (Move(), condition.move)
            )
            yield _Task(number, training, test, still, moved)

    done, total = 0, len(kinds) * len(results) * options.n_trials
    for names in kinds.values():
        kind = recognisers()[names[0]].representations
        selects = options.select_filters and isinstance(kind[0], FilterHistograms)
        run = partial(_trial, images, options, names, selects, progress)
        for condition in dict.fromkeys(conditions):
            for trials in run_tasks(
                run, tasks([_ALL_FILTERS] if selects else kind, condition), progress
            ):
                row = dict(results[condition])
                for name, trial in trials.items():
                    row[name] = Recognition(
                        images, (*(row[name].trials if name in row else ()), trial)
                    )
                results, done = results | {condition: row}, done + 1
                progress.report("Recognising", done, total)
                yield results


def _trial(
    images: LabelledSet,
    options: RecogniseOptions,
    names: Sequence[str],
    selects: bool,
    progress: Progress,
    task: _Task,
) -> dict[str, Trial]:
    """Train and test some recognisers that are given the same codes, on one split."""
    number, places, test, still, moved = task
    features, n_embedded = concatenate_features([rows[places] for rows in still])
    classes, columns = images.classes[places], np.arange(features.shape[1])
    filters: tuple[str, ...] = ()
    if selects:
        by_filter = features.reshape(len(features), -1, N_BINS)
        chosen = select_filters(by_filter[:, : len(CANDIDATES)], classes, progress.check)
        colours = range(len(CANDIDATES), by_filter.shape[1])
        columns = columns.reshape(-1, N_BINS)[[*chosen, *colours]].ravel()
        features, filters = features[:, columns], tuple(CANDIDATES[n].name for n in chosen)
    size, trials = (options.components, options.ratio), {}
    training = Training(features, classes, *size, options.seed + number, progress.check, n_embedded)
    for name in names:
        model, parts = recognisers()[name].fit(training), []
        for start in range(0, len(test), _PREDICTED_AT_ONCE):
            progress.check()
            some, _ = concatenate_features(
                [rows[test[start : start + _PREDICTED_AT_ONCE]] for rows in moved]
            )
            parts.append(model.predict(some[:, columns] if selects else some))
        leading = np.concatenate(
            [np.argsort(-p.scores, axis=1, kind="stable")[:, :3] for p in parts]
        )
        owed = [part.decisive for part in parts if part.decisive is not None]
        trials[name] = Trial(
            places,
            test,
            leading[:, 0].copy(),
            (leading == images.classes[test, None]).any(axis=1),
            places[np.concatenate([part.nearest for part in parts])],
            np.concatenate(owed) if owed else None,
            filters,
        )
    return trials


def choose_filters(collection: Collection, size: int, progress: Progress) -> list[str]:
    """Choose the filters with all the labelled images as the training set."""
    require_count("working size", size, MIN_SIDE, MAX_SIDE)
    images = LabelledSet.by_label(collection.wait_for_items(progress), MAX_TRAINING)
    frame = replace(InputShape.of(images.items, size), channels=1)
    rows = encoded(collection, images.items, _ALL_FILTERS, frame, Move(), progress)
    chosen = select_filters(rows.reshape(len(rows), -1, N_BINS), images.classes, progress.check)
    return [CANDIDATES[index].name for index in chosen]
