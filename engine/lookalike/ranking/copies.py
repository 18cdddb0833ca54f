"""Finding a picture's copies by their broad layout, and putting them first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.features.miniature import MINIATURE_SIDE, Miniatures
from lookalike.images.pixels import Array
from lookalike.ranking.cue import Cue
from lookalike.ranking.gallery import Gallery, least
from lookalike.ranking.rerankers import Reranker, Scores

# Differences between miniatures, as shares of the query's own contrast.
_SURELY, _PERHAPS = 0.02, 0.3
_GAP = 2.5
_N_CHECKED = 64


class _Layout(Cue):
    """The Euclidean distance between miniatures."""

    extractor, key = Miniatures(), "miniature"

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return np.concatenate(features)[:, : None if channels == 3 else MINIATURE_SIDE**2]

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        gaps = matrix - descriptor
        return np.asarray(np.sqrt(np.vecdot(gaps, gaps)))


_LAYOUT = _Layout()


def _copies_among(layout: Array, gallery: Gallery, likeliest: Array) -> dict[int, float]:
    """Find the copies' rows and their gaps: those very near, or near and clear of the rest."""
    rows = np.union1d(least(gallery.rough_distances(_LAYOUT, layout), _N_CHECKED), likeliest)
    contrast = max(float(layout[: MINIATURE_SIDE**2].std()), 1e-2) * MINIATURE_SIDE
    gaps = _LAYOUT.distances(layout, gallery.matrices[_LAYOUT][rows]) / contrast
    order, near = rows[np.argsort(gaps, kind="stable")], np.sort(gaps)
    beyond = np.inf if len(rows) == len(gallery) else 0
    clear = (near < _PERHAPS) & (np.append(near[1:], beyond) > _GAP * near)
    count = np.flatnonzero((near < _SURELY) | clear).max(initial=-1) + 1
    return dict(zip(order[:count].tolist(), near[:count].tolist(), strict=True))


def _copies_first(scores: Scores) -> Scores:
    query, values = scores.query, scores.values.copy()
    # Codes cannot tell faint layouts apart, but a copy is also near by the query's own distance.
    likeliest = query.scored[
        least(query.distances[query.scored], _N_CHECKED * bool(query.gallery.codes))
    ]
    found = (_copies_among(view[_LAYOUT], query.gallery, likeliest) for view in query.views)
    gaps = sorted((gap, row) for each in found for row, gap in each.items())
    rows = list(dict.fromkeys(row for _, row in gaps))
    values[rows] = values.max() + np.linspace(1, 0.5, len(rows))
    close = scores.close or bool(np.isin(np.array(rows, int), scores.shown).any())
    sure = [row for gap, row in gaps if gap < _SURELY]
    return replace(scores, values=values, close=close, copies=sure, near_copies=rows)


COPIES_FIRST = Reranker(_copies_first, (_LAYOUT,))
