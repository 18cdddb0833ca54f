"""The searcher of `best`: whole images on the neighbour graph, and regions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from lookalike.collection.items import Item
from lookalike.collection.query import Query
from lookalike.collection.ranking import AGAINST, fused
from lookalike.collection.reading import Source, read_query
from lookalike.collection.regional import Sought, region_scores
from lookalike.collection.searching import Scored, Searcher
from lookalike.collection.tables import Rows, Table, complete_features
from lookalike.images.pixels import Array
from lookalike.jobs import Progress
from lookalike.methods.best import Best, Gallery, Portrait
from lookalike.methods.copies import Layouts, copies_among, pack_layouts
from lookalike.methods.diffusion import Diffusion, seeds_for, usual_limit
from lookalike.methods.graph import Graph
from lookalike.methods.method import Describer
from lookalike.methods.switches import ENLARGEMENTS, Reduced, View
from lookalike.store.index import IndexStore

# Reduced pictures triple the models. In a larger collection the query is enlarged instead.
MOST_REDUCED = 30_000


class Survey(NamedTuple):
    """How far every row is from one example."""

    distances: Array
    scored: Array
    """The rows that were scored in full, without the example's own."""
    own: list[int]
    copies: list[int]


class BestSearcher(Searcher):
    def __init__(
        self, store: IndexStore, best: Best, rows: Rows, earlier: "BestSearcher | None"
    ) -> None:
        """Every item must have features. It is provisional until it is given its graph."""
        self.rows, self.best, self.provisional = rows, best, True
        self._store, self._has_reduced = store, False
        # By how much the pictures were reduced. A table loads nothing until it is used.
        self._describers: dict[float, Sequence[Describer]] = {1: best.describers}
        for factor in ENLARGEMENTS if len(rows) <= MOST_REDUCED else ():
            self._describers[factor] = [Reduced(one, factor) for one in best.describers[:2]]
        packs = (best.pack_mixtures, best.pack_sketches, pack_layouts)
        inherited = earlier._tables if earlier else {}
        self._tables: dict[str, Table] = {
            one.key: Table(store, one.key, rows, pack, inherited.get(one.key))
            for describers in self._describers.values()
            for one, pack in zip(describers, packs, strict=False)
        }
        self._diffusion: Diffusion | None = None
        self._limit = np.inf

    def use(self, graph: Graph) -> None:
        reach = self.best.settings.blend.neighbours
        if len(graph.keys) > 1:
            self._diffusion = Diffusion(graph, reach) if reach else None
            self._limit = usual_limit(graph)
        self.provisional = False

    def channels(self, colour: bool = True) -> int:
        return self.best.channels(colour, self.rows.has_colour)

    def gallery(self, channels: int, progress: Progress, factor: float = 1) -> Gallery:
        """Of the pictures reduced by a factor. Ask for those from a job first, not from a task."""
        if factor != 1 and not self._has_reduced:
            reduced = [one for factor in ENLARGEMENTS for one in self._describers[factor]]
            complete_features(self._store, reduced, self.rows.items, progress)
            self._has_reduced = True
        tables = (self._tables[one.key] for one in self._describers[factor][:2])
        return Gallery(self.best, *(table.get(channels, progress) for table in tables))

    def _portraits(
        self, source: Source, views: set[View], progress: Progress
    ) -> tuple[dict[View, tuple[Portrait, Array]], int]:
        """Each view's portrait and layout. An item as it is needs no file: the store has both."""
        if isinstance(source, Item) and len(views) == 1:
            mixture, sketch, layout = (
                self._tables[one.key].stored(source) for one in self.best.describers
            )
            if mixture is not None and sketch is not None and layout is not None:
                channels = self.channels(source.picture.colour)
                return {
                    View(): (self.best.portrait(mixture, sketch, channels), layout[0])
                }, channels
        pixels, found = read_query(source, self.rows.items).pixels, {}
        channels = self.channels(pixels.ndim == 3)
        for view in views:
            progress.check()
            seen = view.of(pixels)
            portrait = self.best.portray(self.best.lit(seen), channels)
            found[view] = portrait, Layouts().describe(seen)[0]
        return found, channels

    def _survey(self, source: Source, views: list[View], progress: Progress) -> Survey:
        # Enlarging the query cannot bring back its detail, so the pictures are reduced instead.
        tried: dict[float, list[View]] = defaultdict(list)
        for view in views:
            factor = view.scale if view.scale in self._describers else 1
            tried[factor].append(replace(view, scale=view.scale / factor))
        found, channels = self._portraits(source, set().union(*tried.values()), progress)
        surveys = [
            self.gallery(channels, progress, factor).survey([found[view][0] for view in each])
            for factor, each in tried.items()
        ]
        distances = reduce(np.minimum, (distances for distances, _ in surveys))
        scored = reduce(np.union1d, (scored for _, scored in surveys))
        layouts = self._tables[Layouts.key].get(channels, progress)
        unscaled = (found[view][1] for view in views if view.scale == 1)
        copies = [row for layout in unscaled for row in copies_among(layout, layouts).tolist()]
        position = self.rows.position(source)
        own = [] if position is None else [int(self.rows.of_items[position])]
        return Survey(distances, scored[~np.isin(scored, own)], own, list(dict.fromkeys(copies)))

    def _score(self, query: Query, wanted: Array, progress: Progress) -> Iterator[Scored]:
        views = query.switches.views
        more, less = (
            [self._survey(source, views, progress) for source in each]
            for each in (query.more, query.less)
        )
        liked, disliked = ([-one.distances for one in each] for each in (more, less))
        if query.region is not None:
            sought = Sought.of(query, self.best, self.rows.items, self.rows.has_colour)
            gallery = self.gallery(sought.channels, progress)
            for scores in region_scores(sought, gallery, self.rows, wanted, progress):
                yield Scored(fused(scores, liked, disliked))
            return
        survey = self._survey(query.image, views, progress)
        if self._diffusion is None:
            scores = fused(-survey.distances.astype(np.float64), liked, disliked)
        else:
            scores = _diffused(self._diffusion, survey, more, less)
        scores[survey.copies] = scores.max() + np.linspace(1, 0.5, len(survey.copies))
        shown = self.rows.of_items[wanted]
        has_copy, nearest = (
            bool(np.isin(shown, survey.copies).any()),
            survey.distances[shown].min(initial=np.inf),
        )
        yield Scored(scores, has_copy or bool(more) or bool(nearest <= self._limit))


def _diffused(diffusion: Diffusion, query: Survey, more: list[Survey], less: list[Survey]) -> Array:
    def seeds(survey: Survey) -> Array:
        found = seeds_for(survey.distances * diffusion.crowding, survey.scored)
        found[survey.own] += bool(more or less)  # an example is surer than its neighbours
        return found

    liked = [query, *more]
    start = sum(map(seeds, liked), np.zeros(len(query.distances))) / len(liked)
    if less:
        start -= AGAINST * sum(map(seeds, less)) / len(less)
    reached = np.zeros(len(start), bool)
    for survey in (*liked, *less):
        reached[survey.scored] = reached[survey.own] = True
    spread = diffusion.spread(start, np.flatnonzero(reached))
    nearest = np.min([survey.distances for survey in liked], axis=0) * diffusion.crowding
    # Nearly a logarithm, but it takes any sign. What nothing spread to goes by its distance.
    return np.asarray(np.arcsinh(1e4 * spread) - 0.01 * np.log1p(nearest))
