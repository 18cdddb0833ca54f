"""Running queries on a collection's present items, while its files and its index may change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lookalike.collection.current_items import CurrentItems
from lookalike.collection.indexing.indexer import Indexer
from lookalike.collection.indexing.scan import is_away
from lookalike.collection.loaded_vectors import NoVectorError, VectorSets
from lookalike.collection.saved_searches import SavedSearches
from lookalike.errors import OutOfDateError
from lookalike.items.item import Item
from lookalike.items.listing import Listing
from lookalike.items.sources import Source
from lookalike.jobs import Progress, final
from lookalike.search.explanation import Explanation, explain
from lookalike.search.query import Query
from lookalike.search.ranking import Ranking
from lookalike.search.searcher import Searcher
from lookalike.search.searchers import Ranker
from lookalike.settings import SearchSettings


class QueryRunner:
    """The part of `Collection` that searches. `settings` of None are the collection's own."""

    def __init__(
        self, items: CurrentItems, indexer: Indexer, saved: SavedSearches, vectors: VectorSets
    ) -> None:
        self._items, self._indexer, self._saved, self._vectors = items, indexer, saved, vectors
        self._searchers = indexer.searchers

    def rankings(
        self,
        query: Query,
        progress: Progress,
        settings: SearchSettings | None = None,
        *,
        wait: bool = True,
    ) -> Iterator[Ranking]:
        """Yield ever better rankings for a query.

        If a file that it needs has changed, it updates the collection and starts again, for as
        long as each update finds a change. Without `wait`, the default method leaves out the
        network until indexing is complete.
        """
        failed_on = None
        while True:
            listing, chosen = self._items.required(), settings or self._indexer.settings
            try:
                rank = self._searchers.ranker(query, chosen, listing, progress, wait=wait)
                yield from rank(self._saved.brought_up_to_date(query))
                return
            except NoVectorError:  # Best match can do without the vectors that Tune chose for it
                if chosen.projection is None:
                    raise
                settings = replace(chosen, projection=None)
            except OutOfDateError:
                if listing is failed_on or is_away(self._items.root):
                    raise
                failed_on = listing
                self._vectors.refresh()
                final(self._indexer.updating(progress))

    def ranker(
        self,
        query: Query,
        progress: Progress,
        settings: SearchSettings | None = None,
        among: Sequence[Item] | None = None,
    ) -> Ranker:
        """Prepare for many queries with this one's options, on all the items or `among` some."""
        settings = settings or self._indexer.settings
        if among is not None:
            some = self._items.listing().only(among)
            return self._searchers.ranker_among(query, settings, some, progress)
        return self._searchers.ranker(query, settings, self._items.required(), progress, wait=True)

    def explain(self, query: Query, hit: Source, progress: Progress) -> Explanation:
        listing, settings = self._items.required(), self._indexer.settings
        query = self._saved.brought_up_to_date(query).among(listing)
        if settings.projection and settings.projection.name in self._vectors.names:
            settings = replace(settings, projection=None)  # they say nothing of an image's parts
        searcher, _ = self._searchers.searcher(query, settings, listing, wait=False)
        return explain(searcher, listing, query, listing.find(hit) or hit, progress)

    def neighbour_graph(self, method: str, progress: Progress) -> tuple[Listing, Searcher]:
        """Return the items and a method's searcher with its graph, once indexing has ended."""
        listing = self._indexer.wait_for_items(progress)
        query = Query("", method=method, rerank=True)
        settings = self._indexer.settings.unsupervised  # or a label would vouch for itself
        searcher, _ = self._searchers.searcher(query, settings, listing, wait=True)
        searcher.lasting = True
        searcher.prepare(listing, progress)
        return listing, searcher
