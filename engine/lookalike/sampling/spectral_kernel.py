"""The inner loop of the Gibbs sampler for spectral histograms.

A visit weighs a few proposed colours in place of all of them. They are drawn near the neighbours'
colours, and each is weighted to undo its chance of being proposed. Choosing among them and the
present colour is then a Gibbs step on all of these together, which leaves equation 4 exactly
invariant. A colour's axes are green, and red and blue less green, so that brightness moves as one.
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array
from lookalike.spectral.histograms import N_BINS, STEP_BITS

N_CANDIDATES = 5  # the present colour, and the proposals
ROOT_WEIGHT = 3.0
_N_CENTRES = 6  # the four neighbours, and the middles of opposite ones
_LEAST_SPREAD, _SPREAD = 0.4, 0.15  # in levels, and as a share of the neighbours' range
_inline = compiled(fastmath=True, inlined=True)
_u32, _u64, _i32, _f32 = np.uint32, np.uint64, np.int32, np.float32


class Proposals(NamedTuple):
    """The buffers that `_propose` fills."""

    changes: Array  # (N_CANDIDATES, n_channels), of which the first is none
    weights: Array
    centres: Array  # (n_channels, _N_CENTRES), less the present colour
    spreads: Array


def allocate_proposals(n_channels: int) -> Proposals:
    changes = np.zeros((N_CANDIDATES, n_channels), np.int32)
    centres = np.zeros((n_channels, _N_CENTRES), np.int32)
    return Proposals(changes, np.zeros(len(changes)), centres, np.zeros(n_channels))


def draw_uniforms(rng: np.random.Generator, n_visits: int, n_channels: int) -> Array:
    """Draw each proposal's centre and axes. Row 0 holds the spread and the choice instead."""
    return rng.random((n_visits, N_CANDIDATES, 1 + n_channels))


@_inline
def _coordinate(values: Array, y: int, x: int, axis: int) -> np.int32:
    own = _i32(values[y, x, axis])
    return own if values.shape[2] == 1 or axis == 1 else own - _i32(values[y, x, 1])


@_inline
def _fill_centres(values: Array, y: int, x: int, axis: int, centres: Array) -> np.int32:
    """Note one axis of the centres, and return their range. Only the neighbours decide them."""
    height, width = values.shape[:2]
    above = below = left = right = _i32(0)
    if height > 1:
        above = _coordinate(values, y - 1, x, axis)
        below = _coordinate(values, y + 1 - height, x, axis)
    if width > 1:
        left = _coordinate(values, y, x - 1, axis)
        right = _coordinate(values, y, x + 1 - width, axis)
    places = (above, below, left, right, (above + below) // 2, (left + right) // 2)
    for centre in range(_N_CENTRES):
        centres[axis, centre] = places[centre] - _coordinate(values, y, x, axis)
    return max(above, below, left, right) - min(above, below, left, right)


@_inline
def _offset(uniform: float, spread: float) -> int:
    """Draw a whole number from a symmetric distribution whose tails reach every level."""
    rank = 2 * uniform - 1
    return math.floor(spread * rank / max(1 - abs(rank), 1e-4) + 0.5)


@_inline
def _chance(offset: int, spread: float) -> float:
    """Say how likely `_offset` is to give this number, but for a constant factor."""
    return spread / ((spread + abs(offset)) ** 2 - 0.25) if offset else 1 / (spread + 0.5)


@_inline
def _propose(values: Array, top: int, y: int, x: int, uniforms: Array, proposals: Proposals) -> int:
    """Fill in the distinct changes of a pixel that stay within 0..`top`, and count them."""
    changes, weights, centres, spreads = proposals
    n_axes, n = values.shape[2], 0
    for axis in range(n_axes):
        roughness = _fill_centres(values, y, x, axis, centres)
        spreads[axis] = _LEAST_SPREAD + _SPREAD * roughness * uniforms[0, 0] ** 2
    for one in range(N_CANDIDATES):
        centre = math.floor(uniforms[one, 0] * _N_CENTRES)
        for axis in range(n_axes):
            offset = _offset(uniforms[one, 1 + axis], spreads[axis])
            changes[n, axis] = centres[axis, centre] + offset if one else 0
        chance = 0.0
        for centre in range(_N_CENTRES):
            product = 1.0
            for axis in range(n_axes):
                product *= _chance(changes[n, axis] - centres[axis, centre], spreads[axis])
            chance += product
        if n_axes > 1:
            changes[n, 0] += changes[n, 1]
            changes[n, 2] += changes[n, 1]
        fits, twin, weights[n] = True, n, 0
        for channel in range(n_axes):
            fits &= 0 <= np.int32(values[y, x, channel]) + changes[n, channel] <= top
        for earlier in range(n):
            is_same = True
            for channel in range(n_axes):
                is_same &= changes[earlier, channel] == changes[n, channel]
            twin = earlier if is_same else twin
        weights[twin] += 1 / chance
        n += fits and twin == n
    return n


class Lattice(NamedTuple):
    """A picture, with its filters' responses and histograms."""

    values: Array  # (height, width, n_channels)
    responses: Array  # (height, n_filters, at least width) flattened, plus their filters' origins
    counts: Array  # (n_filters * N_BINS,)
    table: Array  # the bin of each response
    top: int  # the brightest level


class Stencil(NamedTuple):
    """The responses that follow a pixel, filter after filter."""

    offsets: Array  # of each response's row and filter, from the pixel's
    columns: Array
    taps: Array
    starts: Array  # (n_filters + 1,)
    colours: Array  # (n_filters, n_channels)


class HistogramGoal(NamedTuple):
    """Whole histograms to match.

    D is `ROOT_WEIGHT` times the squared length of `sqrt(counts) - roots`, plus the sum of
    `edge_weights * excess ** 2`.
    """

    roots: Array  # (n_filters * N_BINS,), like the next two
    edge_weights: Array
    excess: Array  # the cumulative counts, less the wanted ones
    moved: Array  # (n_candidates, n_filters * N_BINS): a buffer for each one's change in that


class SubspaceGoal(NamedTuple):
    """A projection of histograms to match. D is the squared length of `residual`."""

    roots: Array  # (n_filters * N_BINS,)
    basis: Array  # (n_components, n_filters * N_BINS)
    residual: Array  # basis @ (sqrt(counts) - roots)
    shifts: Array  # (n_candidates, n_components): a buffer for each one's change in that
    steps: Array  # (n_filters * N_BINS,): a buffer for the change in each count's square root


class Buffers(NamedTuple):
    """What a visit notes as it goes."""

    places: Array  # (n_taps,): where the responses that follow the pixel lie
    hits: Array  # (n_taps, 2): the response and the tap of each that may change its bin
    gains: Array  # (n_filters, n_candidates): the change in the colour that each filter sees
    tallies: Array  # (n_candidates, n_filters * N_BINS): the hits' histograms
    energies: Array  # (n_candidates,)


def allocate_buffers(stencil: Stencil) -> Buffers:
    n_taps, n_filters = len(stencil.taps), len(stencil.colours)
    return Buffers(
        np.zeros(n_taps, _u32),
        np.zeros((n_taps, 2), _i32),
        np.zeros((n_filters, N_CANDIDATES), _i32),
        np.zeros((N_CANDIDATES, n_filters * N_BINS), _i32),
        np.zeros(N_CANDIDATES),
    )


@_inline
def _locate(
    values: Array, n_responses: int, stencil: Stencil, y: int, x: int, places: Array
) -> None:
    """Find the responses that follow a pixel, in a picture that wraps round."""
    size, start = _u32(n_responses), _u32(y * (n_responses // len(values)))
    offsets, columns, width = stencil.offsets, stencil.columns, _u32(values.shape[1])
    for t in range(len(places)):
        # Unsigned, so subtracting too much gives a huge number, and the lesser is the wrapped one.
        row, column = _u32(start + offsets[t]), _u32(_u32(x) + columns[t])
        places[t] = min(row, _u32(row - size)) + min(column, _u32(column - width))


@_inline
def _tally(responses: Array, table: Array, stencil: Stencil, buffers: Buffers, n: int) -> None:
    """Under each of `n` candidates, bin the responses that any of them moves to another bin."""
    places, hits, gains, tallies = buffers.places, buffers.hits, buffers.gains, buffers.tallies
    bits, taps = _u32(STEP_BITS), stencil.taps
    for c in range(n):
        for b in range(tallies.shape[1]):
            tallies[c, b] = 0
    for f in range(len(gains)):
        low, high, n_hits = _i32(0), _i32(0), _u64(0)
        for c in range(n):
            low, high = min(low, gains[f, c]), max(high, gains[f, c])
        # Most responses are in one bin at both extremes, and so at every level between.
        for t in range(stencil.starts[f], stencil.starts[f + (low != high)]):
            response, tap = responses[places[t]], taps[t]
            hits[n_hits, 0], hits[n_hits, 1] = response, tap
            lowest, highest = _u32(response + low * tap), _u32(response + high * tap)
            n_hits += _u64(table[lowest >> bits] != table[highest >> bits])
        first = _u64(f * N_BINS)
        for hit in range(n_hits):
            response, tap = hits[hit, 0], hits[hit, 1]
            for c in range(n):
                tallies[c, first + table[_u32(response + gains[f, c] * tap) >> bits]] += 1


@_inline
def _rise_of_whole(goal: HistogramGoal, counts: Array, tallies: Array, candidate: int) -> float:
    """Find how much a candidate adds to D, but for a term that all of them share."""
    roots, weights, excess = goal.roots, goal.edge_weights, goal.excess
    before, after, moved = tallies[0], tallies[candidate], goal.moved[candidate]
    total = _i32(0)
    for b in range(len(counts)):  # each filter's changes add up to nothing
        moved[b] = total = _i32(total + after[b] - before[b])
    transport = overlap = _f32(0)
    for b in range(len(counts)):
        transport += weights[b] * _f32(moved[b]) * _f32(_i32(2 * excess[b] + moved[b]))
        count = _f32(_i32(counts[b] + after[b] - before[b]))
        overlap += roots[b] * (math.sqrt(count) - math.sqrt(_f32(counts[b])))
    return float(transport - 2 * ROOT_WEIGHT * overlap)  # the counts' sum does not change


@_inline
def _rise_in_subspace(goal: SubspaceGoal, counts: Array, tallies: Array, candidate: int) -> float:
    """Find how much a candidate adds to D, and note its shift of the residual."""
    before, after, shift, steps = tallies[0], tallies[candidate], goal.shifts[candidate], goal.steps
    for b in range(len(counts)):
        count = _f32(_i32(counts[b] + after[b] - before[b]))
        steps[b] = math.sqrt(count) - math.sqrt(_f32(counts[b]))
    basis, residual, rise = goal.basis, goal.residual, _f32(0)
    for k in range(len(shift)):
        total = _f32(0)
        for b in range(len(steps)):
            total += basis[k, b] * steps[b]
        shift[k] = total
        rise += total * (residual[k] + residual[k] + total)
    return float(rise)


@_inline
def _choose(energies: Array, weights: Array, n: int, temperature: float, uniform: float) -> int:
    lowest = total = 0.0
    for c in range(n):
        lowest = min(lowest, energies[c])
    for c in range(n):
        total += math.exp((lowest - energies[c]) / temperature) * weights[c]
        energies[c] = total
    chosen = 0
    while chosen < n - 1 and uniform * total >= energies[chosen]:
        chosen += 1
    return chosen


@compiled(fastmath=True)
def visit(
    lattice: Lattice,
    stencil: Stencil,
    whole: HistogramGoal | None,
    subspace: SubspaceGoal | None,
    proposals: Proposals,
    buffers: Buffers,
    sites: Array,
    uniforms: Array,
    temperature: float,
) -> None:
    """Redraw each site in turn, keeping the responses, the counts and their errors in step.

    One of the two goals is None, and its branches are not compiled.
    """
    values, counts, responses = lattice.values, lattice.counts, lattice.responses
    places, _, gains, tallies, energies = buffers
    taps, starts, changes = stencil.taps, stencil.starts, proposals.changes
    for v in range(len(sites)):
        y, x = sites[v] // values.shape[1], sites[v] % values.shape[1]
        n = _propose(values, lattice.top, y, x, uniforms[v], proposals)
        if n == 1:
            continue
        for f in range(len(gains)):
            for c in range(1, n):
                gains[f, c] = 0
                for channel in range(values.shape[2]):
                    gains[f, c] += stencil.colours[f, channel] * changes[c, channel]
        _locate(values, len(responses), stencil, y, x, places)
        _tally(responses, lattice.table, stencil, buffers, n)
        energies[0] = 0
        for c in range(1, n):
            if whole is not None:
                energies[c] = _rise_of_whole(whole, counts, tallies, c)
            if subspace is not None:
                energies[c] = _rise_in_subspace(subspace, counts, tallies, c)
        chosen = _choose(energies, proposals.weights, n, temperature, uniforms[v, 0, 1])
        if chosen:
            for f in range(len(gains)):
                gain = gains[f, chosen]
                for t in range(starts[f], starts[f + (gain != 0)]):
                    responses[places[t]] += gain * taps[t]
            for b in range(len(counts)):
                counts[b] += tallies[chosen, b] - tallies[0, b]
                if whole is not None:
                    whole.excess[b] += whole.moved[chosen, b]
            if subspace is not None:
                for k in range(len(subspace.residual)):
                    subspace.residual[k] += subspace.shifts[chosen, k]
            for channel in range(values.shape[2]):
                values[y, x, channel] += changes[chosen, channel]
