"""Which images a study retrieves, which validate its choice, and which test it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.regions import QUARTERS, Box
from lookalike.items.item import Item

MAX_FOLDS = 10
_HELD_OUT_SHARE = 0.1
# With this many queries a mean precision is good to about two points; more only cost time.
_MAX_QUERIES, _ENOUGH_QUERIES = 120, 90
_LEAST_PER_LABEL = 10


@dataclass(frozen=True)
class Specimen:
    """An item or a part of one. Specimens with one label are relevant to each other."""

    item: Item
    label: str
    box: Box | None = None

    @property
    def family(self) -> object:
        """What it shares with those that it must not find: its group, or else only itself."""
        return self.item.group if self.item.group and self.box is None else self


@dataclass(frozen=True)
class Fold:
    retrieval: list[Specimen]
    validation: list[Specimen]


@dataclass(frozen=True)
class Design:
    """`queries` take no part in any fold. They are run against the first fold's retrieval set."""

    folds: list[Fold]
    queries: list[Specimen]
    by_parts: bool = False

    @property
    def items(self) -> list[Item]:
        first = self.folds[0]
        return list(
            dict.fromkeys(s.item for s in first.retrieval + first.validation + self.queries)
        )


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


def design_from_patterns(items: Sequence[Item], split: Split, max_items: int) -> Design:
    specimens = [Specimen(item, item.label) for item in items if item.label]
    if not specimens:
        raise LookalikeError("A split needs labels: put the images in sub-folders.")

    def matching(role: str, patterns: Sequence[str]) -> list[Specimen]:
        patterns = [patterns] if isinstance(patterns, str) else patterns
        found = [s for s in specimens if any(fnmatchcase(s.item.id, p) for p in patterns)]
        if not found:
            raise LookalikeError(
                f"No labelled item's id matches the {role} patterns {list(patterns)}. "
                f"Ids look like {specimens[0].item.id!r}."
            )
        return found

    validation, queries = matching("validation", split.validation), matching("query", split.queries)
    if both := set(validation) & set(queries):
        raise LookalikeError(
            f"{min(s.item.id for s in both)} matches both the validation and the query patterns. "
            "Queries must take no part in the choice."
        )
    held_out = {*validation, *queries}
    retrieval = [s for s in matching("retrieval", split.retrieval or "*") if s not in held_out]
    sides = [{s.item.group for s in side} - {None} for side in (validation, queries, retrieval)]
    if shared := sides[0] & sides[1] | (sides[0] | sides[1]) & sides[2]:
        raise LookalikeError(
            f"The patterns separate the group {min(map(str, shared))!r}. Change them."
        )
    if lacking := {s.label for s in held_out} - {s.label for s in retrieval}:
        raise LookalikeError(
            f"The split leaves nothing to retrieve for the label {min(lacking)!r}."
        )
    if len(retrieval) + len(held_out) > max_items:
        raise LookalikeError(
            f"The split has {len(retrieval) + len(held_out):,} items, and the limit is "
            f"{max_items:,}. Narrow the patterns, or raise the limit."
        )
    return Design([Fold(retrieval, validation)], queries)


def random_design(
    items: Sequence[Item], *, n_folds: int | None, max_items: int, seed: int
) -> Design:
    """Split at random within each label. Without labels, each image's quarters are its class.

    With `n_folds=None`, a small collection gets as many folds as it takes to choose soundly.
    """
    rng = np.random.default_rng(seed)
    labelled = defaultdict(list)
    for item in items:
        if item.label:
            labelled[item.label].append(Specimen(item, item.label))
    by_parts = sum(len(members) > 1 for members in labelled.values()) < 2
    classes = _subsample(_quartered(items) if by_parts else list(labelled.values()), max_items, rng)
    if not by_parts and any(item.group for item in items):
        return _grouped_design([s for members in classes for s in members], n_folds, rng)
    # A class of two can spare only one, so such classes take turns to be queried or to validate.
    pairs = [members for members in classes if len(members) == 2]
    asked = [members for members in classes if len(members) > 2] + pairs[::2]
    queries = _deal(asked, _HELD_OUT_SHARE, 1, rng)[0]
    held_out = set(queries)
    rest = [[s for s in members if s not in held_out] for members in classes]
    share = _HELD_OUT_SHARE / (1 - _HELD_OUT_SHARE)
    hands = _deal(
        [members for members in rest if len(members) > 1], share, n_folds or MAX_FOLDS, rng
    )
    hands = hands[: n_folds or math.ceil(_ENOUGH_QUERIES / len(hands[0]))]
    folds = [
        Fold([s for members in rest for s in members if s not in taken], hand)
        for hand, taken in zip(hands, map(set, hands), strict=True)
    ]
    return Design(folds, queries, by_parts)


def _grouped_design(
    specimens: list[Specimen], n_folds: int | None, rng: np.random.Generator
) -> Design:
    """Hold out whole groups, but never the last one of any label."""
    groups: dict[object, list[Specimen]] = defaultdict(list)
    for specimen in specimens:
        groups[specimen.item.group or specimen].append(specimen)
    listed = list(groups.values())
    waiting = [listed[index] for index in rng.permutation(len(listed))]
    sizes = Counter(specimen.label for specimen in specimens)

    n_groups = Counter(label for group in listed for label in {s.label for s in group})
    # A label with two groups can spare only one, so such labels take turns to be queried.
    unasked = [label for label, count in n_groups.items() if count == 2][1::2]

    def deal(pool: list[Specimen], spared: list[str]) -> Fold:
        """Groups that are still waiting, until each label has given its share."""
        left, given = Counter(specimen.label for specimen in pool), Counter[str]()
        hand: list[Specimen] = []
        for group in list(waiting):
            counts = Counter(specimen.label for specimen in group)
            wanted = any(given[label] < _HELD_OUT_SHARE * sizes[label] for label in counts)
            if wanted and all(left[x] > count and x not in spared for x, count in counts.items()):
                waiting.remove(group)
                hand, left, given = hand + group, left - counts, given + counts
        taken = set(hand)
        shuffled = [hand[index] for index in rng.permutation(len(hand))[:_MAX_QUERIES]]
        return Fold([specimen for specimen in pool if specimen not in taken], shuffled)

    first = deal(specimens, unasked)
    hands = (deal(first.retrieval, []) for _ in range(n_folds or MAX_FOLDS))
    folds = [fold for fold in hands if fold.validation]
    if not (first.validation and folds):
        raise LookalikeError(
            "There are too few groups to hold any out: give some label three, or two labels two."
        )
    enough = n_folds or math.ceil(_ENOUGH_QUERIES / len(folds[0].validation))
    return Design(folds[:enough], first.validation)


def _quartered(items: Sequence[Item]) -> list[list[Specimen]]:
    def has_room(item: Item) -> bool:
        height, width = item.picture.height, item.picture.width
        shrink = min(1, (item.layout.max_pixels / (height * width)) ** 0.5)
        return min(height, width) * shrink >= 2 * PATCH_SIDE

    # Copies of one image would be each other's best matches, and be counted as errors.
    distinct = {item.picture.key: item for item in items if has_room(item)}.values()
    if len(distinct) < 2:
        side = 2 * PATCH_SIDE
        raise LookalikeError(
            f"Tuning needs at least two different images of {side}x{side} pixels or more."
        )
    return [[Specimen(item, item.id, box) for box in QUARTERS] for item in distinct]


def _subsample(
    classes: list[list[Specimen]], limit: int, rng: np.random.Generator
) -> list[list[Specimen]]:
    """Keep at most `limit` specimens: fewer of each class first, and then fewer classes."""
    sizes = np.array([len(members) for members in classes])
    if sizes.sum() <= limit:
        return classes
    each = _LEAST_PER_LABEL
    while np.minimum(sizes, each + 1).sum() <= limit:
        each += 1
    order = rng.permutation(len(classes))
    order = order[np.argsort(sizes[order] == 1, kind="stable")]  # a class of one cannot be queried
    chosen = np.sort(order[np.minimum(sizes[order], each).cumsum() <= limit])
    return [[classes[c][i] for i in np.sort(rng.permutation(sizes[c])[:each])] for c in chosen]


def _deal(
    classes: list[list[Specimen]], share: float, n_hands: int, rng: np.random.Generator
) -> list[list[Specimen]]:
    """Up to `n_hands` disjoint sets, each with that share of every class but at least one."""
    hands: list[list[Specimen]] = [[] for _ in range(n_hands)]
    for members in classes:
        order, count = rng.permutation(len(members)), max(1, round(len(members) * share))
        for turn, hand in enumerate(hands):
            hand += [members[index] for index in order[turn * count : (turn + 1) * count]]
    # Shuffled, so that a curve from the first few queries is already a fair estimate.
    return [[hand[i] for i in rng.permutation(len(hand))[:_MAX_QUERIES]] for hand in hands if hand]
