"""The `vision` network's tokens for a picture, and their gradient with respect to the pixels.

Integer products have no gradient, so this runs the installed weights in floating point.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from lookalike.errors import ImageError, require_count
from lookalike.images.pixels import Array
from lookalike.jobs import serial_blas
from lookalike.networks.installed import Loaded, read_file
from lookalike.networks.network import Backward
from lookalike.networks.transformer import (
    Block,
    Encoder,
    Grid,
    Norm,
    gelu,
    softmax,
    standardised,
    unpatchify,
)
from lookalike.networks.vision import SPREAD, offsets_for, patches_for


def unit_length(vectors: Array) -> tuple[Array, Backward]:
    """Scale (..., width) vectors to unit length."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9
    units = vectors / lengths
    return units, lambda at: (at - units * np.vecdot(at, units)[..., None]) / lengths


class Coder:
    """Get it from `load_coder`."""

    def __init__(self, encoder: Encoder, arrays: Mapping[str, Array]) -> None:
        assert encoder.projection is not None
        self._encoder, self._projection, self._arrays = encoder, encoder.projection, arrays
        self.n_layers, self._side = len(encoder.blocks), math.isqrt(len(encoder.projection) // 3)
        self._offsets = lru_cache(4)(
            lambda grid: offsets_for(arrays["class_token"], arrays["positions"], grid)
        )

    def class_token(self, picture: Array, layer: int) -> tuple[Array, Backward]:
        """Return one layer's (width,) class token, and the way back to the pixels."""
        [[token]], backward = self.tokens(picture, [layer])
        return token, lambda at_token: backward([at_token[None]])

    def tokens(
        self, picture: Array, layers: Sequence[int]
    ) -> tuple[list[Array], Callable[[Sequence[Array]], Array]]:
        """Return some layers' tokens, and a map from gradients at them to the one at the pixels.

        Args:
            picture: Grey or colour on 0..255, whose sides are whole numbers of patches.
            layers: Rising, and counted from 1. Each gives (1 + n_patches, width) tokens, but the
                last gives only its class token, as (1, width).
        """
        require_count("layer", layers[-1], 1, self.n_layers)
        grid, steps, outputs = self._grid(picture), [], {}
        final = Norm(self._arrays["final.weight"], self._arrays["final.bias"])
        colour = np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3))
        with serial_blas():
            patches = patches_for(colour.astype(self._projection.dtype), self._side)
            tokens = patches @ self._projection + self._offsets(grid)
            for layer, block in enumerate(self._encoder.blocks[: layers[-1]], 1):
                n_kept = 1 if layer == layers[-1] else len(tokens)
                tokens, through_attention = _attend(tokens, block, self._encoder.n_heads, n_kept)
                tokens, through_mlp = _feed_forward(tokens, block)
                steps.append((layer, through_attention, through_mlp))
                if layer in layers:
                    outputs[layer] = _normalise(tokens, final)

        def backward(at_outputs: Sequence[Array]) -> Array:
            gradient = np.zeros_like(tokens)
            with serial_blas():
                for layer, through_attention, through_mlp in reversed(steps):
                    if layer in outputs:
                        at_output = at_outputs[layers.index(layer)].astype(tokens.dtype)
                        gradient = gradient + outputs[layer][1](at_output)
                    gradient = through_attention(through_mlp(gradient))
                gradient = unpatchify(gradient[1:] @ self._projection.T, grid) / SPREAD
            return np.asarray(gradient if picture.ndim == 3 else gradient.sum(axis=2))

        return [found for found, _ in outputs.values()], backward

    def _grid(self, picture: Array) -> Grid:
        height, width = picture.shape[:2]
        if height % self._side or width % self._side:
            raise ImageError(f"its sides are not multiples of {self._side}")
        return height // self._side, width // self._side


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
