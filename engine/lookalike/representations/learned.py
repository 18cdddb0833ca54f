"""What the `vision` network keeps of an image: its class token at one layer."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.networks.gradient import load_coder
from lookalike.networks.vision import PATCH_SIDE
from lookalike.representations.representation import Representation


@dataclass(frozen=True)
class LearnedRepresentation(Representation):
    """Codes have unit length. Every picture is brought to one longer side, in whole patches."""

    side: int
    layer: int
    subspace = None
    # Within half the way to a neighbour, no real image is nearer to the sample than the original.
    match_share = 0.5

    def sized(self, pixels: Pixels) -> Pixels:
        scale = self.side // PATCH_SIDE / max(pixels.shape[:2])
        height, width = (PATCH_SIDE * max(1, round(n * scale)) for n in pixels.shape[:2])
        return to_bytes(resize(pixels, height, width, Image.Resampling.BICUBIC))

    def vector(self, pixels: Pixels) -> Array:
        code = load_coder().code(self.sized(pixels), self.layer)
        return np.asarray(code / np.linalg.norm(code))
