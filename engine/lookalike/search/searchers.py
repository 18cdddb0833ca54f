"""Choosing the searcher for a query, at each stage of indexing, and keeping the last few."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

from lookalike.items.inventory import Rows
from lookalike.items.listing import Listing
from lookalike.jobs import Progress
from lookalike.representations.registry import LEARNED
from lookalike.representations.representation import Representation
from lookalike.representations.thumbnail import Thumbnails
from lookalike.search.copies import LAYOUT
from lookalike.search.invariances import Invariances
from lookalike.search.methods import DEFAULT_METHOD, find_method
from lookalike.search.pipeline import rankings
from lookalike.search.query import Query
from lookalike.search.ranking import Ranking
from lookalike.search.searcher import Searcher
from lookalike.settings import SearchSettings
from lookalike.store.features import FeatureStore

# A large searcher holds about 600 bytes a picture. The last two are kept however large they are.
_MOST_KEPT_ROWS, _MOST_KEPT = 300_000, 6

Ranker: TypeAlias = Callable[[Query], Iterator[Ranking]]
"""Runs queries of one method and one set of invariances."""


def indexed_representations(settings: SearchSettings) -> list[Representation]:
    """List what is computed of every picture as it is indexed."""
    distance = find_method(DEFAULT_METHOD).distance(settings, Invariances(), rerank=True)
    wanted = [Thumbnails(), *map(distance.stored, distance.cues), LAYOUT, settings.mixtures]
    return list({one.key: one for one in wanted}.values())


class Searchers:
    """One collection's searchers. `is_away` says whether its files are out of reach."""

    def __init__(self, store: FeatureStore, is_away: Callable[[], bool]) -> None:
        self._store, self._is_away, self._lock = store, is_away, threading.Lock()
        self._kept: dict[tuple[object, ...], Searcher] = {}
        self.is_indexing = False
        """While it is set, no query waits for work that would soon be out of date."""

    def clear(self) -> None:
        with self._lock:
            self._kept = {}

    def has_slow_features(self, settings: SearchSettings, listing: Listing) -> bool:
        """Say whether the network, if these settings use one, has seen every item."""
        slow = [one for one in indexed_representations(settings) if one.is_slow]
        return self._store.has(slow, listing)

    def prepare(self, settings: SearchSettings, listing: Listing, progress: Progress) -> None:
        """Compute all that the default method needs, so that no query has to wait for it."""
        if listing:
            is_quick = self.has_slow_features(settings, listing)
            stage = "Computing features" if is_quick else "Looking at subjects"
            self._store.ensure(indexed_representations(settings), listing, progress, stage=stage)
            searcher = self._kept_or_new(Query(""), settings, listing.rows)
            searcher.lasting = True
            searcher.prepare(listing, progress)

    def searcher(
        self, query: Query, settings: SearchSettings, listing: Listing, *, wait: bool
    ) -> tuple[Searcher, bool]:
        """Choose a query's searcher, and say whether a better one is still to come.

        A method that can do without the network does so until it has seen every picture, unless
        the caller will `wait` for that and nothing stands in the way.
        """
        searcher = self._kept_or_new(query, settings, listing.rows)
        is_optional = searcher.distance.multiplied and searcher.distance.summed
        if not is_optional or self.has_slow_features(settings, listing):
            return searcher, False
        is_there = not self._is_away()
        if wait and is_there and not self.is_indexing:
            return searcher, False
        return self._kept_or_new(query, settings.without_network, listing.rows), is_there

    def ranker(
        self,
        query: Query,
        settings: SearchSettings,
        listing: Listing,
        progress: Progress,
        *,
        wait: bool,
    ) -> Ranker:
        """Prepare a query's searcher, and return a function that runs queries on it."""
        searcher, is_early = self.searcher(query, settings, listing, wait=wait)
        searcher.lasting |= not self.is_indexing
        searcher.prepare(listing, progress, link=not self.is_indexing)

        def run(one: Query) -> Iterator[Ranking]:
            for ranking in rankings(searcher, listing, one.among(listing), progress):
                yield replace(ranking, provisional=True) if is_early else ranking

        return run

    def ranker_among(
        self, query: Query, settings: SearchSettings, listing: Listing, progress: Progress
    ) -> Ranker:
        """Rank as if some items were the whole collection, so that no others are in the graph."""
        searcher = self._new(query, settings, listing.rows)
        searcher.prepare(listing, progress)
        return lambda one: rankings(searcher, listing, one, progress)

    def _new(self, query: Query, settings: SearchSettings, rows: Rows) -> Searcher:
        method, rerank = find_method(query.method), query.is_reranked
        method.require_available()
        is_reduced = settings.projection is not None and settings.projection.name == LEARNED.name
        if is_reduced and query.region is not None:
            settings = replace(settings, projection=None)  # its axes are those of whole pictures
        distance = method.distance(query.under(settings), query.invariances, rerank=rerank)
        reach = settings.blend.neighbours if rerank else None
        return Searcher(self._store, method, distance, rows, reach)

    def _kept_or_new(self, query: Query, settings: SearchSettings, rows: Rows) -> Searcher:
        """Return a kept searcher if it has these rows, or else a new one, and keep that."""
        new = self._new(query, settings, rows)
        key = query.method, new.distance.key, new.reranks, settings.blend.neighbours
        with self._lock:
            searcher = self._kept.pop(key, new)
            if searcher.rows.digest != rows.digest:
                searcher = new
            room = max(min(_MOST_KEPT_ROWS // len(rows), _MOST_KEPT), 2)
            self._kept = dict([*self._kept.items(), (key, searcher)][-room:])
        return searcher
