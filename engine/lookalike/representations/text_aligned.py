"""Pictures embedded in one space with texts, for search by words."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.networks import installed, words
from lookalike.representations.representation import Representation


class TextAlignedEmbedding(Representation):
    """(1, 768) float16: SigLIP's unit vector. The distance from a text is minus their cosine."""

    distance_key = "cosine"

    @property
    def key(self) -> str:
        return f"meaning/{installed.version('words')}"

    @property
    def problem(self) -> str | None:
        return installed.problem("words")

    def encode(self, pixels: Pixels) -> Array:
        return words.load_image_embedder().embed(pixels).astype(np.float16)[None]

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        return np.concatenate(codes, dtype=np.float32)

    def describe_text(self, text: str) -> Array:
        return _text_embedding(words.load_text_embedder(), text)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        return np.asarray(-(matrix @ descriptor))


@lru_cache(maxsize=1)  # marks repeat the search, and so the text
def _text_embedding(embedder: words.TextEmbedder, text: str) -> Array:
    return embedder.embed(text)
