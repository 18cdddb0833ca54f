"""Which images train a recogniser, and which test it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookalike.errors import LabelsNeededError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.item import Item, natural_key

MAX_TRAINING, MAX_IMAGES = 4000, 8000
SPACINGS = {"random": "At random", "even": "Evenly spaced"}


def evenly(count: int, among: int) -> Array:
    return np.arange(min(count, among)) * among // min(count, among)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Labelled items, label by label and in natural order within each."""

    items: list[Item]
    labels: list[str]
    classes: Array
    n_labelled: int

    @classmethod
    def of(cls, items: Sequence[Item], limit: int = MAX_IMAGES) -> "Cohort":
        """Past the limit, the largest labels are thinned evenly."""
        members = defaultdict(list)
        for item in items:
            if item.label:
                members[item.label].append(item)
        labels = sorted(members, key=natural_key)
        if len(labels) < 2:
            raise LabelsNeededError(
                "Recognition needs two or more labels: put images in sub-folders, or load a CSV."
            )
        if len(labels) > limit // 2:
            raise LookalikeError(
                f"There are {len(labels):,} labels, and the limit is {limit // 2:,}. Merge some."
            )
        sizes, each = np.array([len(members[label]) for label in labels]), limit // len(labels)
        while each < sizes.max() and np.minimum(sizes, each + 1).sum() <= limit:
            each += 1
        kept = [members[x][n] for x in labels for n in evenly(each, len(members[x]))]
        return cls(
            kept, labels, np.repeat(np.arange(len(labels)), sizes.clip(max=each)), sizes.sum()
        )

    @cached_property
    def groups(self) -> Array:
        """A number for each item. Copies with one label go together, and so join each other's."""
        numbers: dict[object, int] = {}
        copies = [(item.label, item.picture.key) for item in self.items]
        joined = {c: item.group for c, item in zip(copies, self.items, strict=True) if item.group}
        names = (i.group or joined.get(c, c) for c, i in zip(copies, self.items, strict=True))
        return np.array([numbers.setdefault(name, len(numbers)) for name in names])

    def split(self, train: int, spacing: str, rng: np.random.Generator) -> tuple[Array, Array]:
        """Rising places of the training and the test images. No group has some of each."""
        sizes = np.bincount(self.classes)
        if np.minimum(sizes, train).sum() > MAX_TRAINING:
            raise LookalikeError(
                f"{train} of each label is more than the limit of {MAX_TRAINING:,} training "
                f"images. Train on {MAX_TRAINING // len(sizes)} or fewer."
            )
        if spacing == "even":
            order = np.concatenate([evenly(train, n) for n in sizes])
            training = order + np.repeat(sizes.cumsum() - sizes, sizes.clip(max=train))
        else:
            turns = rng.permutation(self.groups.max() + 1)[self.groups]
            order = np.lexsort((rng.random(len(turns)), turns, self.classes))
            places = np.arange(len(order)) - (sizes.cumsum() - sizes)[self.classes]
            training = np.sort(order[places < train])
        test = np.flatnonzero(~np.isin(self.groups, self.groups[training]))
        if not len(test):
            grouped = int(self.groups.max()) + 1 < len(self.items)
            raise LookalikeError(
                f"Training on {train} of each label leaves no image to test: the largest label has "
                f"{sizes.max()}{', and groups and copies stay together' * grouped}. Train on fewer."
            )
        return training, test
