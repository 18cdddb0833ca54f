"""What is done to scores once the distances are known: the user's marks, and diffusion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.regions import Box
from lookalike.neighbours.closeness import is_close, well_reached
from lookalike.neighbours.diffusion import Diffusion, seeds_among
from lookalike.neighbours.distance import Descriptors
from lookalike.neighbours.gallery import Gallery

AGAINST = 0.5  # the weight of the examples marked less, beside those marked more
_HALF_MERIT_RANK = 20
# Local scaling favours odd pictures. One that is this much nearer still comes first.
_CLEARLY_NEARER = 1.25


class Example(NamedTuple):
    """One of a query's images, and how far every row is from it."""

    distances: Array
    scored: Array
    """The rows that were scored in full, without the example's own."""
    own: list[int]
    views: list[Descriptors]
    """The example at its own scale, in each way that it was turned. A region has none."""
    gallery: Gallery
    boxes: Mapping[int, Box] | None = None
    """Where a region was found in some rows."""


@dataclass(frozen=True)
class Neighbourhood:
    """What a collection's graph says."""

    diffusion: Diffusion | None = None
    usual_limit: float = np.inf
    """A distance past which few pictures have their nearest neighbour."""


@dataclass(frozen=True)
class Scores:
    """A query's answer so far, with all that a re-ranker may consult."""

    values: Array
    """(n_rows,): higher is better."""
    query: Example
    more: Sequence[Example]
    less: Sequence[Example]
    shown: Array
    """The rows that pass the query's filters."""
    neighbourhood: Neighbourhood
    close: bool = True
    close_rows: Array | None = None
    """The rows that are look-alikes, if a re-ranker can tell."""
    near_copies: Sequence[int] = ()
    """The copies, and what may be a retouched copy or the next frame of a burst."""


def apply_feedback(scores: Scores) -> Scores:
    """Average the examples' merits, less those of the examples that were marked less."""
    if not scores.more and not scores.less:
        return scores
    liked = np.mean([_merits(scores.values), *(_merits(-c.distances) for c in scores.more)], axis=0)
    against = np.mean([_merits(-one.distances) for one in scores.less] or [0 * liked], axis=0)
    return replace(scores, values=liked - AGAINST * against)


def _merits(scores: Array) -> Array:
    """Put an example's scores on a common scale: 1 at its runner-up, a half at its twentieth."""
    ordered = np.sort(scores)[::-1]
    top, middling = (ordered[min(rank, len(scores) - 1)] for rank in (1, _HALF_MERIT_RANK))
    gaps = (top - scores) / (top - middling + 1e-9)
    return np.asarray(1 / (1 + gaps.clip(-0.1)))


def diffuse(scores: Scores) -> Scores:
    """Spread from the examples' nearest rows along the graph, and say which are close."""
    query, more, less = scores.query, scores.more, scores.less
    if not query.views:
        return scores
    least = float(query.distances[scores.shown].min(initial=np.inf))
    limit, others = scores.neighbourhood.usual_limit, query.distances[query.scored]
    scores = replace(scores, close=bool(more) or is_close(least, others, limit))
    if (diffusion := scores.neighbourhood.diffusion) is None:
        return scores

    liked, start = [query, *more], np.zeros(len(query.distances))
    for examples, weight in ((liked, 1), (less, -AGAINST)):
        for example in examples:
            rows = example.scored
            rows, seeds = seeds_among(rows, example.distances[rows] * diffusion.local_scaling[rows])
            start[rows] += weight / len(examples) * seeds
            if more or less:  # an example is surer than its neighbours
                start[example.own] += weight / len(examples)
    spread = diffusion.spread(start, roughly=bool(query.gallery.codes))
    nearest = reduce(np.minimum, (one.distances for one in liked)) * diffusion.local_scaling
    # What nothing spread to goes by its distance. The arcsinh is like a logarithm of either sign.
    values, reached = (-0.01 * np.log1p(nearest)).astype(np.float64), np.flatnonzero(spread != 0)
    values[reached] += np.arcsinh(1e4 * spread[reached])
    if len(rows := query.scored) and not more and not less:
        closest, first = rows[query.distances[rows].argmin()], rows[values[rows].argmax()]
        if _CLEARLY_NEARER * query.distances[closest] < query.distances[first]:
            values[closest] = values[first] + 0.01
    own = [row for example in (*liked, *less) for row in example.own]
    return replace(scores, values=values, close_rows=well_reached(reached, spread[reached], own))
