"""The inner loop of the Gibbs sampler for spectral histograms.

Weighing all 256 levels of a pixel would cost 256 recounts. So a visit weighs its present level and
a few guesses near a neighbour's, each divided by its chance of being guessed. That is a Gibbs step
on the level and the guesses together, and leaves equation 4 exactly invariant.
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array

N_GUESSES = 4
N_UNIFORMS = N_GUESSES + 3
"""For each visit: the guesses, their centre, their spread, and the choice."""

_SPREAD = 0.5

_kernel = compiled(fastmath=True, error_model="numpy")
_u32, _i32, _f32 = np.uint32, np.int32, np.float32


class Lattice(NamedTuple):
    values: Array  # (height, width, n_channels)
    responses: Array  # (height, n_filters, at least width), each plus its filter's origin
    counts: Array  # (n_filters * n_bins,)
    table: Array
    step_bits: int
    top: int  # the brightest level


class Move(NamedTuple):
    """A change of one level in some of a pixel's channels, and the responses that follow it."""

    channels: Array
    axis: Array  # weights of the channels: the coordinate that this move alone changes
    offsets: Array  # of each response's row and filter, from the pixel's
    columns: Array
    taps: Array
    first_bins: Array  # of each response's filter


class Goal(NamedTuple):
    """With an empty `basis`, D is the squared length of `weights * (cumsum(counts) - target)`.

    Otherwise it is that of `(sqrt(counts) - target) @ basis`.
    """

    target: Array
    weights: Array
    basis: Array


@_kernel
def _coordinate(values: Array, axis: Array, y: int, x: int) -> int:
    total = 0
    for channel in range(len(axis)):
        total += axis[channel] * values[y, x, channel]
    return total


@_kernel
def _aim(values: Array, axis: Array, y: int, x: int, uniforms: Array) -> tuple[int, float]:
    """Where guesses centre and how far they spread. Only the neighbours may decide that."""
    height, width = values.shape[:2]
    above = below = left = right = 0
    if height > 1:
        above = _coordinate(values, axis, y - 1, x)
        below = _coordinate(values, axis, y + 1 - height, x)
    if width > 1:
        left = _coordinate(values, axis, y, x - 1)
        right = _coordinate(values, axis, y, x + 1 - width)
    upright, level = (above + below) // 2, (left + right) // 2
    centres = (above, below, left, right, upright, upright, level, level)
    roughness = max(above, below, left, right) - min(above, below, left, right)
    return centres[int(8 * uniforms[-3])], 0.7 + _SPREAD * roughness * uniforms[-2]


@_kernel
def _rank(distance: float, spread: float) -> float:
    """The guesses' distribution function, on -1..1. Its tails reach every level."""
    return distance / (spread + abs(distance))


@_kernel
def _guess(
    lattice: Lattice, move: Move, y: int, x: int, uniforms: Array, deltas: Array, weights: Array
) -> int:
    """Fill in the distinct changes to weigh, the first of which is none, and count them."""
    centre, spread = _aim(lattice.values, move.axis, y, x, uniforms)
    centre -= _coordinate(lattice.values, move.axis, y, x)
    least, most = -lattice.top, lattice.top
    for channel in move.channels:
        value = int(lattice.values[y, x, channel] + 0)
        least, most = max(least, -value), min(most, lattice.top - value)
    low, high = _rank(least - 0.5 - centre, spread), _rank(most + 0.5 - centre, spread)
    n = delta = 0
    for guess in range(N_GUESSES + 1):
        at = 0
        while at < n and deltas[at] != delta:
            at += 1
        if at == n:
            deltas[n], weights[n] = delta, 0
            n += 1
        away = delta - centre
        weights[at] += 1 / (_rank(away + 0.5, spread) - _rank(away - 0.5, spread))
        rank = low + (high - low) * uniforms[guess]
        delta = min(max(centre + math.floor(spread * rank / (1 - abs(rank)) + 0.5), least), most)
    return n


@_kernel
def _locate(lattice: Lattice, move: Move, y: int, x: int, places: Array) -> None:
    size, width = _u32(lattice.responses.size), _u32(lattice.values.shape[1])
    start, left = _u32(y * lattice.responses[0].size), _u32(x)
    offsets, columns = move.offsets, move.columns
    for t in range(len(places)):
        # Unsigned, so subtracting too much gives a huge number, and the lesser is the wrapped one.
        row, column = _u32(start + offsets[t]), _u32(left + columns[t])
        places[t] = min(row, _u32(row - size)) + min(column, _u32(column - width))


@_kernel
def _count_changes(
    lattice: Lattice, move: Move, places: Array, deltas: Array, hits: Array, changes: Array
) -> None:
    """What each change but the first would add to every count."""
    responses, table, taps = lattice.responses.ravel(), lattice.table, move.taps
    bits, low, high, n_hits = _u32(lattice.step_bits), deltas.min(), deltas.max(), np.uint64(0)
    # Most responses are in one bin at both extremes, and so at every level between.
    for t in range(len(places)):
        response, tap = responses[places[t]], taps[t]
        lowest, highest = _u32(response + low * tap), _u32(response + high * tap)
        hits[n_hits] = t
        n_hits += np.uint64(table[lowest >> bits] != table[highest >> bits])
    for c in range(1, len(deltas)):
        row, delta = changes[c], deltas[c]
        row[:] = 0
        for t in hits[:n_hits]:
            response, first = responses[places[t]], move.first_bins[t]
            row[first + table[_u32(response) >> bits]] -= 1
            row[first + table[_u32(response + delta * taps[t]) >> bits]] += 1


@_kernel
def _shift(goal: Goal, counts: Array, change: Array, scratch: Array, shift: Array) -> None:
    """How a change of the counts moves the vector whose squared length is D."""
    if len(goal.basis):
        for j in range(len(counts)):
            scratch[j] = math.sqrt(_f32(counts[j] + change[j])) - math.sqrt(_f32(counts[j]))
        np.dot(goal.basis, scratch, shift)
    else:
        running = _i32(0)  # each filter's changes add up to nothing, so it need not be reset
        for j in range(len(counts)):
            running = _i32(running + change[j])
            shift[j] = _f32(running) * goal.weights[j]


@_kernel
def _choose(energies: Array, weights: Array, temperature: float, uniform: float) -> int:
    lowest, total = energies.min(), 0.0
    for c in range(len(energies)):
        total += math.exp((lowest - energies[c]) / temperature) * weights[c]
        energies[c] = total
    for c in range(len(energies) - 1):
        if uniform * total < energies[c]:
            return c
    return len(energies) - 1


@_kernel
def visit(
    lattice: Lattice,
    goal: Goal,
    move: Move,
    residual: Array,
    sites: Array,
    uniforms: Array,
    temperature: float,
) -> None:
    """Redraw each site in turn, keeping the responses, the counts and the residual in step."""
    counts, responses, taps = lattice.counts, lattice.responses.ravel(), move.taps
    places, hits = np.empty(len(taps), _u32), np.empty(len(taps), _u32)
    deltas, weights = np.empty(N_GUESSES + 1, _i32), np.empty(N_GUESSES + 1)
    changes, energies = np.empty((len(deltas), len(counts)), _i32), np.empty(len(deltas))
    shifts, scratch = np.empty((len(deltas), len(residual)), _f32), np.empty(len(counts), _f32)
    for v in range(len(sites)):
        y, x = sites[v] // lattice.values.shape[1], sites[v] % lattice.values.shape[1]
        n = _guess(lattice, move, y, x, uniforms[v], deltas, weights)
        _locate(lattice, move, y, x, places)
        _count_changes(lattice, move, places, deltas[:n], hits, changes)
        energies[0] = 0
        for c in range(1, n):
            shift, energy = shifts[c], _f32(0)
            _shift(goal, counts, changes[c], scratch, shift)
            for k in range(len(residual)):
                energy += shift[k] * (residual[k] + residual[k] + shift[k])
            energies[c] = energy
        chosen = _choose(energies[:n], weights, temperature, uniforms[v, -1])
        if chosen:
            delta, change, shift = deltas[chosen], changes[chosen], shifts[chosen]
            for j in range(len(counts)):
                counts[j] += change[j]
            for k in range(len(residual)):
                residual[k] += shift[k]
            for t in range(len(taps)):
                responses[places[t]] += delta * taps[t]
            for channel in move.channels:
                lattice.values[y, x, channel] += delta
