"""What a recogniser's trials came to."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.validation.cohort import Cohort


class Trial(NamedTuple):
    """Images are places in the cohort. After `training`, there is an entry for each test image."""

    training: Array
    test: Array
    named: Array
    among_three: Array
    nearest: Array
    decisive: Array | None
    filters: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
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
    """Rates are the shares of test images that were named rightly."""

    cohort: Cohort = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)

    def __repr__(self) -> str:
        return f"Recognition(mean={self.mean:.4f}, best={self.best:.4f}, worst={self.worst:.4f})"

    @cached_property
    def rates(self) -> list[float]:
        return [float(np.mean(t.named == self.cohort.classes[t.test])) for t in self.trials]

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
        return self.cohort.labels

    @property
    def filters(self) -> list[str]:
        """Those that the first trial chose, if it was asked to."""
        return list(self.trials[0].filters)

    @cached_property
    def confusion(self) -> Array:
        """Counts over all trials, by true label and then by given label."""
        counts = np.zeros((len(self.labels),) * 2, np.int32)
        for trial in self.trials:
            np.add.at(counts, (self.cohort.classes[trial.test], trial.named), 1)
        return counts

    @property
    def summary(self) -> str:
        cohort, trial = self.cohort, self.trials[0]
        text = (
            f"{len(trial.training):,} images train and {len(trial.test):,} test, in "
            f"{len(self.trials)} trial{'s' * (len(self.trials) > 1)}."
        )
        if untested := np.count_nonzero(self.confusion.sum(axis=1) == 0):
            text += f" {untested:,} of the labels have too few images to be tested."
        if len(cohort.items) < cohort.n_labelled:
            text += (
                f" This used {len(cohort.items):,} of the {cohort.n_labelled:,} labelled images."
            )
        return text

    def cases(self, label: str, named: str) -> list[Case]:
        """The images behind a cell of the confusion matrix, the most often so named first."""
        if not {label, named} <= set(self.labels):
            raise LookalikeError(f"{label!r} and {named!r} are not both among the labels.")
        true, given = self.labels.index(label), self.labels.index(named)
        times: Counter[int] = Counter()
        first: dict[int, Case] = {}
        items = self.cohort.items
        for number, trial in enumerate(self.trials):
            there = (self.cohort.classes[trial.test] == true) & (trial.named == given)
            times.update(trial.test[there].tolist())
            for place, nearest in zip(
                trial.test[there].tolist(), trial.nearest[there], strict=True
            ):
                first.setdefault(place, Case(items[place], named, items[nearest], number))
        order = sorted(times, key=lambda place: (-times[place], place))
        return [replace(first[place], times=times[place]) for place in order]

    def training(self, trial: int = 0) -> list[Item]:
        return [self.cohort.items[place] for place in self.trials[trial].training]

    def extrinsic(self, item: Item, trial: int = 0) -> list[Case]:
        """Equation 5: the test images that get a training image's label only because of it."""
        one, items = self.trials[trial], self.cohort.items
        if one.decisive is None:
            raise LookalikeError("Only the nearest-neighbour methods owe an answer to one image.")
        place = next((p for p in one.training.tolist() if items[p].id == item.id), None)
        if place is None:
            raise LookalikeError(f"{item.id} is not among that trial's training images.")
        label, owed = self.labels[self.cohort.classes[place]], one.decisive & (one.nearest == place)
        return [Case(items[test], label, items[place], trial) for test in one.test[owed]]
