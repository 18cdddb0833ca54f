"""A thumbnail, which is stored as any other code is."""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.io.encode import encode_thumbnail
from lookalike.representations.representation import Representation


class Thumbnails(Representation):
    """One row that holds the bytes of a small JPEG."""

    key = "thumbnail/1"

    def encode(self, pixels: Pixels) -> Array:
        return np.frombuffer(encode_thumbnail(pixels), np.uint8)[None]
