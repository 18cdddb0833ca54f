"""A collection's matrices under one distance, and finding the rows that are near a query."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import accumulate

import numpy as np

from lookalike.images.pixels import Array
from lookalike.neighbours.distance import Descriptors, Distance
from lookalike.neighbours.short_codes import Codes
from lookalike.paged import Matrix, PagedMatrix
from lookalike.representations.representation import Representation

MOST_SCORED = 6000
"""Up to this size, a query is compared with every row in full."""
N_FOLLOWED, _MOST_STEPS = 48, 8


def least(values: Array, count: int) -> Array:
    """Find the places of the least values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(values, count)[:count]


@dataclass(frozen=True)
class Gallery:
    """Each cue's matrix, with a row for each of a collection's pictures."""

    distance: Distance
    matrices: Mapping[Representation, Matrix]
    channels: int
    codes: Mapping[Representation, Codes] = field(default_factory=dict)
    """In a large gallery, those of the cues that pick the rows worth scoring."""

    def __len__(self) -> int:
        return len(next(iter(self.matrices.values())))

    def __getitem__(self, row: int) -> Descriptors:
        return {cue: matrix[np.array([row])][0] for cue, matrix in self.matrices.items()}

    def held(self) -> "Gallery":
        """Return it with its paged matrices held open, for work that reads most rows often."""
        matrices = {
            c: m.held() if isinstance(m, PagedMatrix) else m for c, m in self.matrices.items()
        }
        return replace(self, matrices=matrices)

    def take(self, rows: Array) -> "Gallery":
        """Read what the distance needs of some rows."""
        matrices = {cue: self.matrices[cue][rows] for cue in self.distance.cues}
        return Gallery(self.distance, matrices, self.channels)

    def take_each(self, lists: Sequence[Array]) -> Iterator["Gallery"]:
        """`take` each of several lists of rows. Those on disk are read together, for speed."""
        if not any(isinstance(self.matrices[cue], PagedMatrix) for cue in self.distance.cues):
            yield from map(self.take, lists)
            return
        together, start = self.take(np.concatenate(lists)).matrices, 0
        for stop in accumulate(map(len, lists)):
            own = {cue: np.asarray(matrix)[start:stop] for cue, matrix in together.items()}
            yield Gallery(self.distance, own, self.channels)
            start = stop

    def distances(self, one: Descriptors) -> Array:
        """Measure from one picture to every row, in full."""
        parts = {cue: cue.scan(one[cue], self.matrices[cue]) for cue in self.distance.cues}
        return self.distance.combine(parts)

    def rough_distances(self, cue: Representation, descriptor: Array) -> Array:
        """Measure by one cue, with its codes if it has any. Only the order is of use."""
        if cue in self.codes:
            return self.codes[cue].distances(descriptor)
        return cue.scan(descriptor, self.matrices[cue])

    def nearest_view(
        self,
        views: Sequence[Descriptors],
        among: Array | None = None,
        neighbours: Array | None = None,
    ) -> tuple[Array, Array]:
        """Return each row's distance to the nearest view, and the rows that were scored in full.

        In a large gallery those are a shortlist, and then the `neighbours` of the best so far.
        The others follow by their codes. Rows outside the mask `among` are infinitely far.
        """

        def exact(gallery: Gallery) -> Array:
            return np.asarray(np.min([gallery.distances(view) for view in views], axis=0))

        cue, is_open = (
            self.distance.shortlister,
            np.ones(len(self), bool) if among is None else among.copy(),
        )
        if cue is None or is_open.sum() <= MOST_SCORED or not (cue.is_short or cue in self.codes):
            rows = np.flatnonzero(is_open)
            scores = exact(self if among is None else self.take(rows))
            found = np.full(len(self), np.inf, scores.dtype)
            found[rows] = scores
            return found, rows
        found = reduce(np.minimum, (self.rough_distances(cue, view[cue]) for view in views))
        found[~is_open] = np.inf
        rows = np.sort(least(found, cue.shortlist))
        scores, start, edge = exact(self.take(rows)), found[rows].min(), np.ptp(found[rows]) + 1
        for _ in range(_MOST_STEPS if neighbours is not None else 0):
            assert neighbours is not None
            is_open[rows] = False
            near = np.unique(neighbours[rows[least(scores, N_FOLLOWED)]])
            if not len(near := near[is_open[near]]):
                break
            rows, scores = np.append(rows, near), np.append(scores, exact(self.take(near)))
        found = (found - start) / edge + np.float32(scores.max())
        found[rows] = scores
        return found, np.sort(rows)
