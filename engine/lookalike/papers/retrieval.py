"""Vasconcelos's Figs. 5 to 8: precision against dimension, and MPE against its rivals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lookalike.errors import LabelsNeededError, LookalikeError
from lookalike.images.pixels import Pixels
from lookalike.items.item import Item
from lookalike.jobs import final
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.models import DIMENSION_LABEL
from lookalike.papers.published import Published
from lookalike.papers.results import FigureResult, LinePlot, Pictures, PlotLine, Strip, Tile
from lookalike.representations.histograms import ColourHistogram
from lookalike.search.methods import PAPERS_METHOD
from lookalike.search.query import Query
from lookalike.settings import SearchSettings
from lookalike.transforms import TRANSFORMS
from lookalike.tuning.costs import DIMENSIONS
from lookalike.tuning.curves import Chart
from lookalike.tuning.evaluation import Contender, Evaluation, comparing
from lookalike.tuning.feature_design import tuning
from lookalike.tuning.options import TuneOptions
from lookalike.validation.labelled import evenly, grouped
from lookalike.validation.splits import RetrievalFold, split_at_random, split_by_patterns

MAX_SEARCHED = 1200
_N_SHOWN = 5
_FIRST_FITTED = 8  # precision climbs steeply up to this dimension, which would flatten the rest
_NAMES = {
    PAPERS_METHOD: "MPE",
    "histogram": "Histogram",
    "correlogram": "Correlogram",
    "mrsar": "MRSAR",
}
_PLACES = ("first", "second", "third", "fourth", "fifth")


def precision_curves(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 5: precision against dimension for each transform, under their hull."""
    options = TuneOptions(
        recall=published.recall,
        transforms=list(TRANSFORMS),
        preset="paper" if inputs.in_full else "default",
        split=inputs.split,
    )
    for run in tuning(inputs.collection, options, inputs.progress):
        chart = Chart.of(run.ranks, "precision", options.recall)
        curves = [
            PlotLine(TRANSFORMS[name].title, DIMENSIONS, 100 * curve.mean)
            for name, curve in chart.curves.items()
        ]
        low = min(min(curve.y[_FIRST_FITTED - 1 :]) for curve in curves)
        high, best = 100 * chart.best.value, chart.best
        room = max(0.08 * (high - low), 0.5)
        curves += [
            PlotLine("Hull", chart.hull[0], 100 * chart.hull[1], "subject"),
            PlotLine("Best", [best.dimension], [high], "mark"),
        ]
        title, labels = f"At {options.recall:.0%} recall", (DIMENSION_LABEL, "Precision (%)")
        is_whole = len(chart.curves) == len(options.curves)
        yield FigureResult(
            [[LinePlot(title, labels, curves, y_limits=(low - room, high + room))]],
            f"{run.sizes.describe()} Models: {run.reference.recipe.title}.",
            _peak_facts(chart) if is_whole else {},
        )
        if is_whole and all(c.n_queries == run.sizes.n_validation for c in chart.curves.values()):
            return


def _peak_facts(chart: Chart) -> dict[str, str]:
    peaks = {name: float(curve.mean.max()) for name, curve in chart.curves.items()}
    worst = min(peaks, key=peaks.__getitem__)
    spread = f"{100 * (chart.best.value - peaks[worst]):.1f} points"
    ahead = sum(peak > peaks["wavelet"] + 1e-9 for peak in peaks.values())
    return {
        "best": f"{TRANSFORMS[chart.best.curve].title}, {chart.best.dimension}",
        "dct_peak": f"{peaks['dct']:.1%}",
        "dct_end": f"{chart.curves['dct'].mean[-1]:.1%}",
        "worst": f"{TRANSFORMS[worst].title}, {spread} below",
        "spread": spread,
        "wavelet": f"{_PLACES[ahead]} of {len(peaks)}",
    }


def precision_and_recall(
    rivals: Sequence[str], more_bins: Sequence[int], inputs: FigureInputs, published: Published
) -> Iterator[FigureResult]:
    """Figs. 6 and 8: MPE with the paper's features, against its rivals.

    Args:
        rivals: The names of the other search methods, besides the histogram.
        more_bins: The histogram's bin counts, besides those that the paper names.
        inputs: The collection, and perhaps its split.
        published: The paper's dimension and bin counts.
    """
    fold = _fold(inputs)
    among = fold.images.at(fold.retrieval)
    settings = SearchSettings(dimension=published.dimension)
    entered = {n: Contender(n, _NAMES[n], settings, rerank=False) for n in (PAPERS_METHOD, *rivals)}
    entered |= _histograms([*published.bins, *more_bins], settings, among)
    for results in comparing(inputs.collection, entered, fold, inputs.progress):
        curves = [
            PlotLine(
                f"{entered[name].title} ({found.map:.1%})",
                100 * np.array(found.recall),
                100 * np.array(found.precision),
                "subject" if name == PAPERS_METHOD else "line",
            )
            for name, found in results.items()
        ]
        title = "In brackets: mean average precision (mAP)"
        yield FigureResult(
            [[LinePlot(title, ("Recall (%)", "Precision (%)"), curves, x_limits=(0, 100))]],
            f"{len(fold.queries):,} images search among {len(among):,} others. MPE uses the "
            f"features that the paper chose: {settings.title}. Histograms of colour have a cube of "
            "bins, and those of grey have at most 256.",
            _rival_facts(results) if len(results) == len(entered) else {},
        )


def _fold(inputs: FigureInputs) -> RetrievalFold:
    """Choose the queries, and the images that they search."""
    if inputs.split is not None:
        return split_by_patterns(inputs.items, inputs.split).test
    classes = grouped(inputs.items, lambda item: item.label).values()
    if sum(len({item.picture.key for item in members}) > 1 for members in classes) < 2:
        raise LabelsNeededError(
            "Precision and recall need two or more labels with several images each: put the "
            "images in sub-folders, or load a CSV."
        )
    split = split_at_random(inputs.items, n_folds=1, max_items=MAX_SEARCHED, seed=0)
    # Nothing is chosen here, so the validation images are free to be queries too.
    return replace(split.test, queries=np.append(split.test.queries, split.folds[0].queries))


def _histograms(
    bins: Sequence[int], settings: SearchSettings, among: Sequence[Item]
) -> dict[str, Contender]:
    """Enter one histogram for each number of bins that these images really get."""
    colour = any(item.picture.colour for item in among)
    counts = sorted({ColourHistogram(wanted).n_bins(colour=colour) for wanted in bins})
    return {
        f"histogram {n}": Contender(
            "histogram", f"Histogram, {n} bins", replace(settings, histogram_bins=n), rerank=False
        )
        for n in counts
    }


def _gap(one: float, other: float) -> str:
    points = round(100 * (one - other), 1)
    return f"mAP {abs(points)} points {'ahead' if points > 0 else 'behind'}" if points else "level"


def _rival_facts(results: Mapping[str, Evaluation]) -> dict[str, str]:
    maps = {name: found.map for name, found in results.items()}
    order = sorted(maps, key=lambda name: -maps[name])
    histogram = next(name for name in order if name.startswith("histogram"))
    rival = next(name for name in order if name != PAPERS_METHOD)
    facts = {
        "lead": _gap(maps[PAPERS_METHOD], maps[rival]),
        "bins": f"{histogram.partition(' ')[2]} bins",
        "order": ", ".join(_NAMES[name.partition(" ")[0]] for name in order),
        "bins_gap": "only for colour",
    }
    if "correlogram" in maps:
        facts["correlogram"] = _gap(maps["correlogram"], maps[histogram])
    if {"histogram 512", "histogram 1728"} <= maps.keys():
        facts["bins_gap"] = _gap(maps["histogram 512"], maps["histogram 1728"])
    return facts


def results_side_by_side(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 7: one image's first results under MPE, the colour histogram and MRSAR."""
    collection, image, own = inputs.collection, inputs.image, inputs.item
    among = _searched_for(own, inputs.items)
    if not among:
        raise LookalikeError("This needs other images to search among. Add some to the folder.")
    strips, first = [], Tile(inputs.read(image, 256), "Query", item=own)
    for method in (PAPERS_METHOD, "histogram", "mrsar"):
        query = Query(image, method=method, rerank=False)
        ranking = final(
            collection.queries.ranker(query, inputs.progress, SearchSettings(), among)(query)
        )
        found = [ranking.items[place] for place in ranking.best(_N_SHOWN).places]
        tiles = [_judged(*pair, own) for pair in collection.thumbnails(found)]
        strips.append(Strip(_NAMES[method], [first, *tiles]))
        yield FigureResult(
            [[Pictures(list(strips))]],
            f"The image searches among {len(among):,} others. MPE uses {SearchSettings().title}.",
        )


def _judged(item: Item, pixels: Pixels, query: Item | None) -> Tile:
    """Caption a result. It is right or wrong only if both it and the query have a label."""
    tile = Tile(pixels, item.label or "", item=item)
    if query is None or not (query.label and item.label):
        return tile
    return tile._replace(verdict="good" if item.label == query.label else "bad")


def _searched_for(query: Item | None, items: Sequence[Item]) -> list[Item]:
    """List the other items. Of a large collection, keep some of the query's label and a sample."""
    others = [item for item in items if item != query]
    if len(others) <= MAX_SEARCHED:
        return others
    mates = [item for item in others if query and query.label and item.label == query.label]
    sample = [others[place] for place in evenly(MAX_SEARCHED, len(others))]
    return list(dict.fromkeys(mates[: MAX_SEARCHED // 10] + sample))[:MAX_SEARCHED]
