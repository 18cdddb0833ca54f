"""Gathering a collection's copies into sets, each round its best picture."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lookalike.collection.collection import Collection
from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.images.registration.alignment import Alignment, align
from lookalike.images.registration.icons import Icon, icons
from lookalike.items.item import Item
from lookalike.jobs import Progress, run_tasks
from lookalike.organising.copies.alterations import Alteration
from lookalike.organising.copies.candidates import likely_pairs
from lookalike.organising.copies.comparison import NO_THUMBNAIL, Comparison, compare
from lookalike.organising.copies.differences import Difference
from lookalike.organising.copies.quantisation import FINE_STEP

Task = TypeVar("Task")
Result = TypeVar("Result")

_BATCH = 32
# What makes a copy the worse one, the gravest first.
_LOSSES = (
    Alteration.CROPPED | Alteration.TILTED,
    Alteration.WATERMARKED,
    Alteration.GREY,
    Alteration.BORDERED,
    Alteration.ENLARGED,
)


class CopySet(NamedTuple):
    """Places in a list of items: the best of some copies, and what was done to each other one."""

    best: int
    others: dict[int, Alteration]


class CopiesAndShots(NamedTuple):
    """The sets that were found among some items, by their places."""

    copies: list[CopySet]
    similar: list[list[int]]
    """Sets of similar shots. A set of copies is in one by its best alone."""
    is_complete: bool
    """False if some file could not be read."""


_COMPARED: WeakKeyDictionary[Collection, dict[tuple[str, str], Comparison]] = WeakKeyDictionary()
"""By the pictures' keys, so that excluding one picture does not read the others' files again."""


def find_copies(
    collection: Collection, items: Sequence[Item], neighbours: Array, progress: Progress
) -> CopiesAndShots:
    """Find the sets of copies, and the sets of similar shots, among items of different content.

    `neighbours` is (n_items, k): each item's nearest, by their places in `items`.
    """
    known, unread = _COMPARED.setdefault(collection, {}), list[ImageError]()

    def make_icons(some: Sequence[Item]) -> list[list[Icon]]:
        found = dict(collection.thumbnails(some))
        return [icons(found.get(item, NO_THUMBNAIL)) for item in some]

    def compared(pair: Sequence[int], guess: Array | None = None) -> Comparison:
        progress.check()
        one, other = (items[n] for n in pair)
        if one.picture.digest == other.picture.digest:  # tiles or pages of one file
            return Comparison(False)
        if (keys := (one.picture.key, other.picture.key)) not in known:
            aligned = align(*(all_icons[n] for n in pair)) if guess is None else Alignment(guess, 1)
            try:
                known[keys] = compare(collection, one, other, aligned)
            except ImageError as error:  # without its file, it cannot be shown to be a copy
                unread.append(error)
                return Comparison(True)
        return known[keys]

    all_icons = list(_in_batches(make_icons, items, "Reading thumbnails", progress))
    pairs = likely_pairs(all_icons, neighbours)
    results = _in_batches(
        lambda some: [*map(compared, some)], pairs, "Looking for copies", progress
    )
    alike = {pair: found for pair, found in zip(pairs, results, strict=True) if found.is_similar}
    copies = list(_around_the_best(items, alike, compared))
    kept = {other: one.best for one in copies for other in one.others}
    shots = DisjointSet(kept.get(n, n) for pair in alike for n in pair)
    for a, b in alike:
        shots.merge(kept.get(a, a), kept.get(b, b))
    return CopiesAndShots(
        copies, [sorted(one) for one in shots.subsets() if len(one) > 1], not unread
    )


def _in_batches(
    work: Callable[[Sequence[Task]], list[Result]],
    tasks: Sequence[Task],
    stage: str,
    progress: Progress,
) -> Iterator[Result]:
    batches = (tasks[start : start + _BATCH] for start in range(0, len(tasks), _BATCH))
    for done, results in enumerate(run_tasks(work, batches, progress)):
        progress.report(stage, done * _BATCH, len(tasks))
        yield from results


def _around_the_best(
    items: Sequence[Item],
    alike: dict[tuple[int, int], Comparison],
    compared: Callable[[Sequence[int], Array], Comparison],
) -> Iterator[CopySet]:
    """Gather round each best picture only those that are copies of it, and not just of a copy."""
    links: dict[int, dict[int, Difference]] = defaultdict(dict)
    steps: dict[int, float] = {}
    for (a, b), comparison in alike.items():
        if (pairing := comparison.as_copies) is not None:
            links[a][b], links[b][a] = pairing, pairing.reversed()
            steps[a], steps[b] = comparison.steps
    ranks = {n: _rank(items[n], steps[n], links[n].values()) for n in links}
    taken: set[int] = set()
    for best in sorted(links, key=ranks.__getitem__):
        if best in taken:
            continue
        taken.add(best)
        others, queue, tried = {}, [(best, np.eye(3))], set[int]()
        for member, matrix in queue:
            for n in [n for n in links[member] if n not in taken and n not in tried]:
                tried.add(n)
                guess = matrix @ links[member][n].matrix
                if found := links[best].get(n) or compared((best, n), guess).as_copies:
                    others[n] = found.edits[1]
                    queue.append((n, found.matrix))
        taken.update(others)
        if others:
            yield CopySet(best, {n: others[n] for n in sorted(others, key=ranks.__getitem__)})


def _rank(item: Item, step: float, differences: Iterable[Difference]) -> tuple[object, ...]:
    """Make the key that sorts the best of some copies first, from how it differs from others."""
    edits = [one.edits[0] for one in differences]
    losses = [any(loss & edit for edit in edits) for loss in _LOSSES]
    coarseness = 1 + max(step - FINE_STEP, 0) / 30  # so quality 15 counts as half the size
    side = math.sqrt(item.picture.height * item.picture.width) / coarseness
    # A finer compression shows nothing of which was first, if it came with another edit.
    is_worse = any(
        (Alteration.CLIPPED | Alteration.BLURRED) & e or e == Alteration.RECOMPRESSED for e in edits
    )
    return *losses, -side, is_worse, step > 0, _modified(item), len(item.path.name), item.id


def _modified(item: Item) -> float:
    """Of two files that are as good, the older is likelier to be the original."""
    try:
        return item.path.stat().st_mtime
    except OSError:
        return math.inf
