"""Features from the pretrained networks."""

import numpy as np

from lookalike.features.extractor import Extractor
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.networks import installed, vision, words

LEARNED_STEPS = 200
"""The int8 steps in a unit of length."""
_BLOCK_WEIGHTS = np.sqrt([1, 0.5, 10])


def covered_patches(mask: Array, grid: tuple[int, ...]) -> Array:
    """Mark the patches of a (n_rows, n_columns) grid that a mask covers best."""
    cover = resize(mask.astype(np.float32), grid[0], grid[1])
    return np.asarray(cover >= cover.max() / 2)


def patch_tokens(pixels: Pixels) -> Array:
    """Return the last layer's (n_rows, n_columns, 384) tokens, at unit length."""
    [patches] = vision.load_vision().tokens(pixels, [vision.N_LAYERS]).patches
    return np.asarray(patches / np.linalg.norm(patches, axis=2, keepdims=True))


class Learned(Extractor):
    """(1, 3 * 384) int8: DINOv2's class token, its layer 9's mean, and its layer 6's spread.

    The first block says what a picture shows, and the other two what it is made of.
    """

    is_slow = True

    def __init__(self, side: int = vision.SIDE) -> None:
        self._side, self.key = side, f"learned/{installed.version('vision')}/{side}"

    @property
    def unavailable(self) -> str | None:
        return installed.problem("vision")

    def extract(self, pixels: Pixels) -> Array:
        summary = vision.load_vision().summarise(pixels, [6, 9], self._side)
        return self._joined(summary.class_token, summary.means[1], summary.spreads[0])

    def extract_masked(self, pixels: Pixels, mask: Array) -> Array:
        tokens = vision.load_vision().tokens(pixels, [6, 9, vision.N_LAYERS], self._side)
        early, middle, _ = tokens.patches[:, covered_patches(mask, tokens.patches.shape[1:3])]
        return self._joined(tokens.class_tokens[-1], middle.mean(axis=0), early.std(axis=0))

    def _joined(self, *parts: Array) -> Array:
        blocks = np.array(parts)
        scales = _BLOCK_WEIGHTS * LEARNED_STEPS / (np.linalg.norm(blocks, axis=1) + 1e-9)
        return np.asarray(np.rint(blocks * scales[:, None]).clip(-127, 127), np.int8).reshape(1, -1)


class Meanings(Extractor):
    """(1, 768) float16: SigLIP's unit vector, whose product with a text's says if they fit."""

    def __init__(self) -> None:
        self.key = f"meaning/{installed.version('words')}"

    @property
    def unavailable(self) -> str | None:
        return installed.problem("words")

    def extract(self, pixels: Pixels) -> Array:
        return words.load_image_embedder().embed(pixels).astype(np.float16)[None]
