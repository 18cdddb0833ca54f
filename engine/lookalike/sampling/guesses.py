"""The few colours that a visit of the Gibbs sampler weighs, in place of all of them.

They are guessed near the neighbours' colours, and each is weighted to undo its chance of being
guessed. Choosing among them and the present colour is then a Gibbs step on all of these together,
which leaves equation 4 exactly invariant. A colour's axes are green, and red and blue less green,
so that brightness moves as one.
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.compiling import compiled
from lookalike.images.pixels import Array

N_GUESSES = 4
_N_CENTRES = 6  # the four neighbours, and the middles of opposite ones
_LEAST_SPREAD, _SPREAD = 0.4, 0.15  # in levels, and as a share of the neighbours' range

_inline = compiled(fastmath=True, error_model="numpy", forceinline=True)


class Guesses(NamedTuple):
    """The room that `guess` works in."""

    changes: Array  # (N_GUESSES + 1, n_channels), of which the first is none
    weights: Array
    centres: Array  # (n_channels, _N_CENTRES), less the present colour
    spreads: Array


def room_for_guesses(n_channels: int) -> Guesses:
    changes = np.zeros((N_GUESSES + 1, n_channels), np.int32)
    centres = np.zeros((n_channels, _N_CENTRES), np.int32)
    return Guesses(changes, np.zeros(len(changes)), centres, np.zeros(n_channels))


def draw_uniforms(rng: np.random.Generator, n_visits: int, n_channels: int) -> Array:
    """Draw a row for each guess: its centre, then its axes. Row 0 has the spread and the choice."""
    return rng.random((n_visits, N_GUESSES + 1, 1 + n_channels))


@_inline
def _coordinate(values: Array, y: int, x: int, axis: int) -> int:
    own = int(np.int32(values[y, x, axis]))
    return own if values.shape[2] == 1 or axis == 1 else own - int(np.int32(values[y, x, 1]))


@_inline
def _aim(values: Array, y: int, x: int, axis: int, centres: Array) -> int:
    """Note one axis of the centres, and return their range. Only the neighbours decide them."""
    height, width = values.shape[:2]
    above = below = left = right = 0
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
def guess(values: Array, top: int, y: int, x: int, uniforms: Array, room: Guesses) -> int:
    """Fill in the distinct changes of a pixel that stay within 0..`top`, and count them."""
    changes, weights, centres, spreads = room
    n_axes, n = values.shape[2], 0
    for axis in range(n_axes):
        roughness = _aim(values, y, x, axis, centres)
        spreads[axis] = _LEAST_SPREAD + _SPREAD * roughness * uniforms[0, 0] ** 2
    for one in range(N_GUESSES + 1):
        centre = int(uniforms[one, 0] * _N_CENTRES)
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
