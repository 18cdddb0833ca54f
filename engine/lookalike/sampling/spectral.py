"""A Gibbs sampler of equation 4 for spectral histograms, whole or in a subspace."""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.representations.spectral import SpectralRepresentation
from lookalike.sampling.chain import Gibbs, Start
from lookalike.sampling.spectral_kernel import N_UNIFORMS, Goal, Lattice, Move, visit
from lookalike.spectral import histograms as spectral
from lookalike.spectral.filters import TAP_UNIT, Filter

# By number of channels: (the channels that move together, the coordinate that this changes).
# Brightness moves as one, since changing red, green and blue in turn would pass through wrong hues.
_MOVES = {
    1: [([0], [1])],
    3: [([0, 1, 2], [0, 1, 0]), ([0], [1, -1, 0]), ([2], [0, -1, 1])],
}
_VISITS_AT_A_TIME = 2048
_INTENSITY_WEIGHT = 10
_OUTSIDE_WEIGHT = 10
_BURN_IN_ABOVE = 0.3


def edge_weights(filters: tuple[Filter, ...], cumulative: Array) -> Array:
    """What an error in the count below each edge costs. The last of each row is always right.

    Weighting by the gaps between edges makes D an integral over the responses, which pulls far ones
    as hard as near ones: without it, smooth textures freeze into speckle. Large filters move little
    for one pixel, and so get more weight; so do the levels that the target never reaches.
    """
    weights = np.zeros(cumulative.shape)
    for row, one in zip(weights, filters, strict=True):
        gain = _INTENSITY_WEIGHT if one.taps.size == 1 else TAP_UNIT / np.linalg.norm(one.taps)
        row[:-1] = gain * np.gradient(spectral.edges(one))
    n_pixels = cumulative[0, -1]
    weights[cumulative % n_pixels == 0] *= _OUTSIDE_WEIGHT
    return np.asarray(weights / n_pixels)


class SpectralGibbs(Gibbs):
    n_steps = 40
    warm = 0.7
    hottest, coldest = 25, 0.03

    def __init__(
        self,
        representation: SpectralRepresentation,
        target: Pixels,
        start: Start,
        *,
        guided: bool = False,
    ) -> None:
        """A subspace barely sees the bins that white noise fills, and so gives it no slope to go
        down. A `guided` chain burns in on the whole histograms until it first gets cool."""
        self._start, self._filters = start, representation.filters
        values = np.atleast_3d(start.pixels).copy()
        height, width, n_channels = values.shape
        # Rows are an odd number of cache lines long, or a window's would all compete for a few.
        responses = np.zeros((height, len(self._filters), -(-width // 16) * 16 | 16), np.int32)
        for index, response in enumerate(spectral.responses(start.pixels, self._filters)):
            responses[:, index, :width] = np.rint(response) + spectral.origin(self._filters[index])
        counts = spectral.histograms(start.pixels, self._filters).ravel()
        table = spectral.BIN_TABLE, spectral.STEP_BITS
        self.lattice = Lattice(values, responses, counts, *table, start.n_levels - 1)
        self._moves = [self._move(*move) for move in _MOVES[n_channels]]
        wanted, nothing = spectral.histograms(target, self._filters), np.empty((0, 0), np.float32)
        cumulative = wanted.cumsum(axis=1)
        weights = np.sqrt(edge_weights(self._filters, cumulative), dtype=np.float32)
        whole = self._goal = Goal(cumulative.ravel().astype(float), weights.ravel(), nothing)
        self._later: Goal | None = None
        if representation.subspace is not None:
            self.n_steps, self.coldest = 50, 0.001
            basis = np.array(representation.subspace.orthonormal.basis, np.float32, order="C")
            self._later = Goal(np.sqrt(wanted).ravel(), nothing.ravel(), basis)
            self._goal = whole if guided else self._later
        self._pending: list[tuple[int, Array]] = []

    def _move(self, channels: list[int], axis: list[int]) -> Move:
        shape, stride = self.lattice.values.shape, self.lattice.responses.shape[2]
        parts = []
        for index, one in enumerate(self._filters):
            taps = spectral.wrapped(one.taps * one.weights(shape[2])[channels].sum(), shape)
            rows, columns = np.nonzero(taps)
            offsets = (rows * len(self._filters) + index) * stride
            first_bins = np.full(len(rows), index * spectral.N_BINS)
            parts.append([offsets, columns, taps[rows, columns], first_bins])
        table = np.hstack(parts).astype(np.int32)
        offsets, columns, _, first_bins = table.view(np.uint32)
        return Move(np.array(channels), np.array(axis), offsets, columns, table[2], first_bins)

    @property
    def image(self) -> Pixels:
        return self.lattice.values.reshape(self._start.pixels.shape).copy()

    def residual(self) -> Array:
        """The vector whose squared length is D."""
        goal, counts = self._goal, self.lattice.counts
        if len(goal.basis):
            return np.asarray(goal.basis @ (np.sqrt(counts) - goal.target), np.float32)
        cumulative = counts.reshape(len(self._filters), -1).cumsum(axis=1).ravel()
        return np.asarray(goal.weights * (cumulative - goal.target), np.float32)

    def draw(self, temperature: float) -> bool:
        rng = self._start.rng
        if self._later is not None and temperature < _BURN_IN_ABOVE:
            self._goal = self._later
        if not self._pending:
            free = np.flatnonzero(~self._start.frozen)
            n_parts = max(1, -(-len(free) // _VISITS_AT_A_TIME))
            parts = np.array_split(rng.permutation(free), n_parts)
            self._pending = [(m, np.sort(part)) for part in parts for m in range(len(self._moves))]
        index, sites = self._pending.pop()
        move, uniforms = self._moves[index], rng.random((len(sites), N_UNIFORMS))
        visit(self.lattice, self._goal, move, self.residual(), sites, uniforms, temperature)
        return not self._pending
