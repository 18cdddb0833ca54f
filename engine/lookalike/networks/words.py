"""The `words` network, SigLIP (Zhai et al., 2023), which puts pictures and texts in one space.

The product of a picture's vector and a text's says how well they go together. It is small even
for a good match, and only comparable with other products of a picture and a text.
"""

import string

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import serial_blas
from lookalike.networks.catalogue import TOKENIZER
from lookalike.networks.installed import Loaded, read_file
from lookalike.networks.runtime import OnnxEncoder
from lookalike.networks.transformer import gelu, patchify, resized_rgb, softmax

_END = "</s>"
# As `canonicalize_text` in its makers' big_vision: an underscore parts words, and the rest goes.
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation, "") | {"_": " "})


class ImageEmbedder:
    """Get it from `load_image_embedder`. Several threads may use it at once."""

    def __init__(self, network: OnnxEncoder) -> None:
        self._network = network

    def embed(self, pixels: Pixels) -> Array:
        """A unit vector, (width,), for a picture, which is squeezed to a square as in training.

        Args:
            pixels: (height, width) or (height, width, 3), on 0..255.
        """
        network, positions = self._network, self._network.arrays["positions"]
        side = len(positions) * network.patch_side
        patches = patchify(resized_rgb(pixels, side, side), network.patch_side) / 127.5 - 1
        (tokens,) = network.run(positions.reshape(len(patches), -1), patches, [network.n_layers])
        with serial_blas():
            # A head's weights add up to 1, so it may pool the tokens before taking their values.
            pooled = softmax(network.arrays["probes"] @ tokens.T) @ tokens
            n_heads = len(pooled)
            values = network.linear("value")(pooled).reshape(n_heads, n_heads, -1)
            vector = network.linear("merge")(values.diagonal().T.ravel())
            wide, _ = gelu(network.linear("widen")(network.norm("mlp_norm")(vector)))
            return _unit(vector + network.linear("narrow")(wide))


class TextEmbedder:
    """Get it from `load_text_embedder`. Several threads may use it at once."""

    def __init__(self, network: OnnxEncoder, tokenizer: bytes) -> None:
        from tokenizers import Tokenizer

        self._network = network
        self._tokenizer = Tokenizer.from_str(tokenizer.decode())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()  # `token_ids` pads, and refuses what is too long
        (self._end,) = self._tokenizer.encode(_END, add_special_tokens=False).ids

    def embed(self, text: str) -> Array:
        """A unit vector, (width,), for a text.

        Args:
            text: A description in English, of up to about 50 words. Case and punctuation do not
                count. A longer one is refused, so that no part of it is silently ignored.
        """
        network, ids = self._network, self.token_ids(text)
        offsets = network.arrays["vocabulary"][ids] + network.arrays["positions"]
        (last,) = network.run(offsets, None, [network.n_layers], only=len(ids) - 1)
        with serial_blas():
            return _unit(network.linear("head")(last[0]))

    def token_ids(self, text: str) -> list[int]:
        """Clean and tokenise a text, and pad it to the network's fixed length with the end mark."""
        # With no punctuation left, nothing that was typed can pass for a mark such as the end's.
        words = text.encode(errors="replace").decode().translate(_PUNCTUATION).lower().split()
        ids = self._tokenizer.encode(" ".join(words), add_special_tokens=False).ids
        if not words or not ids:
            raise LookalikeError("There are no words to search for. Type a description.")
        length = len(self._network.arrays["positions"])
        if len(ids) >= length:
            raise LookalikeError(
                f"The description is too long: only its first {(length - 1) * 100 // len(ids)}% "
                "can be read. Shorten it."
            )
        return ids + [self._end] * (length - len(ids))


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


load_image_embedder = Loaded(
    "words", lambda: ImageEmbedder(OnnxEncoder.installed("words", "images"))
)
"""Call it for the installed network's half for pictures, or get a `ModelError`."""

load_text_embedder = Loaded(
    "words",
    lambda: TextEmbedder(OnnxEncoder.installed("words", "texts"), read_file("words", TOKENIZER)),
)
"""Call it for the installed network's half for texts, or get a `ModelError`."""
