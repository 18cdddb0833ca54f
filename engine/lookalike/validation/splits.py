"""Splits of labelled images: to train and test a recogniser, or to choose and test a search."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array
from lookalike.images.regions import QUARTERS
from lookalike.items.item import Item
from lookalike.validation.labelled import LabelledSet, evenly, grouped, largest_share
from lookalike.validation.metrics import relevant_ranks

MAX_TRAINING, MAX_FOLDS = 4000, 10
SPACINGS = {"random": "At random", "even": "Evenly spaced"}
_HELD_OUT_SHARE = 0.1
# With this many queries a mean precision is good to about two points; more only cost time.
_MAX_QUERIES, _ENOUGH_QUERIES = 120, 90
_LEAST_PER_LABEL = 10


def train_test_split(
    images: LabelledSet, train: int, spacing: str, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return rising places of `train` images of each label, and of those outside their groups."""
    classes, groups, sizes = images.classes, images.groups, np.bincount(images.classes)
    if np.minimum(sizes, train).sum() > MAX_TRAINING:
        raise LookalikeError(
            f"{train} of each label is more than the limit of {MAX_TRAINING:,} training "
            f"images. Train on {MAX_TRAINING // len(sizes)} or fewer."
        )
    starts = sizes.cumsum() - sizes
    if spacing == "even":
        training = np.concatenate([starts[c] + evenly(train, n) for c, n in enumerate(sizes)])
    else:
        turns = rng.permutation(groups.max() + 1)[groups]
        order = np.lexsort((rng.random(len(turns)), turns, classes))
        training = np.sort(order[np.arange(len(order)) - starts[classes] < train])
    test = np.flatnonzero(~np.isin(groups, groups[training]))
    if not len(test):
        why = ", and groups and copies stay together" if images.has_groups else ""
        raise LookalikeError(
            f"Training on {train} of each label leaves no image to test: the largest label has "
            f"{sizes.max()}{why}. Train on fewer."
        )
    return training, test


@dataclass(frozen=True, eq=False)
class RetrievalFold:
    """Queries, and the images that they search. No query finds itself, its copies or its group."""

    images: LabelledSet
    retrieval: Array
    queries: Array

    @classmethod
    def of(cls, retrieval: Sequence[Item], queries: Sequence[Item]) -> "RetrievalFold":
        places = np.arange(len(retrieval) + len(queries))
        return cls(LabelledSet([*retrieval, *queries]), *np.split(places, [len(retrieval)]))

    def answerable(self, places: Array) -> Array:
        """Keep those places whose images would have something to find, as queries."""
        pairs = list(zip(self.images.classes.tolist(), self.images.groups.tolist(), strict=True))
        n_alike = Counter(pairs[place][0] for place in self.retrieval)
        n_mates = Counter(pairs[place] for place in self.retrieval)
        can_find = [label >= 0 and n_alike[label] > n_mates[label, group] for label, group in pairs]
        return np.asarray(places[np.array(can_find)[places]])

    def ranks(self, query: int, scores: Array) -> Array:
        """Return (n_points, n_relevant) ranks, from a query's (n_points, n_retrieval) scores."""
        classes, groups = self.images.classes, self.images.groups
        others = groups[self.retrieval] != groups[query]
        return relevant_ranks(scores[:, others], classes[self.retrieval[others]] == classes[query])


@dataclass(frozen=True)
class RetrievalSplit:
    """The folds make a choice. The test's queries are in none, and search the first's images."""

    folds: list[RetrievalFold]
    test: RetrievalFold

    @property
    def images(self) -> LabelledSet:
        return self.test.images

    @property
    def by_parts(self) -> bool:
        """Whether labels were lacking, so that each image's four quarters are a class."""
        return bool(self.images.boxes)


@dataclass(frozen=True, kw_only=True)
class Split:
    """A split of a collection, given by shell patterns on item ids.

    Args:
        validation: The items that choose among settings.
        queries: The items that test the choice, and take no part in it.
        retrieval: The items that both search. The default is all the other labelled ones.
    """

    validation: Sequence[str]
    queries: Sequence[str]
    retrieval: Sequence[str] = ()


def split_by_patterns(
    items: Sequence[Item], split: Split, max_items: float = math.inf
) -> RetrievalSplit:
    """Split as the user says, unless that would be unfair or leave a query nothing to find."""
    images = LabelledSet([item for item in items if item.label])
    if not images.items:
        raise LookalikeError("A split needs labels: put the images in sub-folders.")
    ids = [item.id for item in images.items]

    def matching(role: str, patterns: Sequence[str]) -> Array:
        patterns = [patterns] if isinstance(patterns, str) else patterns
        found = np.flatnonzero([any(fnmatchcase(one, p) for p in patterns) for one in ids])
        if not len(found):
            raise LookalikeError(
                f"No labelled item's id matches the {role} patterns {list(patterns)}. "
                f"Ids look like {ids[0]!r}."
            )
        return found

    validation, queries = matching("validation", split.validation), matching("query", split.queries)
    if len(both := np.intersect1d(validation, queries)):
        raise LookalikeError(
            f"{ids[both[0]]} matches both the validation and the query patterns. "
            "Queries must take no part in the choice."
        )
    held_out = np.union1d(validation, queries)
    retrieval = np.setdiff1d(matching("retrieval", split.retrieval or "*"), held_out)
    sides = [{i.group for i in images.at(s)} - {None} for s in (validation, queries, retrieval)]
    if shared := sides[0] & sides[1] | (sides[0] | sides[1]) & sides[2]:
        raise LookalikeError(
            f"The patterns separate the group {min(map(str, shared))!r}. Change them."
        )
    fold = RetrievalFold(images, retrieval, validation)
    if lacking := images.at(np.setdiff1d(held_out, fold.answerable(held_out))):
        raise LookalikeError(
            f"The split leaves nothing to retrieve for the label {lacking[0].label!r}."
        )
    if (size := len(retrieval) + len(held_out)) > max_items:
        raise LookalikeError(
            f"The split has {size:,} items, and the limit is {max_items:,}. Narrow the patterns, "
            "or raise the limit."
        )
    return RetrievalSplit([fold], replace(fold, queries=queries))


def split_at_random(
    items: Sequence[Item], *, n_folds: int | None, max_items: int, seed: int
) -> RetrievalSplit:
    """Split at random within each label. Without labels, each image's quarters are its class.

    With `n_folds=None`, a small collection gets as many folds as it takes to choose soundly.
    """
    rng = np.random.default_rng(seed)
    copies = grouped(items, lambda item: (item.label, item.picture.key)).values()
    classes = list(grouped((same[0] for same in copies), lambda item: item.label).values())
    if sum(len(members) > 1 for members in classes) < 2:
        images = _quartered(items, max_items, rng)
    else:
        sample = _subsample(np.array(list(map(len, classes))), max_items, rng)
        images = LabelledSet([classes[c][n] for c, places in sample.items() for n in places])
    deal = _deal_groups if images.has_groups or any(i.group for i in images.items) else _deal_images
    queries, hands = deal(images, n_folds or MAX_FOLDS, rng)
    folds = [RetrievalFold(images, left, np.array(hand)) for left, hand in hands]
    folds = folds[: n_folds or math.ceil(_ENOUGH_QUERIES / len(folds[0].queries))]
    return RetrievalSplit(folds, replace(folds[0], queries=np.array(queries)))


def _quartered(items: Sequence[Item], limit: int, rng: np.random.Generator) -> LabelledSet:
    """Make a class of each different image's four quarters."""
    side = 2 * PATCH_SIDE

    def has_room(item: Item) -> bool:
        height, width = item.picture.height, item.picture.width
        shrink = min(1, (item.layout.max_pixels / (height * width)) ** 0.5)
        return min(height, width) * shrink >= side

    # Copies of one image would be each other's best matches, and be counted as errors.
    distinct = list({item.picture.key: item for item in items if has_room(item)}.values())
    if len(distinct) < 2:
        raise LookalikeError(
            f"Tuning needs at least two different images of {side}x{side} pixels or more."
        )
    chosen = [distinct[c] for c in _subsample(np.full(len(distinct), len(QUARTERS)), limit, rng)]
    quarters = [replace(item, label=item.id, group=None) for item in chosen for _ in QUARTERS]
    return LabelledSet(quarters, boxes=[*QUARTERS] * len(chosen))


def _subsample(sizes: Array, limit: int, rng: np.random.Generator) -> dict[int, Array]:
    """Choose at most `limit` places, by class: fewer of each first, and then fewer classes."""
    if sizes.sum() <= limit:
        return dict(enumerate(map(np.arange, sizes)))
    each, order = largest_share(sizes, limit, _LEAST_PER_LABEL), rng.permutation(len(sizes))
    order = order[np.argsort(sizes[order] == 1, kind="stable")]  # a class of one cannot be queried
    chosen = np.sort(order[np.minimum(sizes[order], each).cumsum() <= limit])
    return {c: np.sort(rng.permutation(sizes[c])[:each]) for c in chosen}


def _shuffled(hand: list[int], rng: np.random.Generator) -> list[int]:
    """Shuffle queries, so that a curve from the first few is already a fair estimate."""
    return [hand[index] for index in rng.permutation(len(hand))[:_MAX_QUERIES]]


def _deal_images(
    images: LabelledSet, n_folds: int, rng: np.random.Generator
) -> tuple[list[int], list[tuple[Array, list[int]]]]:
    """Return the test's queries, and each fold's retrieval images and queries."""

    def deal(classes: list[list[int]], share: float, n_hands: int) -> list[list[int]]:
        """Make disjoint sets, each with that share of every class but at least one."""
        hands: list[list[int]] = [[] for _ in range(n_hands)]
        for members in classes:
            order, count = rng.permutation(members).tolist(), max(1, round(len(members) * share))
            for turn, hand in enumerate(hands):
                hand += order[turn * count : (turn + 1) * count]
        return [_shuffled(hand, rng) for hand in hands if hand]

    places = range(len(images.items))
    classes = grouped(places, images.classes.item).values()
    # A class of two can spare only one, so such classes take turns to be queried or to validate.
    pairs = [members for members in classes if len(members) == 2]
    [queries] = deal([some for some in classes if len(some) > 2] + pairs[::2], _HELD_OUT_SHARE, 1)
    rest = np.setdiff1d(places, queries).tolist()
    able = [some for some in grouped(rest, images.classes.item).values() if len(some) > 1]
    hands = deal(able, _HELD_OUT_SHARE / (1 - _HELD_OUT_SHARE), n_folds)
    return queries, [(np.setdiff1d(rest, hand), hand) for hand in hands]


def _deal_groups(
    images: LabelledSet, n_folds: int, rng: np.random.Generator
) -> tuple[list[int], list[tuple[Array, list[int]]]]:
    """Deal as `_deal_images` does, but whole groups, and never the last one of any label."""
    classes, places = images.classes.tolist(), np.arange(len(images.items))
    groups = list(grouped(places.tolist(), images.groups.item).values())
    waiting, sizes = [groups[index] for index in rng.permutation(len(groups))], Counter(classes)
    n_groups = Counter(c for group in groups for c in dict.fromkeys(classes[n] for n in group))
    # A label with two groups can spare only one, so such labels take turns to be queried.
    unasked = [label for label, count in n_groups.items() if count == 2][1::2]

    def deal(pool: Array, spared: list[int]) -> tuple[Array, list[int]]:
        """Take groups that are still waiting, until each label has given its share."""
        left, given = Counter(classes[place] for place in pool), Counter[int]()
        hand: list[int] = []
        for group in list(waiting):
            counts = Counter(classes[place] for place in group)
            wanted = any(given[label] < _HELD_OUT_SHARE * sizes[label] for label in counts)
            if wanted and all(left[x] > count and x not in spared for x, count in counts.items()):
                waiting.remove(group)
                hand, left, given = hand + group, left - counts, given + counts
        return np.setdiff1d(pool, hand), _shuffled(hand, rng)

    rest, queries = deal(places, unasked)
    folds = [fold for fold in (deal(rest, []) for _ in range(n_folds)) if fold[1]]
    if not (queries and folds):
        raise LookalikeError(
            "There are too few groups to hold any out: give some label three, or two labels two."
        )
    return queries, folds
