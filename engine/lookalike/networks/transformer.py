"""The weights of a transformer encoder that normalises first, in the one form used here."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array

EPSILON = 1e-6
_GELU_SCALE, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


class Linear(NamedTuple):
    weight: Array  # (n_inputs, n_outputs)
    bias: Array

    def __call__(self, rows: Array) -> Array:
        return np.asarray(rows @ self.weight + self.bias)


class Norm(NamedTuple):
    """Layer normalisation, along the last axis."""

    gain: Array
    bias: Array

    def __call__(self, rows: Array) -> Array:
        return np.asarray(standardised(rows)[0] * self.gain + self.bias)


class Block(NamedTuple):
    attention_norm: Norm
    qkv: Linear
    """Gives queries, keys and values side by side."""
    merge: Linear
    mlp_norm: Norm
    widen: Linear
    narrow: Linear


@dataclass(frozen=True)
class Encoder:
    blocks: list[Block]
    n_heads: int
    projection: Array | None = None
    """(n_patch_samples, width): from a patch to its token, in an encoder of images."""


def standardised(rows: Array) -> tuple[Array, Array]:
    """Each row with mean 0 and variance 1, and the factors that it took."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    factors = (np.square(centred).mean(axis=-1, keepdims=True) + EPSILON) ** -0.5
    return centred * factors, factors


def gelu(values: Array) -> tuple[Array, Array]:
    """GELU in its tanh form, and its slope."""
    squares = values * values
    gates = 0.5 + 0.5 * np.tanh(values * (_GELU_SCALE + _GELU_SCALE * _GELU_CUBIC * squares))
    results = values * gates
    steepness = 2 * _GELU_SCALE + 6 * _GELU_SCALE * _GELU_CUBIC * squares
    return results, gates + results * (1 - gates) * steepness


def softmax(scores: Array) -> Array:
    """Along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
