"""Saying which of a search's first hits are copies of its query.

Search only puts first what has a query's layout, which takes no time.
"""

from dataclasses import replace

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import ImageError
from lookalike.images.registration.alignment import align
from lookalike.images.registration.icons import icons
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress
from lookalike.organising.copies.comparison import compare, previews
from lookalike.search.ranking import Ranking

_MOST_CONFIRMED = 12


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
            aligned = align(*(icons(one.thumbnail) for one in previews(collection, (query, item))))
            return compare(collection, query, item, aligned).as_copies is not None
        except ImageError:
            return False

    are_copies, values = np.array([*map(is_copy, places.tolist())], bool), ranking.values.copy()
    values[places[np.argsort(~are_copies, kind="stable")]] = scores
    count = int(are_copies.sum())
    ranked = replace(ranking, values=values)
    return replace(ranked, copy_rank=int(ranked.best(count).ranks.max(initial=0)))
