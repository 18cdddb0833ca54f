"""Choosing how `best` combines its evidence, on a labelled collection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LabelsNeededError, require_count
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, final
from lookalike.notebook import Rows, Tabular, paragraph_html
from lookalike.search.methods import DEFAULT_METHOD, blended_vector
from lookalike.settings import Blend, SearchSettings
from lookalike.tuning.evaluation import Contender, search_ranks
from lookalike.validation.metrics import Gain
from lookalike.validation.splits import RetrievalFold, Split, split_at_random, split_by_patterns

_MAX_ITEMS = 1200
_MOST_FOLDS = 4  # each has a graph of its own for every option
_NETWORK_WEIGHTS: dict[str, Sequence[Any]] = {"learned": (0.0, 0.5, 1.0)}
_ALTERNATIVES: dict[str, Sequence[Any]] = {
    "sketch": (0.0, 0.3, 3.0),
    "robust": (False,),
    "ignore_lighting": (True,),
    "neighbours": (0, 2, 8, 12),
}


@dataclass(frozen=True, kw_only=True)
class RankingTuning(SearchSettings, Tabular):
    """The collection's settings with the best blend, and the evidence. Rates are mAP."""

    tried: dict[Blend, float] = field(repr=False)
    """On the validation images."""
    held_out_map: float | None = None
    default_map: float | None = None
    gain: Gain | None = None
    """Over the default, on the held-out images."""

    @property
    def verdict(self) -> str:
        return self.gain.verdict if self.gain else ""

    def rows(self) -> Rows:
        yield "blend", "map", "chosen"
        yield from ((one.title, rate, one == self.blend) for one, rate in self.tried.items())

    def _figure(self) -> str:
        return super()._figure() + paragraph_html(self.verdict)


def tune_ranking(
    collection: Collection,
    *,
    split: Split | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> RankingTuning:
    """Try `best`'s options one at a time, keeping each that helps. It changes no setting.

    Args:
        collection: An indexed collection with labels.
        split: Which items choose, and which test the choice. The default is random.
        seed: Of that random split.
        progress: Reports on the work, and can cancel it.
    """
    return final(tuning_ranking(collection, split, seed, progress or Progress()))


def tuning_ranking(
    collection: Collection, split: Split | None, seed: int, progress: Progress
) -> Iterator[RankingTuning]:
    """Run `tune_ranking` as a job, which yields after each option."""
    require_count("seed", seed, 0)
    progress.report("Choosing images")
    items, settings = collection.wait_for_items(progress), collection.settings
    if split is not None:
        divided = split_by_patterns(items, split)
    else:
        divided = split_at_random(items, n_folds=None, max_items=_MAX_ITEMS, seed=seed)
    if divided.by_parts:
        raise LabelsNeededError(
            "Choosing among the ranking's options needs labels: put the images in sub-folders, or "
            "load a CSV."
        )

    def precisions(blend: Blend, folds: Sequence[RetrievalFold]) -> Array:
        tried = Contender(DEFAULT_METHOD, f"Trying {blend.title}", replace(settings, blend=blend))
        found = (search_ranks(collection, tried, fold, progress) for fold in folds)
        return np.concatenate([ranks.average_precisions for ranks in found])

    result = replace(RankingTuning(**vars(settings.plain), tried={}), blend=Blend())
    alternatives = (
        _NETWORK_WEIGHTS if blended_vector(settings.with_network) else {}
    ) | _ALTERNATIVES
    for name, values in alternatives.items():
        for blend in (start := result.blend, *(replace(start, **{name: v}) for v in values)):
            if blend not in result.tried:
                found = float(precisions(blend, divided.folds[:_MOST_FOLDS]).mean())
                tried = result.tried | {blend: found}
                result = replace(result, tried=tried, blend=max(tried, key=tried.__getitem__))
                yield result
    chosen, default = (precisions(blend, [divided.test]) for blend in (result.blend, Blend()))
    yield replace(
        result,
        held_out_map=float(chosen.mean()),
        default_map=float(default.mean()),
        gain=Gain.of(chosen - default),
    )
