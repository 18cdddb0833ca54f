"""The `vision` network's code for a picture, and its gradient with respect to the pixels.

Integer products have no gradient, so this runs the installed weights in floating point.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from lookalike.errors import ImageError, require_count
from lookalike.images.pixels import Array
from lookalike.jobs import serial_blas
from lookalike.networks.installed import Loaded, read_file
from lookalike.networks.patches import Grid, joined
from lookalike.networks.transformer import Block, Encoder, Norm, gelu, softmax, standardised
from lookalike.networks.vision import SPREAD, offsets_for, patches_for

Backward = Callable[[Array], Array]
"""From the gradient at a step's output to the gradient at its input."""


def _cosine_loss(code: Array, target: Array) -> tuple[float, Array]:
    length = np.linalg.norm(code)
    ours, theirs = code / length, target / np.linalg.norm(target)
    return float(1 - ours @ theirs), (ours * (ours @ theirs) - theirs) / length


class Coder:
    """Get it from `load_coder`. A picture's code is its class token at some layer."""

    def __init__(self, encoder: Encoder, arrays: Mapping[str, Array]) -> None:
        assert encoder.projection is not None
        self._encoder, self._projection, self._arrays = encoder, encoder.projection, arrays
        self.n_layers, self._side = len(encoder.blocks), math.isqrt(len(encoder.projection) // 3)
        self._offsets = lru_cache(4)(
            lambda grid: offsets_for(arrays["class_token"], arrays["positions"], grid)
        )

    def code(self, picture: Array, layer: int) -> Array:
        """The code, (width,), of a picture as it is.

        Args:
            picture: Grey or colour on 0..255, whose sides are whole numbers of patches.
            layer: Counted from 1.
        """
        with serial_blas():
            return self._forward(picture, layer)[0]

    def loss(self, picture: Array, layer: int, target: Array) -> tuple[float, Array]:
        """Return 1 less the cosine of a picture's code and a target, and its gradient by pixel.

        Args:
            picture: As for `code`.
            layer: Counted from 1.
            target: (width,), another picture's code at that layer.
        """
        with serial_blas():
            code, steps = self._forward(picture, layer)
            value, gradient = _cosine_loss(code, target.astype(code.dtype))
            gradient = gradient[None]
            for backward in reversed(steps):
                gradient = backward(gradient)
            gradient = joined(gradient[1:] @ self._projection.T, self._grid(picture)) / SPREAD
        return value, gradient if picture.ndim == 3 else gradient.sum(axis=2)

    def _grid(self, picture: Array) -> Grid:
        height, width = picture.shape[:2]
        if height % self._side or width % self._side:
            raise ImageError(f"its sides are not multiples of {self._side}")
        return height // self._side, width // self._side

    def _forward(self, picture: Array, layer: int) -> tuple[Array, list[Backward]]:
        require_count("layer", layer, 1, self.n_layers)
        offsets, steps = self._offsets(self._grid(picture)), []
        colour = np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3))
        tokens = patches_for(colour.astype(self._projection.dtype), self._side) @ self._projection
        tokens += offsets
        for number, block in enumerate(self._encoder.blocks[:layer], 1):
            n_kept = 1 if number == layer else len(tokens)
            tokens, through_attention = _attend(tokens, block, self._encoder.n_heads, n_kept)
            tokens, through_mlp = _feed_forward(tokens, block)
            steps += [through_attention, through_mlp]
        final = Norm(self._arrays["final.weight"], self._arrays["final.bias"])
        tokens, through_norm = _normalise(tokens, final)
        return tokens[0], [*steps, through_norm]


def _normalise(tokens: Array, norm: Norm) -> tuple[Array, Backward]:
    standard, factors = standardised(tokens)

    def backward(gradient: Array) -> Array:
        gradient = gradient * norm.gain
        along = (gradient * standard).mean(axis=1, keepdims=True)
        centred = gradient - gradient.mean(axis=1, keepdims=True)
        return np.asarray((centred - standard * along) * factors)

    return standard * norm.gain + norm.bias, backward


def _attend(tokens: Array, block: Block, n_heads: int, n_kept: int) -> tuple[Array, Backward]:
    """Only the first `n_kept` tokens go on."""

    def by_head(rows: Array) -> Array:
        return rows.reshape(len(rows), n_heads, -1).swapaxes(0, 1)

    def by_token(heads: Array) -> Array:
        return heads.swapaxes(0, 1).reshape(heads.shape[1], -1)

    normal, through_norm = _normalise(tokens, block.attention_norm)
    queries, keys, values = map(by_head, np.split(block.qkv(normal), 3, axis=1))
    queries, scale = queries[:, :n_kept], keys.shape[2] ** -0.5
    weights = softmax(queries @ keys.mT * scale)

    def backward(gradient: Array) -> Array:
        at_heads = by_head(gradient @ block.merge.weight.T)
        at_weights = at_heads @ values.mT
        at_scores = weights * (at_weights - np.vecdot(at_weights, weights)[..., None]) * scale
        at_queries = np.zeros_like(keys)
        at_queries[:, :n_kept] = at_scores @ keys
        parts = at_queries, at_scores.mT @ queries, weights.mT @ at_heads
        at_tokens = through_norm(np.hstack(list(map(by_token, parts))) @ block.qkv.weight.T)
        at_tokens[:n_kept] += gradient
        return at_tokens

    return tokens[:n_kept] + block.merge(by_token(weights @ values)), backward


def _feed_forward(tokens: Array, block: Block) -> tuple[Array, Backward]:
    normal, through_norm = _normalise(tokens, block.mlp_norm)
    wide, slopes = gelu(block.widen(normal))

    def backward(gradient: Array) -> Array:
        at_wide = gradient @ block.narrow.weight.T * slopes
        return np.asarray(gradient + through_norm(at_wide @ block.widen.weight.T))

    return tokens + block.narrow(wide), backward


def _load() -> Coder:
    from safetensors.numpy import load

    from lookalike.networks.graph import from_graph

    encoder = from_graph(read_file("vision", "images.onnx"))
    return Coder(encoder, load(read_file("vision", "images.safetensors")))


load_coder = Loaded("vision", _load)
"""Call it for the installed network's coder, or get a `ModelError`."""
