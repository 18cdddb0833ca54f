"""Putting first the pictures that have a query's broad layout, as its copies do.

This runs in every query, so it reads only the stored miniatures. Those cannot tell a copy from a
form with other figures, which `organising.copies` does afterwards, on the few that come first.
"""

from dataclasses import replace

import numpy as np

from lookalike.images.pixels import Array
from lookalike.neighbours.gallery import Gallery, least
from lookalike.representations.colour_layout import MINIATURE_SIDE, Miniatures
from lookalike.search.rerankers import Scores

# Differences between miniatures, as shares of the query's own contrast.
_SURELY, _PERHAPS = 0.02, 0.3
_GAP = 2.5
_N_CHECKED = 64


LAYOUT = Miniatures()


def _with_layout(layout: Array, gallery: Gallery, likeliest: Array) -> dict[int, float]:
    """Find the rows of one layout, with their gaps: very near, or near and clear of the rest."""
    rows = np.union1d(least(gallery.rough_distances(LAYOUT, layout), _N_CHECKED), likeliest)
    contrast = max(float(layout[: MINIATURE_SIDE**2].std()), 1e-2) * MINIATURE_SIDE
    gaps = LAYOUT.distances(layout, gallery.matrices[LAYOUT][rows]) / contrast
    order, near = rows[np.argsort(gaps, kind="stable")], np.sort(gaps)
    beyond = np.inf if len(rows) == len(gallery) else 0
    clear = (near < _PERHAPS) & (np.append(near[1:], beyond) > _GAP * near)
    count = np.flatnonzero((near < _SURELY) | clear).max(initial=-1) + 1
    return dict(zip(order[:count].tolist(), near[:count].tolist(), strict=True))


def copies_first(scores: Scores) -> Scores:
    """Put what may be the query's copies above all else. The gallery must hold `LAYOUT`."""
    query, values = scores.query, scores.values.copy()
    # Codes cannot tell faint layouts apart, but a copy is also near by the query's own distance.
    likeliest = query.scored[
        least(query.distances[query.scored], _N_CHECKED * bool(query.gallery.codes))
    ]
    found = (_with_layout(view[LAYOUT], query.gallery, likeliest) for view in query.views)
    gaps = sorted((gap, row) for each in found for row, gap in each.items())
    rows = list(dict.fromkeys(row for _, row in gaps))
    values[rows] = values.max() + np.linspace(1, 0.5, len(rows))
    close = scores.close or bool(np.isin(np.array(rows, int), scores.shown).any())
    return replace(scores, values=values, close=close, near_copies=rows)
