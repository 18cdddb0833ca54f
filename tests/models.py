"""Small models with random weights in their makers' formats, and the real ones if installed."""

import hashlib
import json
import os
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from lookalike.networks.catalogue import MODELS, TOKENIZER, WEIGHTS, MakersFile
from lookalike.networks.installed import problem
from lookalike.networks.network import Gradient, Network
from lookalike.networks.transformer import patchify, resized_rgb, unpatchify

WIDTH, HEAD_WIDTH, N_LAYERS, TEXT_LENGTH = 32, 8, 3, 12
VOCABULARY = ["<pad>", "</s>", "<unk>", "a", "red", "bus", "rough", "grey", "stone", "an", "s"]


def require(name):
    """Skip a test of a real model that is missing. A missing `vision` can be made to fail."""
    if reason := problem(name):
        required = name == "vision" and os.environ.get("LOOKALIKE_REQUIRE_MODELS") == "1"
        (pytest.fail if required else pytest.skip)(reason)


class _Weights(dict):
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def add(self, name, *shape, mean=0.0, spread=0.3):
        self[name] = self.rng.normal(mean, spread, shape).astype(np.float32)

    def linear(self, name, n_outputs, *inputs):
        self.add(f"{name}.weight", n_outputs, *inputs, spread=np.prod(inputs) ** -0.5)
        self.add(f"{name}.bias", n_outputs)

    def norm(self, name):
        self.add(f"{name}.weight", WIDTH, mean=1)
        self.add(f"{name}.bias", WIDTH)

    def mlp(self, name):
        self.linear(f"{name}.mlp.fc1", 4 * WIDTH, WIDTH)
        self.linear(f"{name}.mlp.fc2", WIDTH, 4 * WIDTH)


def vision_weights():
    weights = _Weights(0)
    weights.add("embeddings.cls_token", 1, 1, WIDTH)
    weights.add("embeddings.position_embeddings", 1, 26, WIDTH)
    weights.linear("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14)
    weights.norm("layernorm")
    for layer in (f"encoder.layer.{n}" for n in range(N_LAYERS)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            weights.linear(f"{layer}.attention.{name}", WIDTH, WIDTH)
        for n in (1, 2):
            weights.norm(f"{layer}.norm{n}")
            weights.add(f"{layer}.layer_scale{n}.lambda1", WIDTH, mean=0.7)
        weights.mlp(layer)
    return dict(weights)


def words_weights():
    weights = _Weights(1)
    for tower in ("vision_model", "text_model"):
        for layer in (f"{tower}.encoder.layers.{n}" for n in range(N_LAYERS)):
            for name in ("q", "k", "v", "out"):
                weights.linear(f"{layer}.self_attn.{name}_proj", WIDTH, WIDTH)
            for n in (1, 2):
                weights.norm(f"{layer}.layer_norm{n}")
            weights.mlp(layer)
    weights.linear("vision_model.embeddings.patch_embedding", WIDTH, 3, 16, 16)
    weights.add("vision_model.embeddings.position_embedding.weight", 9, WIDTH)
    weights.norm("vision_model.post_layernorm")
    weights.add("vision_model.head.probe", 1, 1, WIDTH, spread=1)
    weights.add("vision_model.head.attention.in_proj_weight", 3 * WIDTH, WIDTH)
    weights.add("vision_model.head.attention.in_proj_bias", 3 * WIDTH)
    weights.linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    weights.norm("vision_model.head.layernorm")
    weights.mlp("vision_model.head")
    weights.add("text_model.embeddings.token_embedding.weight", len(VOCABULARY), WIDTH, spread=1)
    weights.add("text_model.embeddings.position_embedding.weight", TEXT_LENGTH, WIDTH)
    weights.norm("text_model.final_layer_norm")
    weights.linear("text_model.head", WIDTH, WIDTH)
    return dict(weights)


def _tokenizer():
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    vocabulary = {word: number for number, word in enumerate(VOCABULARY)}
    return {
        "version": "1.0",
        "added_tokens": [{"id": 1, "content": "</s>", "special": True, **flags}],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    }


def use_small_models(folder, monkeypatch):
    """Write the makers' files in `folder / name`, and put them in the catalogue."""
    monkeypatch.delenv("LOOKALIKE_MODELS", raising=False)
    for name, weights in (("vision", vision_weights()), ("words", words_weights())):
        (folder / name).mkdir(parents=True)
        save_file(weights, folder / name / WEIGHTS)
        if name == "words":
            (folder / name / TOKENIZER).write_text(json.dumps(_tokenizer()))
        contents = {
            file.name: (folder / name / file.name).read_bytes() for file in MODELS[name].files
        }
        files = tuple(
            MakersFile(file, len(content), hashlib.sha256(content).hexdigest())
            for file, content in contents.items()
        )
        monkeypatch.setitem(MODELS, name, replace(MODELS[name], files=files, head_width=HEAD_WIDTH))
    return folder


_PATCH = 8
_FILTERS = np.random.default_rng(0).normal(size=(3 * _PATCH**2, 16)).astype(np.float32) / 400


def _patches(pixels):
    rows, columns = (max(side // _PATCH, 1) for side in pixels.shape[:2])
    return patchify(resized_rgb(pixels, rows * _PATCH, columns * _PATCH), _PATCH) - 128, (
        rows,
        columns,
    )


def _energies(pixels):
    patches, grid = _patches(pixels)
    return np.square(patches @ _FILTERS).reshape(*grid, -1)


def _mean_energy(pixels, *_):
    return _energies(pixels).mean(axis=(0, 1))


def _differentiable(picture, layer):
    patches, grid = _patches(picture)

    def backward(at_code):
        gradient = unpatchify(2 * (patches @ _FILTERS * at_code) @ _FILTERS.T / len(patches), grid)
        return gradient if picture.ndim == 3 else gradient.sum(axis=2)

    return _mean_energy(picture), backward


SMALL_NETWORK = Network(
    key="small/1",
    side=64,
    embed=_mean_energy,
    patch_tokens=_energies,
    gradient=Gradient(code=_differentiable, patch_side=_PATCH),
)
"""One layer of 16 random filters, squared and pooled."""
