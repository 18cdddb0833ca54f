"""What a search may use at each stage of indexing, and making the rest ready."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from lookalike.collection.scan import is_away
from lookalike.features.extractor import Extractor, Thumbnails
from lookalike.images.listing import Listing
from lookalike.jobs import Progress
from lookalike.networks.catalogue import MODELS
from lookalike.networks.installed import MissingModelError
from lookalike.ranking.methods import DEFAULT_METHOD, METHODS, PAPERS_METHOD, find_method
from lookalike.ranking.settings import SearchSettings
from lookalike.ranking.switches import Switches
from lookalike.search.pipeline import rankings
from lookalike.search.query import Query
from lookalike.search.ranking import Ranking
from lookalike.search.searcher import Searcher, Searchers
from lookalike.store.features import FeatureStore

Ranker: TypeAlias = Callable[[Query], Iterator[Ranking]]
"""Runs queries of one method and one set of switches."""


def indexed_extractors(settings: SearchSettings) -> list[Extractor]:
    """List what is computed of every picture as it is indexed."""
    methods = (METHODS[name] for name in (DEFAULT_METHOD, PAPERS_METHOD))
    extractors = [Thumbnails(), *(one for m in methods for one in m.extractors(settings))]
    return list({one.key: one for one in extractors}.values())


class Readiness:
    def __init__(self, folder: Path, features: FeatureStore) -> None:
        self._folder, self._features = folder, features
        self.searchers = Searchers(features)
        self.is_indexing = False
        """While it is set, no query waits for work that would soon be out of date."""

    def has_slow_features(self, settings: SearchSettings, listing: Listing) -> bool:
        slow = [one for one in indexed_extractors(settings) if one.is_slow]
        return self._features.has(slow, listing)

    def prepare(self, settings: SearchSettings, listing: Listing, progress: Progress) -> None:
        """Compute all that the default method needs, so that no query has to wait for it."""
        if listing:
            is_quick = self.has_slow_features(settings, listing)
            stage = "Computing features" if is_quick else "Looking at subjects"
            self._features.ensure(indexed_extractors(settings), listing, progress, stage=stage)
            searcher = self.searchers.get(DEFAULT_METHOD, settings, Switches(), listing.rows)
            searcher.lasting = True
            searcher.prepare(listing, progress)

    def searcher(
        self, query: Query, settings: SearchSettings, listing: Listing, *, wait: bool
    ) -> tuple[Searcher, bool]:
        """Choose a query's searcher, and say whether a better one is still to come.

        A method that can do without the network does so until it has seen every picture, unless
        the caller will `wait` for that and nothing stands in the way.
        """
        if reason := find_method(query.method).unavailable:
            raise MissingModelError(reason, MODELS["vision"])
        settings = query.under(settings)
        searcher = self.searchers.get(query.method, settings, query.switches, listing.rows)
        is_optional = searcher.distance.network and searcher.distance.weights
        if not is_optional or self.has_slow_features(settings, listing):
            return searcher, False
        is_there = not is_away(self._folder)
        if wait and is_there and not self.is_indexing:
            return searcher, False
        settings = settings.without_network
        return self.searchers.get(query.method, settings, query.switches, listing.rows), is_there

    def ranker(
        self,
        query: Query,
        settings: SearchSettings,
        listing: Listing,
        progress: Progress,
        *,
        wait: bool,
    ) -> Ranker:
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
        searchers = Searchers(self._features)
        searcher = searchers.get(query.method, query.under(settings), query.switches, listing.rows)
        searcher.prepare(listing, progress)
        return lambda one: rankings(searcher, listing, one, progress)
