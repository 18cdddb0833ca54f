"""What recognisers' trials came to, and keeping a table of that with its collection."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.notebook import Rows, Tabular
from lookalike.recognition.recogniser import recognisers
from lookalike.validation.labelled import LabelledSet
from lookalike.wording import counted

_ARRAYS = ("training", "test", "named", "among_three", "nearest", "decisive")


class Condition(NamedTuple):
    """How many images of each label train, and how the test images are moved."""

    train: int
    move: Move = Move()


class Trial(NamedTuple):
    """One split's answers. Images are places in a `LabelledSet`."""

    training: Array
    test: Array
    named: Array
    """The class that each test image was given. The next three also have an entry for each."""
    among_three: Array
    nearest: Array
    decisive: Array | None
    filters: tuple[str, ...] = ()


@dataclass(frozen=True)
class NamedImage:
    """A test image that was given a label, and the nearest training image that has it."""

    item: Item
    named: str
    nearest: Item
    trial: int
    """The first in which that happened."""
    times: int = 1

    @property
    def right(self) -> bool:
        return self.item.label == self.named


@dataclass(frozen=True, eq=False)
class Recognition:
    """One recogniser's trials. Rates are the shares of test images that were named rightly."""

    images: LabelledSet = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)

    def __repr__(self) -> str:
        return f"Recognition(mean={self.mean:.4f}, best={self.best:.4f}, worst={self.worst:.4f})"

    @cached_property
    def rates(self) -> list[float]:
        return [float(np.mean(t.named == self.images.classes[t.test])) for t in self.trials]

    @property
    def mean(self) -> float:
        return min(max(float(np.mean(self.rates)), self.worst), self.best)  # despite rounding

    @property
    def best(self) -> float:
        return max(self.rates)

    @property
    def worst(self) -> float:
        return min(self.rates)

    @cached_property
    def top3(self) -> float:
        return float(np.mean([trial.among_three.mean() for trial in self.trials]))

    @property
    def labels(self) -> list[str]:
        return self.images.labels

    @property
    def filters(self) -> list[str]:
        """Those that the first trial chose, if it was asked to."""
        return list(self.trials[0].filters)

    @cached_property
    def confusion(self) -> Array:
        """Counts over all trials, by true label and then by given label."""
        counts = np.zeros((len(self.labels),) * 2, np.int32)
        for trial in self.trials:
            np.add.at(counts, (self.images.classes[trial.test], trial.named), 1)
        return counts

    @property
    def summary(self) -> str:
        images, trial = self.images, self.trials[0]
        text = (
            f"{len(trial.training):,} images train and {len(trial.test):,} test, in "
            f"{counted(len(self.trials), 'trial')}."
        )
        if untested := np.count_nonzero(self.confusion.sum(axis=1) == 0):
            text += f" {untested:,} of the labels have too few images to be tested."
        if len(images.items) < images.n_available:
            text += (
                f" This used {len(images.items):,} of the {images.n_available:,} labelled images."
            )
        return text

    def cases(self, label: str, named: str) -> list[NamedImage]:
        """List the images behind a cell of the confusion matrix, the most often so named first."""
        if not {label, named} <= set(self.labels):
            raise LookalikeError(f"{label!r} and {named!r} are not both among the labels.")
        true, given = self.labels.index(label), self.labels.index(named)
        times: Counter[int] = Counter()
        first: dict[int, NamedImage] = {}
        items = self.images.items
        for number, trial in enumerate(self.trials):
            there = (self.images.classes[trial.test] == true) & (trial.named == given)
            times.update(trial.test[there].tolist())
            for place, nearest in zip(
                trial.test[there].tolist(), trial.nearest[there], strict=True
            ):
                first.setdefault(place, NamedImage(items[place], named, items[nearest], number))
        order = sorted(times, key=lambda place: (-times[place], place))
        return [replace(first[place], times=times[place]) for place in order]

    def training(self, trial: int = 0) -> list[Item]:
        return self.images.at(self.trials[trial].training)

    def extrinsic(self, item: Item, trial: int = 0) -> list[NamedImage]:
        """List the test images that get a training image's label only by it (equation 5)."""
        one, items = self.trials[trial], self.images.items
        if one.decisive is None:
            raise LookalikeError("Only the nearest-neighbour methods owe an answer to one image.")
        place = next((p for p in one.training.tolist() if items[p].id == item.id), None)
        if place is None:
            raise LookalikeError(f"{item.id} is not among that trial's training images.")
        label, owed = self.labels[self.images.classes[place]], one.decisive & (one.nearest == place)
        return [NamedImage(items[test], label, items[place], trial) for test in one.test[owed]]


class RecognitionRates(Tabular, dict[str, Recognition]):
    """By the method's name."""

    def rows(self) -> Rows:
        yield "method", "mean", "best", "worst", "top3"
        yield from ((name, r.mean, r.best, r.worst, r.top3) for name, r in self.items())


Recognitions: TypeAlias = dict[Condition, dict[str, Recognition]]
"""By condition, and then by method."""


@dataclass(frozen=True)
class RateComparison:
    """Some recognisers under the conditions along one axis, such as the size of a shift."""

    axis: str
    """Names what varies. A collection keeps its last comparison along each."""
    names: list[str]
    conditions: dict[float, Condition]
    results: Recognitions = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """Those of `recognise` that it was made with. An early release kept none."""

    def at(self, name: str, value: float) -> Recognition | None:
        return self.results.get(self.conditions[value], {}).get(name)


def _keys(name: str) -> list[str]:
    """Name the codes that a recogniser is given just now."""
    given = recognisers()[name].representations
    return [f"{one.key} {one.metric and one.metric.name}" for one in given]


def keep_comparison(collection: Collection, comparison: RateComparison) -> None:
    """Store a finished comparison, with each cell's trials end to end."""
    cells: dict[str, Any] = {}
    arrays: dict[str, Array] = {}
    for value, condition in comparison.conditions.items():
        for name, found in comparison.results[condition].items():
            cell, trials = f"{value} {name}", found.trials
            cells[cell] = [(len(one.training), len(one.test), one.filters) for one in trials]
            for part in _ARRAYS:
                if getattr(trials[0], part) is not None:
                    arrays[f"{cell} {part}"] = np.concatenate([getattr(t, part) for t in trials])
    facts = {
        "cohort": found.images.fingerprint,  # since trials know images by their places
        "names": comparison.names,
        "keys": {name: _keys(name) for name in comparison.names},
        "conditions": [(v, c.train, astuple(c.move)) for v, c in comparison.conditions.items()],
        "cells": cells,
        "options": comparison.options,
    }
    collection.user.put_comparison(comparison.axis, facts, arrays)


def kept_comparisons(collection: Collection, items: Sequence[Item]) -> dict[str, RateComparison]:
    """Return, by axis, the comparisons that were made of these very images and labels.

    A method is left out if it has gone, or if its plug-in or its network has changed.
    """
    if not (stored := collection.user.comparisons()):
        return {}
    try:
        images, kept = LabelledSet.by_label(items), {}
    except LookalikeError:  # no comparison can be made of these labels
        return {}
    for axis, facts, arrays in stored:
        known = [name for name in facts["names"] if name in recognisers()]
        names = [n for n in known if "keys" not in facts or facts["keys"][n] == _keys(n)]
        if names and facts["cohort"] == images.fingerprint:
            conditions = {v: Condition(n, Move(*move)) for v, n, move in facts["conditions"]}
            results = {
                condition: {
                    n: Recognition(images, _trials(f"{value} {n}", facts, arrays)) for n in names
                }
                for value, condition in conditions.items()
            }
            kept[axis] = RateComparison(axis, names, conditions, results, facts.get("options", {}))
    return kept


def _trials(cell: str, facts: dict[str, Any], arrays: dict[str, Array]) -> tuple[Trial, ...]:
    n_training, n_test, filters = zip(*facts["cells"][cell], strict=True)

    def cut(part: str) -> Sequence[Any]:
        if (whole := arrays.get(f"{cell} {part}")) is None:
            return [None] * len(filters)
        return np.split(whole, np.cumsum(n_training if part == "training" else n_test)[:-1])

    return tuple(map(Trial._make, zip(*map(cut, _ARRAYS), map(tuple, filters), strict=True)))
