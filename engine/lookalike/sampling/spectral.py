"""A Gibbs sampler of equation 4 for spectral histograms, whole or in a subspace."""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Start
from lookalike.sampling.guesses import draw_uniforms, room_for_guesses
from lookalike.sampling.spectral_kernel import Goal, Lattice, Stencil, visit
from lookalike.spectral import histograms as spectral
from lookalike.spectral.filters import Filter

ROOT_WEIGHT = 2.0
_EDGE_WEIGHT, _OUTSIDE_WEIGHT = 2, 10
_VISITS_AT_A_TIME = 1024
_LEAST_PARTS = 8


def edge_weights(filters: tuple[Filter, ...], cumulative: Array) -> Array:
    """Say what an error in the count below each edge costs. The last of a row is always right.

    Weighting by the gaps between edges makes this an integral over the responses, which pulls far
    ones as hard as near ones: without it, smooth textures freeze into speckle. The levels that the
    target never reaches get more weight.
    """
    weights = np.zeros(cumulative.shape)
    for row, one in zip(weights, filters, strict=True):
        row[:-1] = _EDGE_WEIGHT * np.gradient(spectral.edges(one))
    n_pixels = cumulative[0, -1]
    weights[cumulative % n_pixels == 0] *= _OUTSIDE_WEIGHT
    return np.asarray(weights / n_pixels)


class SpectralGibbs:
    """It draws at any temperature, at one size of picture and with one bank of filters."""

    def __init__(self, representation: FilterHistograms, target: Pixels, start: Start) -> None:
        self._start, filters = start, representation.filters
        values = np.atleast_3d(start.pixels).copy()
        height, width, n_channels = values.shape
        # Rows are an odd number of cache lines long, or a window's would all compete for a few.
        responses = np.zeros((height, len(filters), -(-width // 16) * 16 | 16), np.int32)
        for index, response in enumerate(spectral.responses(start.pixels, filters)):
            responses[:, index, :width] = np.rint(response) + spectral.origin(filters[index])
        counts = spectral.histograms(start.pixels, filters)
        self.lattice = Lattice(values, responses, counts, spectral.BIN_TABLE, start.n_levels - 1)
        self._stencil, self._room = _stencil(filters, self.lattice), room_for_guesses(n_channels)
        wanted, subspace = spectral.histograms(target, filters), representation.subspace
        weights = edge_weights(filters, wanted.cumsum(axis=1)).astype(np.float32)
        rows = np.empty((0, wanted.size)) if subspace is None else subspace.orthonormal.basis
        basis = np.array(rows, np.float32, order="C")
        self._goal = Goal(wanted, np.sqrt(wanted, dtype=np.float32), ROOT_WEIGHT, weights, basis)
        self._free = np.flatnonzero(~start.frozen)
        self._pending = self._free[:0]

    @property
    def image(self) -> Pixels:
        return self.lattice.values.reshape(self._start.pixels.shape).copy()

    @property
    def n_free(self) -> int:
        return len(self._free)

    def _root_errors(self) -> Array:
        return np.asarray(np.sqrt(self.lattice.counts) - np.sqrt(self._goal.wanted)).ravel()

    @property
    def mean_energy(self) -> float:
        """D for each number that is matched. In equilibrium it is near half the temperature."""
        goal, errors = self._goal, self._root_errors()
        if len(goal.basis):
            return float(np.square(goal.basis @ errors).mean())
        excess = (self.lattice.counts - goal.wanted).cumsum(axis=1).ravel().astype(float)
        return float((ROOT_WEIGHT * errors**2 + goal.edge_weights.ravel() * excess**2).mean())

    def draw(self, temperature: float, n_visits: int) -> None:
        """Redraw so many pixels. None comes up again before all the others have."""
        rng, parts, n_left = self._start.rng, [], n_visits if self.n_free else 0
        while n_left:
            if not len(self._pending):
                self._pending = rng.permutation(self._free)
            # In order, for the cache's sake; but a few at a time, or the top would do all the work.
            count = min(
                n_left, _VISITS_AT_A_TIME, len(self._pending), self.n_free // _LEAST_PARTS + 1
            )
            parts.append(np.sort(self._pending[:count]))
            self._pending, n_left = self._pending[count:], n_left - count
        sites = np.concatenate([self._free[:0], *parts])
        uniforms = draw_uniforms(rng, len(sites), self.lattice.values.shape[2])
        residual = np.asarray(self._goal.basis @ self._root_errors(), np.float32)
        visit(
            self.lattice,
            self._stencil,
            self._goal,
            residual,
            self._room,
            sites,
            uniforms,
            temperature,
        )


def _stencil(filters: tuple[Filter, ...], lattice: Lattice) -> Stencil:
    shape, stride, parts = lattice.values.shape, lattice.responses.shape[2], []
    for index, one in enumerate(filters):
        taps = spectral.wrapped(one.taps, shape)
        rows, columns = np.nonzero(taps)
        parts.append([(rows * len(filters) + index) * stride, columns, taps[rows, columns]])
    table = np.hstack(parts).astype(np.int32)
    offsets, columns = table[:2].view(np.uint32)
    starts = np.cumsum([0, *(len(part[0]) for part in parts)], dtype=np.uint64)
    colours = np.array([one.weights(shape[2]) for one in filters], np.int32)
    return Stencil(offsets, columns, table[2], starts, colours)
