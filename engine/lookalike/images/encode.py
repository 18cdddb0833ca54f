"""Pictures that Lookalike itself writes: thumbnails and PNG files."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Pixels, area_factor, fit_within, rescale, to_bytes

_THUMBNAIL_PIXELS = 192 * 192
_THUMBNAIL_SIDE = 320


def encode_thumbnail(pixels: Pixels) -> bytes:
    factor = area_factor(pixels.shape, _THUMBNAIL_PIXELS)
    small = fit_within(rescale(to_bytes(pixels), factor), _THUMBNAIL_SIDE)
    buffer = io.BytesIO()
    Image.fromarray(small).save(buffer, "JPEG", quality=82)
    return buffer.getvalue()


def decode_thumbnail(data: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(data), formats=["JPEG"]))


def write_png(pixels: Pixels, path: Path) -> None:
    try:
        Image.fromarray(to_bytes(pixels)).save(path, "PNG")
    except OSError as error:
        raise LookalikeError(f"Cannot write {path}: {error.strerror or error}.") from error
