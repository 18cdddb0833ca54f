"""Finding the pictures that are copies of each other, and those that are only similar shots.

Likely pairs are aligned as icons, compared as thumbnails, and confirmed on their files. Search
only puts first what has a query's layout, which takes no time; this says which of those are copies.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn
from scipy.spatial import KDTree

from lookalike.collection.collection import Collection
from lookalike.errors import ImageError
from lookalike.images.alignment import SIDE, Alignment, Icon, align, icons
from lookalike.images.differences import (
    Alteration,
    Difference,
    Version,
    difference,
    past_quantisation,
)
from lookalike.images.pixels import Array, Pixels, area_factor, rescale
from lookalike.io.encode import decode_thumbnail, encode_thumbnail
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, run_tasks
from lookalike.search.ranking import Ranking

Task = TypeVar("Task")
Result = TypeVar("Result")

_WORTH_COMPARING, _SIMILAR = 0.75, 0.95  # the agreement of two icons' detail
_N_NEIGHBOURS, _N_SAME_LAYOUT, _LAYOUT_DISTANCE = 3, 2, 0.25
_MOST_PIXELS = 1_000_000  # at which the figures on a page can be told apart
_BATCH, _MOST_CONFIRMED = 32, 12
# Steps of quantisation, in grey levels. JPEG's is 5 at quality 82, 13 at 50, and 22 at 30.
_THUMBNAIL_STEP, _LOSSY_STEP, _FINE_STEP = 5, 13, 8
_LOSSY_SUFFIXES = {".webp", ".heic", ".heif", ".avif", ".gif", ".jxl", ".jp2"}
# What makes a copy the worse one, the gravest first.
_LOSSES = (
    Alteration.CROPPED | Alteration.TILTED,
    Alteration.WATERMARKED,
    Alteration.GREY,
    Alteration.BORDERED,
    Alteration.ENLARGED,
)
_BLANK = np.zeros((SIDE, SIDE), np.uint8)


class CopySet(NamedTuple):
    """Places in a list of items: the best of some copies, and what was done to each other one."""

    best: int
    others: dict[int, Alteration]


class Likenesses(NamedTuple):
    copies: list[CopySet]
    similar: list[list[int]]
    """Sets of similar shots. A set of copies is in one by its best alone."""
    is_complete: bool
    """False if some file could not be read."""


class _Comparison(NamedTuple):
    is_similar: bool
    as_copies: Difference | None = None
    """How the two differ, if they are copies."""
    steps: Sequence[float] = ()
    """Each one's `_Picture.step`, if they are."""


class _Picture(NamedTuple):
    source: Source
    thumbnail: Pixels
    size: tuple[int, int]
    step: float
    """The step to which its file's lowest frequencies are rounded, or 0 if it is lossless."""


_COMPARED: WeakKeyDictionary[Collection, dict[tuple[str, str], _Comparison]] = WeakKeyDictionary()
"""By the pictures' keys, so that excluding one picture does not read the others' files again."""


def find_copies(
    collection: Collection, items: Sequence[Item], neighbours: Array, progress: Progress
) -> Likenesses:
    """Find the sets of copies, and the sets of similar shots, among items of different content.

    `neighbours` is (n_items, k): each item's nearest, by their places in `items`.
    """
    known, unread = _COMPARED.setdefault(collection, {}), list[ImageError]()

    def make_icons(some: Sequence[Item]) -> list[list[Icon]]:
        found = dict(collection.thumbnails(some))
        return [icons(found.get(item, _BLANK)) for item in some]

    def compare(pair: Sequence[int], guess: Array | None = None) -> _Comparison:
        progress.check()
        one, other = (items[n] for n in pair)
        if one.picture.digest == other.picture.digest:  # tiles or pages of one file
            return _Comparison(False)
        if (keys := (one.picture.key, other.picture.key)) not in known:
            aligned = _aligned(*(small[n] for n in pair)) if guess is None else Alignment(guess, 1)
            try:
                known[keys] = _compared(collection, one, other, aligned)
            except ImageError as error:  # without its file, it cannot be shown to be a copy
                unread.append(error)
                return _Comparison(True)
        return known[keys]

    small = list(_in_batches(make_icons, items, "Reading thumbnails", progress))
    pairs = _likely_pairs(small, neighbours)
    results = _in_batches(lambda some: [*map(compare, some)], pairs, "Looking for copies", progress)
    alike = {pair: found for pair, found in zip(pairs, results, strict=True) if found.is_similar}
    copies = list(_around_the_best(items, alike, compare))
    kept = {other: one.best for one in copies for other in one.others}
    shots = DisjointSet(kept.get(n, n) for pair in alike for n in pair)
    for a, b in alike:
        shots.merge(kept.get(a, a), kept.get(b, b))
    return Likenesses(copies, [sorted(one) for one in shots.subsets() if len(one) > 1], not unread)


def with_copies_confirmed(
    collection: Collection, query: Source, ranking: Ranking, progress: Progress
) -> Ranking:
    """Compare a query with the first hits that have its layout, and put its true copies first."""
    places, ranks, scores = ranking.best(min(ranking.near_copy_rank, _MOST_CONFIRMED))
    places, scores = (each[ranks <= ranking.near_copy_rank] for each in (places, scores))

    def is_copy(place: int) -> bool:
        progress.check()
        item = ranking.items[place]
        if isinstance(query, Item) and query.picture.key == item.picture.key:
            return True
        try:
            aligned = _aligned(
                *(icons(_picture(collection, one).thumbnail) for one in (query, item))
            )
            return _compared(collection, query, item, aligned).as_copies is not None
        except ImageError:
            return False

    are_copies, values = np.array([*map(is_copy, places.tolist())], bool), ranking.values.copy()
    values[places[np.argsort(~are_copies, kind="stable")]] = scores
    count = int(are_copies.sum())
    ranked = replace(ranking, values=values)
    return replace(ranked, copy_rank=int(ranked.best(count).ranks.max(initial=0)))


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


def _likely_pairs(small: Sequence[Sequence[Icon]], neighbours: Array) -> list[tuple[int, int]]:
    """Pair each picture with its nearest neighbours, and with those of its broad layout.

    A layout is the sizes of the lowest cosines in an icon's middle, which mirroring leaves as they
    are, and a quarter turn transposes.
    """
    owners = np.arange(len(small)).repeat([len(each) for each in small])
    middles = np.array([icon.grey[4:-4, 4:-4] for icon in chain(*small)])
    cells = middles.reshape(len(owners), 8, -1, 8, len(middles[0]) // 8).mean((2, 4), np.float32)
    cosines = np.abs(dctn(cells, axes=(1, 2), norm="ortho")[:, :5, :5])
    cosines *= np.hypot(*np.indices((5, 5))) ** 0.5
    cosines /= np.linalg.norm(cosines, axis=(1, 2), keepdims=True) + 1e-6
    points, turned = (each.reshape(len(owners), -1) for each in (cosines, cosines.swapaxes(1, 2)))
    # Among equal points the tree would compare all with all.
    tree = KDTree(points + np.random.default_rng(0).normal(0, 1e-4, points.shape))
    search = partial(tree.query, eps=2, distance_upper_bound=_LAYOUT_DISTANCE)
    near = np.hstack([search(points, _N_SAME_LAYOUT + 1)[1], search(turned, [1])[1]])
    lists = (
        (np.arange(len(small)), neighbours[:, :_N_NEIGHBOURS]),
        (owners, np.append(owners, -1)[near]),
    )
    pairs = np.vstack([np.column_stack([a.repeat(b.shape[1]), b.ravel()]) for a, b in lists])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return [(a, b) for a, b in pairs.tolist() if 0 <= a < b]


def _aligned(one: Sequence[Icon], other: Sequence[Icon]) -> Alignment | None:
    """Align two whole pictures or, if those agree badly, what lies inside their borders."""
    best = None
    for pair in product(one, other):
        found = align(*pair)
        if found and (best is None or found.agreement > best.agreement):
            best = found
            if best.agreement > _SIMILAR:
                break
    return best


def _picture(collection: Collection, source: Source) -> _Picture:
    if isinstance(source, Item):
        thumbnail = dict(collection.thumbnails([source])).get(source, _BLANK)
        size = source.picture.height, source.picture.width
        return _Picture(source, thumbnail, size, _stated_step(source.path))
    decoded = collection.decode(source, _MOST_PIXELS)
    thumbnail = decode_thumbnail(encode_thumbnail(decoded.pixels))
    step = 0 if isinstance(source, np.ndarray) else _stated_step(Path(source))
    return _Picture(source, thumbnail, (decoded.height, decoded.width), step)


def _stated_step(path: Path) -> float:
    """Read the mean step of a JPEG's lowest frequencies, or guess another format's."""
    try:
        with JpegImageFile(path) as image:
            return float(np.reshape(image.quantization.get(0, [0] * 64), (8, 8))[:3, :3].mean())
    except (OSError, SyntaxError):  # the second is how Pillow says that it is no JPEG
        return _LOSSY_STEP if path.suffix.lower() in _LOSSY_SUFFIXES else 0


def _compared(
    collection: Collection, one: Source, other: Source, aligned: Alignment | None
) -> _Comparison:
    """Compare two pictures' thumbnails and, if those could be copies, their files."""
    if aligned is None or aligned.agreement < _WORTH_COMPARING:
        return _Comparison(False)
    pair = _picture(collection, one), _picture(collection, other)
    steps, reductions = [p.step for p in pair], [len(p.thumbnail) / p.size[0] for p in pair]
    is_final = min(reductions) > 0.55 and any(steps)  # small JPEGs hold little more than these
    least = _FINE_STEP if is_final else _LOSSY_STEP
    ours, theirs = (
        Version(p.thumbnail, p.size, math.hypot(max(p.step, least) * reduction, _THUMBNAIL_STEP))
        for p, reduction in zip(pair, reductions, strict=True)
    )
    found = difference(ours, theirs, aligned.matrix)
    if found and not is_final:
        (ours, steps[0]), (theirs, steps[1]) = (_read(collection, p.source, p.step) for p in pair)
        found = difference(ours, theirs, found.matrix)
    if found is None:
        return _Comparison(aligned.agreement > _SIMILAR)
    edits = list(found.edits)
    if max(steps) > 1.2 * min(steps):
        edits[int(steps[1] > steps[0])] |= Alteration.RECOMPRESSED
    return _Comparison(True, found._replace(edits=(edits[0], edits[1])), steps)


def _read(collection: Collection, source: Source, step: float) -> tuple[Version, float]:
    """Read a file to compare, and give the coarsest `step` that its pixels have been through."""
    decoded = collection.decode(source, _MOST_PIXELS)
    if len(decoded.pixels) == decoded.height:
        step = max(step, past_quantisation(decoded.pixels))
    pixels = rescale(decoded.pixels, area_factor(decoded.pixels.shape, _MOST_PIXELS))
    allowed = max(step, _FINE_STEP) * len(pixels) / decoded.height if step else 0
    return Version(pixels, (decoded.height, decoded.width), allowed), step


def _around_the_best(
    items: Sequence[Item],
    alike: dict[tuple[int, int], _Comparison],
    compare: Callable[[Sequence[int], Array], _Comparison],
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
                if found := links[best].get(n) or compare((best, n), guess).as_copies:
                    others[n] = found.edits[1]
                    queue.append((n, found.matrix))
        taken.update(others)
        if others:
            yield CopySet(best, {n: others[n] for n in sorted(others, key=ranks.__getitem__)})


def _rank(item: Item, step: float, differences: Iterable[Difference]) -> tuple[object, ...]:
    """Make the key that sorts the best of some copies first, from how it differs from others."""
    edits = [one.edits[0] for one in differences]
    losses = [any(loss & edit for edit in edits) for loss in _LOSSES]
    coarseness = 1 + max(step - _FINE_STEP, 0) / 30  # so quality 15 counts as half the size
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
