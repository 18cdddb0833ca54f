"""Samplers for the colour histogram: Gibbs, and recolouring as few pixels as possible.

In equation 4, D is the number of pixels that are too many for their cells: one less the
intersection that Search ranks by, times the number of pixels.
"""

import math
from functools import reduce

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.colour import n_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.histograms import CellShares, quantise
from lookalike.sampling.chain import Chain, Gibbs, Start

_VISITS_IN_AN_ADVANCE = 32_768


@compiled(allocates=True)
def _redraw_cells(
    cells: Array, excess: Array, volumes: Array, sites: Array, uniforms: Array, temperature: float
) -> None:
    """Redraw each site's cell. At a temperature of 0, only a pixel that is too many moves."""
    total, lacking = volumes.sum(), (volumes * (excess < 0)).sum()
    cost = math.exp(-1 / temperature) if temperature else 0.0
    for visit in range(len(sites)):
        old = cells[sites[visit]]
        if not temperature and excess[old] <= 0:
            continue
        excess[old] -= 1
        lacking += volumes[old] * (excess[old] == -1)
        # A cell that lacks pixels takes this one for nothing, and any other for 1 more of D.
        is_lacking = uniforms[visit, 0] * (lacking + cost * (total - lacking)) < lacking
        remaining, new = int(uniforms[visit, 1] * (lacking if is_lacking else total - lacking)), -1
        while remaining >= 0:
            new += 1
            remaining -= volumes[new] * ((excess[new] < 0) == is_lacking)
        lacking -= volumes[new] * (excess[new] == -1)
        excess[new] += 1
        cells[sites[visit]] = new


class _Cells:
    """A picture, with each pixel's cell and each cell's excess of pixels."""

    def __init__(self, representation: CellShares, code: Array, start: Start) -> None:
        self._rng, channels = start.rng, n_channels(start.pixels)
        n_levels = representation.histogram.n_levels(channels)
        self._shape, self.pixels = (n_levels,) * channels, start.pixels.copy()
        self._bounds = -(-256 * np.arange(n_levels + 1) // n_levels)
        self._volumes = reduce(np.multiply.outer, [np.diff(self._bounds)] * channels).ravel()
        self._cells = quantise(start.pixels, n_levels).ravel().astype(np.int64)
        wanted = np.diff(np.rint(code.cumsum() / code.sum() * len(self._cells)), prepend=0)
        self._excess = np.bincount(self._cells, minlength=len(code)) - wanted.astype(np.int64)
        self.free = np.flatnonzero(~start.frozen)

    def redraw(self, sites: Array, temperature: float) -> None:
        before, uniforms = self._cells[sites], self._rng.random((len(sites), 2))
        _redraw_cells(self._cells, self._excess, self._volumes, sites, uniforms, temperature)
        moved = sites if temperature else sites[self._cells[sites] != before]
        levels = np.transpose(np.unravel_index(self._cells[moved], self._shape))
        colours = self._rng.integers(self._bounds[levels], self._bounds[levels + 1])
        self.pixels.reshape(len(self._cells), -1)[moved] = colours


class HistogramGibbs(Gibbs):
    """A step redraws every pixel once, from its exact conditional."""

    n_steps, warm = 40, 0.8
    hottest, coldest = 3, 0.03

    def __init__(self, representation: CellShares, code: Array, start: Start) -> None:
        self._cells, self._rng = _Cells(representation, code, start), start.rng
        self._pending = self._cells.free[:0]

    @property
    def image(self) -> Pixels:
        return self._cells.pixels.copy()

    def draw(self, temperature: float) -> bool:
        if not len(self._pending):
            self._pending = self._rng.permutation(self._cells.free)
        sites, self._pending = np.split(self._pending, [_VISITS_IN_AN_ADVANCE])
        self._cells.redraw(sites, float(temperature))
        return not len(self._pending)


class Recolouring(Chain):
    """It moves only the pixels that are too many for their cells, which is not equation 4."""

    n_steps = 25

    def __init__(self, representation: CellShares, code: Array, start: Start) -> None:
        self._cells = _Cells(representation, code, start)
        self._order = start.rng.permutation(self._cells.free)

    @property
    def image(self) -> Pixels:
        return self._cells.pixels.copy()

    def advance(self, cooled: float) -> bool:
        self._cells.redraw(self._order[: math.ceil((cooled + 0.02) * len(self._order))], 0.0)
        return True
