"""Cues on the pretrained networks' features."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lookalike.features.extractor import Computed
from lookalike.features.learned import (
    LEARNED_STEPS,
    Learned,
    Meanings,
    covered_patches,
    patch_tokens,
)
from lookalike.images.pixels import Array
from lookalike.networks import words
from lookalike.ranking.cue import Cue
from lookalike.ranking.evidence import Evidence, Part
from lookalike.ranking.vector_cues import int8_distances

_TOKENS = Computed("patch tokens", patch_tokens)
_MATCHING_COSINE, _NATS_PER_COSINE = 0.7, 25


class LearnedDistance(Cue):
    """Half the squared distance between `Learned` features: a weighted sum of cosine distances."""

    key, title, ignores_size = "squared", "Subject and material", True

    def __init__(self, extractor: Learned) -> None:
        self.extractor = extractor

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return np.concatenate(features)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return int8_distances(descriptor, matrix, 2 * LEARNED_STEPS**2)

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        """Give each of the picture's patch tokens its cosine with the nearest sought one."""
        ours, theirs = sought.features(_TOKENS), picture.features(_TOKENS)
        if sought.mask is not None:
            ours = ours[covered_patches(sought.mask, ours.shape)]
        cosines = (theirs @ ours.reshape(-1, ours.shape[-1]).T).max(axis=2)
        shape = picture.pixels.shape[:2]
        step = max(shape) / max(cosines.shape)
        return Evidence((cosines - _MATCHING_COSINE) * _NATS_PER_COSINE, step, shape, step)


class Wording(Cue):
    """Minus the cosine between a text and each picture, as the `words` network embeds them."""

    key = "cosine"

    def __init__(self) -> None:
        self.extractor = Meanings()

    def pack(self, features: Sequence[Array], channels: int) -> Array:
        return np.concatenate(features, dtype=np.float32)

    def describe_text(self, text: str) -> Array:
        return _embedded(words.load_text_embedder(), text)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(-(matrix @ descriptor))


@lru_cache(maxsize=1)  # marks repeat the search, and so the text
def _embedded(embedder: words.TextEmbedder, text: str) -> Array:
    return embedder.embed(text)
