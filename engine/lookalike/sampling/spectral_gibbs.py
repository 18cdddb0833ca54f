"""The Gibbs sampler of equation 4 for spectral histograms, whole or in a subspace.

One pixel at a time cannot move a shape. So while it is hot, the sampler draws a reduced picture,
where a pixel is a shape, and it gains detail as it cools. A coarse filter of the code, reduced
alike, gives such a picture its histogram: the sampler knows nothing but the code.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load on first use
from PIL import Image

from lookalike.images.pixels import Array, Pixels, resize
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Gibbs, Start, blend
from lookalike.sampling.spectral_kernel import (
    N_CANDIDATES,
    ROOT_WEIGHT,
    HistogramGoal,
    Lattice,
    Stencil,
    SubspaceGoal,
    allocate_buffers,
    allocate_proposals,
    draw_uniforms,
    visit,
)
from lookalike.spectral import histograms as spectral
from lookalike.spectral.filters import Filter

_EDGE_WEIGHT, _OUTSIDE_WEIGHT = 1.5, 10
_VISITS_AT_A_TIME = 1024
_LEAST_PARTS = 8


class Level(NamedTuple):
    """A range of temperatures, and the size of picture and of filters that is drawn within it."""

    above: float
    """The temperature at which it gives way to the next."""
    reduction: int
    reach: float
    """The radius of its largest filter. A coarser level has seen to what larger ones would."""
    sweeps: float
    """The most that a step takes, in a picture of the usual size."""
    low_energy: float
    """The mean energy, over the temperature, at which a step ends early."""
    burns_in: bool = True
    """Whether it matches whole histograms, since a subspace of them gives noise no slope."""


# These constants, and the weights above, were tuned on scikit-image's three textures, and on a few
# images each of COIL-100, Brodatz, ORL and Corel-1k.
_LEVELS = (
    Level(15, 16, 4, 120, 0.1),
    Level(6, 8, 4, 80, 0.2),
    Level(2.3, 4, 4, 40, 0.5),
    Level(0.9, 2, 6, 10, 1.2),
    Level(0.6, 1, 4, 2, 2),
    Level(0.3, 1, math.inf, 10, 3),
    Level(0.12, 1, math.inf, 5, 3),  # the last at which edges still move
    Level(0, 1, math.inf, 1, 3, burns_in=False),
)
_LEAST_SIDE = 8
_MOST_IDLE_SWEEPS = 4  # in a step that is too hot for the coarsest picture that there is
# A larger picture gets fewer sweeps, as more of its places can mend each error at once.
_USUAL_PIXELS, _SWEEPS_POWER = 128**2, 0.8
_MOST_FILTER_REDUCTION = 4  # beyond it the code has no filter, and the same ones serve again
_KEPT_VARIANCE = 0.66
_VISITS_IN_AN_ADVANCE = 2048
_LAST_STRETCH = 4  # within this factor of the coldest, steps ask for no lower energy
_WRAPPED = 2  # pixels that enlarging needs from the opposite side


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
    """Gibbs at any temperature, for one size of picture and one bank of filters."""

    def __init__(
        self, filters: tuple[Filter, ...], roots: Array, start: Start, basis: Array | None = None
    ) -> None:
        """`roots` is the (n_filters, N_BINS) square roots of the wanted shares.

        With an orthonormal (n_components, roots.size) `basis`, only their projection is wanted.
        """
        self._start = start
        values = np.atleast_3d(start.pixels).copy()
        height, width, n_channels = values.shape
        # Rows are an odd number of cache lines long, or a window's would all compete for a few.
        responses = np.zeros((height, len(filters), -(-width // 16) * 16 | 16), np.int32)
        for index, response in enumerate(spectral.responses(start.pixels, filters)):
            responses[:, index, :width] = np.rint(response) + spectral.origin(filters[index])
        counts = spectral.histograms(start.pixels, filters).ravel()
        top = start.n_levels - 1
        self.lattice = Lattice(values, responses.ravel(), counts, spectral.BIN_TABLE, top)
        self._stencil = _stencil(filters, values.shape, responses.shape[2])
        self._goal: HistogramGoal | SubspaceGoal = (
            _histogram_goal(filters, roots, counts, height * width)
            if basis is None
            else _subspace_goal(roots, basis, height * width)
        )
        self._proposals = allocate_proposals(n_channels)
        self._buffers = allocate_buffers(self._stencil)
        self._free = np.flatnonzero(~start.frozen)
        self._pending = self._free[:0]

    @property
    def image(self) -> Pixels:
        return self.lattice.values.reshape(self._start.pixels.shape).copy()

    @property
    def n_free(self) -> int:
        return len(self._free)

    def _root_errors(self) -> Array:
        return np.asarray(np.sqrt(self.lattice.counts) - self._goal.roots)

    @property
    def mean_energy(self) -> float:
        """D for each number that is matched. In equilibrium it is near half the temperature."""
        goal, errors = self._goal, self._root_errors()
        if isinstance(goal, SubspaceGoal):
            return float(np.square(goal.basis @ errors).mean())
        transport = goal.edge_weights * np.square(goal.excess, dtype=float)
        return float((ROOT_WEIGHT * errors**2 + transport).mean())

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
        whole = self._goal if isinstance(self._goal, HistogramGoal) else None
        subspace = self._goal if isinstance(self._goal, SubspaceGoal) else None
        if subspace:
            subspace.residual[:] = subspace.basis @ self._root_errors()  # rounding must not add up
        state = self.lattice, self._stencil, whole, subspace, self._proposals, self._buffers
        visit(*state, sites, uniforms, float(temperature))


def _histogram_goal(
    filters: tuple[Filter, ...], roots: Array, counts: Array, n_pixels: int
) -> HistogramGoal:
    wanted = spectral.wanted_counts(roots, n_pixels)
    return HistogramGoal(
        np.sqrt(wanted.ravel()).astype(np.float32),
        edge_weights(filters, wanted.cumsum(axis=1)).ravel().astype(np.float32),
        (counts - wanted.ravel()).cumsum(dtype=np.int32),
        np.zeros((N_CANDIDATES, wanted.size), np.int32),
    )


def _subspace_goal(roots: Array, basis: Array, n_pixels: int) -> SubspaceGoal:
    return SubspaceGoal(
        np.ravel(roots * math.sqrt(n_pixels)).astype(np.float32),
        np.array(basis, np.float32, order="C"),
        np.zeros(len(basis), np.float32),
        np.zeros((N_CANDIDATES, len(basis)), np.float32),
        np.zeros(roots.size, np.float32),
    )


def _stencil(filters: tuple[Filter, ...], shape: tuple[int, ...], stride: int) -> Stencil:
    """List the filters' taps, for a picture whose rows of responses are `stride` long."""
    parts = []
    for index, one in enumerate(filters):
        taps = spectral.wrapped(one.taps, shape)
        rows, columns = np.nonzero(taps)
        parts.append([(rows * len(filters) + index) * stride, columns, taps[rows, columns]])
    table = np.hstack(parts).astype(np.int32)
    offsets, columns = table[:2].view(np.uint32)
    starts = np.cumsum([0, *(len(part[0]) for part in parts)], dtype=np.uint64)
    colours = np.array([one.weights(shape[2]) for one in filters], np.int32)
    return Stencil(offsets, columns, table[2], starts, colours)


class CoarseToFine(Gibbs):
    """Gibbs through the levels. A step ends once D is low for its temperature, or out of sweeps."""

    n_steps, warm = 40, 0.7
    hottest, coldest = 40, 0.02

    def __init__(self, representation: FilterHistograms, code: Array, start: Start) -> None:
        self._subspace, self._start = representation.subspace, start
        self._filters, self._roots = representation.kept_histograms(code)
        most = max(min(start.frozen.shape) // _LEAST_SIDE, 1)
        self._coarsest = min(_coarsest_reduction(self._filters, self._roots), most)
        if representation.subspace is not None:
            self.n_steps, self.coldest = 56, 0.001
        self._level: Level | None = None
        self._sampler: SpectralGibbs | None = None
        self._n_visits = 0

    @property
    def image(self) -> Pixels:
        pixels, frozen = self._start.pixels, self._start.frozen
        if self._sampler is None:
            return pixels.copy()
        drawn = _enlarged(self._sampler.image, *frozen.shape)
        return blend(frozen, pixels, drawn)

    def draw(self, temperature: float) -> bool:
        level = self._level_at(temperature)
        if self._sampler is None or level != self._level:
            self._sampler, self._level = self._sampler_for(level), level
        sampler = self._sampler
        share = min(1, _USUAL_PIXELS / self._start.frozen.size) ** _SWEEPS_POWER
        most = math.ceil(level.sweeps * sampler.n_free * share)
        count = min(max(most - self._n_visits, 0), _VISITS_IN_AN_ADVANCE)
        sampler.draw(temperature, count)
        self._n_visits += count
        enough = level.low_energy * max(temperature, _LAST_STRETCH * self.coldest)
        if ended := self._n_visits >= most or sampler.mean_energy < enough:
            self._n_visits = 0
        return ended

    def _level_at(self, temperature: float) -> Level:
        level = next(one for one in _LEVELS if temperature > one.above)
        if level.reduction <= self._coarsest:
            return level
        # The picture cannot be reduced so far, and gets no more visits for that.
        allowed = next(one for one in _LEVELS if one.reduction <= self._coarsest)
        sweeps = level.sweeps * (allowed.reduction / level.reduction) ** 2
        return allowed._replace(sweeps=min(sweeps, _MOST_IDLE_SWEEPS))

    def _sampler_for(self, level: Level) -> SpectralGibbs:
        frozen, reduction = self._start.frozen, level.reduction
        height, width = (round(side / reduction) for side in frozen.shape)
        pixels, held = (
            resize(picture, height, width, Image.Resampling.BOX)
            for picture in (self.image, frozen.astype(np.float32))
        )
        start = replace(self._start, pixels=pixels, frozen=held > 0.5)
        if self._subspace is not None and not level.burns_in:
            return SpectralGibbs(
                self._filters, self._roots, start, self._subspace.orthonormal.basis
            )
        seen = self._filters_at(level)
        return SpectralGibbs(tuple(seen.values()), self._roots[list(seen)], start)

    def _filters_at(self, level: Level) -> dict[int, Filter]:
        """Choose a level's filters, by the place of the histogram that each is to match.

        Large ones are reduced with the picture. If the picture has large shapes, the gradients
        stay as they are: they then ask for too smooth a picture, which pulls its shapes together.
        """
        factor = min(level.reduction, _MOST_FILTER_REDUCTION)
        greatest_unchanged = 1 if level.reduction > 2 or self._coarsest > 4 else 0
        seen = {}
        for place, one in enumerate(self._filters):
            if factor == 1 or one.reach <= greatest_unchanged:
                seen[place] = one
            elif one.reach >= 2 * factor:
                seen[place] = one.reduced(factor)
        near = {place: one for place, one in seen.items() if one.reach <= level.reach}
        return near or dict(enumerate(self._filters))


def _coarsest_reduction(filters: tuple[Filter, ...], roots: Array) -> int:
    """Find the greatest reduction that keeps most of the variance of a picture with this code.

    An isotropic filter's variance is a sum over octaves of frequency, whose powers are fitted.
    """
    side, rows, variances = 64, [], []
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    octaves = np.floor(-np.log2(2 * frequencies.clip(1 / side, 0.5))).clip(0, 4)
    for one, counts in zip(filters, spectral.wanted_counts(roots, 10**6), strict=True):
        if one.tags.family in ("intensity", "log"):
            gains = np.abs(np.fft.rfft2(spectral.wrapped(one.taps, (side, side)))) ** 2
            rows.append([gains[octaves == octave].mean() for octave in range(5)])
            variances.append(spectral.variance(one, counts) + 0.1)
    if not rows:
        return 1
    powers = scipy.optimize.nnls(np.array(rows) / np.c_[variances], np.ones(len(rows)))[0]
    kept = powers[::-1].cumsum()[::-1] >= _KEPT_VARIANCE * powers.sum()
    return int(2 ** (kept.sum() - 1))


def _enlarged(pixels: Pixels, height: int, width: int) -> Pixels:
    """Enlarge a picture that wraps round, so that it gets no seam at its edges."""
    if pixels.shape[:2] == (height, width):
        return pixels
    margins = [(_WRAPPED, _WRAPPED)] * 2 + [(0, 0)] * (pixels.ndim - 2)
    box = (_WRAPPED, _WRAPPED, _WRAPPED + pixels.shape[1], _WRAPPED + pixels.shape[0])
    padded = Image.fromarray(np.pad(pixels, margins, "wrap"))
    return np.asarray(padded.resize((width, height), Image.Resampling.BICUBIC, box))
