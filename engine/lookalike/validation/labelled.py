"""The labelled images of a study, which its splits refer to by their places."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lookalike.errors import LabelsNeededError, LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.regions import Box
from lookalike.items.item import Item, natural_key

MAX_IMAGES = 8000

Member = TypeVar("Member")
Key = TypeVar("Key", bound=Hashable)


def evenly(count: int, among: int) -> Array:
    """Choose up to `count` evenly spaced places, from the first."""
    return np.arange(min(count, among)) * among // max(min(count, among), 1)


def grouped(
    members: Iterable[Member], key: Callable[[Member], Key | None]
) -> dict[Key, list[Member]]:
    """Gather those with equal keys, in order of appearance. Those with no key are left out."""
    found = defaultdict(list)
    for member in members:
        if (name := key(member)) is not None:
            found[name].append(member)
    return dict(found)


def largest_share(sizes: Array, limit: int, least: int) -> int:
    """Find how many each class may keep, if they are to be at most `limit` in all."""
    while least < sizes.max() and np.minimum(sizes, least + 1).sum() <= limit:
        least += 1
    return least


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """Items with their classes and groups. One that has no label can only be a wrong result."""

    items: Sequence[Item]
    n_available: int = 0
    """How many there were, if these are a sample."""
    boxes: Sequence[Box] = ()
    """For each item, the part that counts, unless all of them count whole."""

    @classmethod
    def by_label(cls, items: Sequence[Item], limit: int = MAX_IMAGES) -> "LabelledSet":
        """Take the labelled ones, label by label. Past the limit, the largest are thinned."""
        members = grouped(items, lambda item: item.label)
        if len(members) < 2:
            raise LabelsNeededError(
                "Recognition needs two or more labels: put images in sub-folders, or load a CSV."
            )
        if len(members) > limit // 2:
            raise LookalikeError(
                f"There are {len(members):,} labels, and the limit is {limit // 2:,}. Merge some."
            )
        classes = [members[label] for label in sorted(members, key=natural_key)]
        sizes = np.array(list(map(len, classes)))
        each = largest_share(sizes, limit, limit // len(classes))
        return cls([some[n] for some in classes for n in evenly(each, len(some))], sizes.sum())

    def at(self, places: Iterable[int]) -> list[Item]:
        return [self.items[place] for place in places]

    def box(self, place: int) -> Box | None:
        return self.boxes[place] if self.boxes else None

    @cached_property
    def labels(self) -> list[str]:
        return sorted(grouped(self.items, lambda item: item.label), key=natural_key)

    @cached_property
    def classes(self) -> Array:
        """(n_items,): each one's place in `labels`, or -1."""
        numbers: dict[str | None, int] = {label: n for n, label in enumerate(self.labels)}
        return np.array([numbers.get(item.label, -1) for item in self.items])

    @cached_property
    def groups(self) -> Array:
        """(n_items,): equal for those that a fair test keeps together.

        Those are a group, the copies with one label, and a file's tiles if their label has others.
        """
        n_files = Counter(label for label, _ in {(i.label, i.picture.digest) for i in self.items})
        first: dict[object, int] = {}
        links = []
        for place, item in enumerate(self.items):
            whole = item.picture.digest if n_files[item.label] > 1 else item.picture.key
            for key in (item.group or place, (item.label, whole, self.box(place))):
                links.append((place, first.setdefault(key, place)))
        graph = coo_array((np.ones(len(links)), np.transpose(links)), (len(self.items),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1])

    @property
    def has_groups(self) -> bool:
        return bool(self.groups.max() + 1 < len(self.items))

    @cached_property
    def fingerprint(self) -> str:
        """A digest that holds only for the same pictures, labels and groups, in the same order."""
        facts = [(item.picture.key, item.label, item.group) for item in self.items]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()
