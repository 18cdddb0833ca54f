"""Re-ranking on the neighbour graph: what is near many of a query's neighbours rises."""

from typing import NamedTuple, Self

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.neighbours.graph import N_NEIGHBOURS, Graph
from lookalike.neighbours.links import affinities, local_scaling

ALPHA = 0.95
_SEED_RANKS = 1.5
_RELAXATION, _FINE, _ROUGH = 1.4, 1e-9, 1e-4


@compiled(fastmath=True)
def _push(
    links: tuple[Array, Array, Array, Array],
    least: float,
    left: Array,
    queue: Array,
    count: int,
    is_queued: Array,
    found: Array,
) -> None:
    """Solve (I - ALPHA S) found = left by over-relaxation, visiting rows with more than `least`.

    S is the weights, times both their ends' norms. `queue` is a ring that starts with `count` rows.
    """
    values, columns, starts, norms = links
    n, head = len(left), 0
    while count:
        row, head, count = queue[head], (head + 1) % n, count - 1
        step, is_queued[row] = _RELAXATION * left[row], False
        found[row] += step
        left[row] -= step
        step *= ALPHA * norms[row]
        for link in range(starts[row], starts[row + 1]):
            other = columns[link]
            left[other] += step * values[link] * norms[other]
            if abs(left[other]) > least and not is_queued[other]:
                queue[(head + count) % n], is_queued[other] = other, True
                count += 1


class Diffusion(NamedTuple):
    """A graph's `Links`, with each row's normalising factor and its `local_scaling`."""

    values: Array
    columns: Array
    starts: Array
    norms: Array
    local_scaling: Array

    @classmethod
    def of(cls, graph: Graph, reach: int) -> Self:
        links = affinities(graph, reach)
        norms = np.add.reduceat(links.values, links.starts[:-1]) ** -0.5
        return cls(*links, norms, local_scaling(graph))

    def spread(self, seeds: Array, *, roughly: bool = False) -> Array:
        """Diffuse (n_rows,) seeds. Done `roughly`, it stays near them in any graph."""
        is_queued, queue, found = seeds != 0, np.empty(len(seeds), np.int32), np.zeros(len(seeds))
        first = np.flatnonzero(is_queued)
        queue[: len(first)] = first
        least = _ROUGH if roughly else _FINE
        _push(self[:4], least, seeds.copy(), queue, len(first), is_queued, found)
        return found


def seeds_among(rows: Array, distances: Array) -> tuple[Array, Array]:
    """Pick the nearest of some rows, and give them weights that fall quickly with the rank."""
    nearest = rows[np.argsort(distances, kind="stable")[:N_NEIGHBOURS]]
    return nearest, np.exp(-np.arange(1, len(nearest) + 1) / _SEED_RANKS)
