"""Finding a picture's copies by their broad layout, and putting them first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.features.miniature import MINIATURE_SIDE, Miniatures
from lookalike.images.pixels import Array
from lookalike.ranking.cue import Cue
from lookalike.ranking.rerankers import Reranker, Scores

# Differences between miniatures, as shares of the query's own contrast.
_SURELY, _PERHAPS = 0.02, 0.3
_GAP = 2.5
_N_CHECKED = 64


class _Layout(Cue):
    """Half the squared distance between miniatures, less a constant."""

    extractor, key = Miniatures(), "layout"

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        """Each row ends in minus half its square, so that one product finds the nearest."""
        rows = np.concatenate(features)[:, : None if channels == 3 else MINIATURE_SIDE**2]
        return np.column_stack([rows, -np.vecdot(rows, rows) / 2])

    def distances(self, descriptor: Array, matrix: Array, rows: Array | None) -> Array:
        among = matrix if rows is None else matrix[rows]
        return np.asarray(-(among @ np.append(descriptor[:-1], np.float32(1))))


_LAYOUT = _Layout()


def _copies_among(descriptor: Array, matrix: Array) -> dict[int, float]:
    """Find the copies' rows and their gaps: those very near, or near and clear of the rest."""
    rough, layout = _LAYOUT.distances(descriptor, matrix, None), descriptor[:-1]
    rows = np.sort(np.argpartition(rough, min(_N_CHECKED, len(matrix) - 1))[:_N_CHECKED])
    contrast = max(float(layout[: MINIATURE_SIDE**2].std()), 1e-2) * MINIATURE_SIDE
    gaps = np.linalg.norm(matrix[rows, :-1] - layout, axis=1) / contrast
    order, near = rows[np.argsort(gaps, kind="stable")], np.sort(gaps)
    beyond = np.inf if len(rows) == len(matrix) else 0
    clear = (near < _PERHAPS) & (np.append(near[1:], beyond) > _GAP * near)
    count = np.flatnonzero((near < _SURELY) | clear).max(initial=-1) + 1
    return dict(zip(order[:count].tolist(), near[:count].tolist(), strict=True))


def _copies_first(scores: Scores) -> Scores:
    matrix, values = scores.query.gallery.matrices[_LAYOUT], scores.values.copy()
    found = (_copies_among(view[_LAYOUT], matrix) for view in scores.query.views)
    gaps = sorted((gap, row) for each in found for row, gap in each.items())
    rows = list(dict.fromkeys(row for _, row in gaps))
    values[rows] = values.max() + np.linspace(1, 0.5, len(rows))
    close = scores.close or bool(np.isin(rows, scores.shown).any())
    sure = [row for gap, row in gaps if gap < _SURELY]
    return replace(scores, values=values, close=close, copies=sure, near_copies=rows)


COPIES_FIRST = Reranker(_copies_first, (_LAYOUT,))
