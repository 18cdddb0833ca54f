"""Reading the makers' checkpoints. Each gives an encoder, and the arrays around it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from lookalike.images.pixels import Array
from lookalike.networks.transformer import Block, Encoder, Linear, Norm

Part = tuple[Encoder, dict[str, Array]]


@dataclass(frozen=True)
class Tensors:
    """The tensors of a safetensors file whose names share a prefix."""

    file: Any
    prefix: str = ""

    @classmethod
    def open(cls, path: Path) -> "Tensors":
        return cls(safe_open(path, "np"))

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self.file.get_tensor(self.prefix + name))

    def under(self, name: str) -> "Tensors":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def numbered(self, name: str) -> Iterator["Tensors"]:
        names, each = self.file.keys(), (self.under(f"{name}.{number}") for number in count())
        return takewhile(lambda one: any(key.startswith(one.prefix) for key in names), each)

    def norm(self, name: str) -> Norm:
        return Norm(self[f"{name}.weight"], self[f"{name}.bias"])

    def linear(self, *names: str, scale: Array | float = 1) -> Linear:
        """Several layers side by side, with their outputs scaled."""
        weight = np.concatenate([self[f"{name}.weight"] for name in names]).T
        bias = np.concatenate([self[f"{name}.bias"] for name in names])
        return Linear(weight * scale, bias * scale)


def _projection(kernels: Array) -> Array:
    """Reorder (width, 3, side, side) weights for patches flattened as (side, side, 3)."""
    return kernels.transpose(2, 3, 1, 0).reshape(-1, len(kernels))


def _square(positions: Array) -> Array:
    side = math.isqrt(len(positions))
    return positions.reshape(side, side, -1)


def dinov2(tensors: Tensors, head_width: int) -> Part:
    blocks = [
        Block(
            layer.norm("norm1"),
            layer.under("attention.attention").linear("query", "key", "value"),
            layer.linear("attention.output.dense", scale=layer["layer_scale1.lambda1"]),
            layer.norm("norm2"),
            layer.linear("mlp.fc1"),
            layer.linear("mlp.fc2", scale=layer["layer_scale2.lambda1"]),
        )
        for layer in tensors.numbered("encoder.layer")
    ]
    first, final = tensors.under("embeddings"), tensors.norm("layernorm")
    patches, positions = first.under("patch_embeddings.projection"), first["position_embeddings"][0]
    arrays = {
        "class_token": first["cls_token"][0, 0] + positions[0],
        "positions": _square(positions[1:] + patches["bias"]),
        **_named("final", final),
    }
    return Encoder(blocks, len(final.gain) // head_width, _projection(patches["weight"])), arrays


def _siglip_blocks(tower: Tensors) -> list[Block]:
    return [
        Block(
            layer.norm("layer_norm1"),
            layer.under("self_attn").linear("q_proj", "k_proj", "v_proj"),
            layer.linear("self_attn.out_proj"),
            layer.norm("layer_norm2"),
            layer.linear("mlp.fc1"),
            layer.linear("mlp.fc2"),
        )
        for layer in tower.numbered("encoder.layers")
    ]


def siglip_images(tensors: Tensors, head_width: int) -> Part:
    tower = tensors.under("vision_model")
    first, head = tower.under("embeddings"), tower.under("head")
    to_query, to_key, to_value = np.split(head["attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(head["attention.in_proj_bias"], 3)
    n_heads = len(to_key) // head_width
    # The pooling's query is constant, so each head's score is one product with a token.
    query = (to_query @ head["probe"][0, 0] + query_bias) / head_width**0.5
    probes = (query[:, None] * to_key).reshape(n_heads, head_width, -1).sum(axis=1)
    positions = first["position_embedding.weight"] + first["patch_embedding.bias"]
    arrays = {
        "positions": _square(positions),
        "probes": probes,
        **_named("final", tower.norm("post_layernorm")),
        **_named("value", Linear(to_value.T, value_bias)),
        **_named("merge", head.linear("attention.out_proj")),
        **_named("mlp_norm", head.norm("layernorm")),
        **_named("widen", head.linear("mlp.fc1")),
        **_named("narrow", head.linear("mlp.fc2")),
    }
    projection = _projection(first["patch_embedding.weight"])
    return Encoder(_siglip_blocks(tower), n_heads, projection), arrays


def siglip_texts(tensors: Tensors, head_width: int) -> Part:
    tower = tensors.under("text_model")
    final = tower.norm("final_layer_norm")
    arrays = {
        "vocabulary": tower["embeddings.token_embedding.weight"].astype(np.float16),
        "positions": tower["embeddings.position_embedding.weight"],
        **_named("final", final),
        **_named("head", tower.linear("head")),
    }
    return Encoder(_siglip_blocks(tower), len(final.gain) // head_width), arrays


def _named(name: str, layer: Norm | Linear) -> dict[str, Array]:
    return {f"{name}.weight": layer[0], f"{name}.bias": layer[1]}
