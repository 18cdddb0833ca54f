"""Pictures that Lookalike itself writes: thumbnails, PNG files and animations."""

import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import SOFTWARE, TiffImageFile

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Pixels, area_factor, fit_within, rescale, to_bytes
from lookalike.images.shrinking import shrink
from lookalike.io.formats.pillow import open_image
from lookalike.writing import writing

_THUMBNAIL_PIXELS = 192 * 192
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 320, 82
_ANIMATION_SIDE, _ANIMATION_FRAMES = 256, 50
STAMP = "Made by Lookalike"
KEYWORD = "Lookalike"
"""The name of the text chunk in which a PNG file records how it was made."""


def encode_thumbnail(pixels: Pixels) -> bytes:
    """Make a small JPEG. Unlike Pillow's, this encoder lets other threads run."""
    small = rescale(to_bytes(pixels), area_factor(pixels.shape, _THUMBNAIL_PIXELS), reduce=shrink)
    small = np.ascontiguousarray(fit_within(small, _THUMBNAIL_SIDE))
    return bytes(imagecodecs.jpeg8_encode(small, _THUMBNAIL_QUALITY))


def decode_thumbnail(data: bytes) -> Pixels:
    """Read what `encode_thumbnail` made, in half of Pillow's time but without its limit on size."""
    return np.asarray(imagecodecs.jpeg8_decode(data))


def check_output(path: Path, images: Iterable[Path]) -> None:
    """Refuse to write over one of the user's images, under whatever name, or into no folder."""
    if not os.path.isdir(path.parent):
        raise LookalikeError(f"Cannot write {path}: its folder does not exist.")
    exists = os.path.exists
    if exists(path) and any(exists(one) and path.samefile(one) for one in set(images)):
        raise LookalikeError(f"{path} is one of your images. Save under another name.")


def is_own(path: Path) -> bool:
    """Say whether a file is a picture that Lookalike wrote."""
    with suppress(OSError), path.open("rb") as file:
        image = open_image(file, ["PNG", "GIF", "TIFF"])
        if isinstance(image, TiffImageFile):
            return bool(image.tag_v2.get(SOFTWARE) == STAMP)
        return image.info.get("comment") in (STAMP, STAMP.encode())
    return False


def encode_png(pixels: Pixels) -> bytes:
    image, text, buffer = Image.fromarray(to_bytes(pixels)), PngInfo(), io.BytesIO()
    text.add_text("comment", STAMP)
    image.save(buffer, "PNG", pnginfo=text)
    return buffer.getvalue()


def write_png(pixels: Pixels, path: Path) -> None:
    with writing(path) as scratch:
        scratch.write_bytes(encode_png(pixels))


def write_animation(original: Pixels, pictures: Sequence[Pixels], path: Path) -> None:
    """Write a looping GIF of 8-bit pictures, each beside the original. It rests on the last."""
    zoom = max(1, _ANIMATION_SIDE // max(original.shape[:2]))
    kept = pictures[:: -max(1, round(len(pictures) / _ANIMATION_FRAMES))][::-1]
    gap = np.full_like(original[:, :4], 255)
    first, *rest = (
        Image.fromarray(np.hstack([original, gap, picture]).repeat(zoom, 0).repeat(zoom, 1))
        for picture in kept
    )
    durations = [80] * len(rest) + [2000]
    with writing(path) as scratch:
        timing = {"duration": durations, "loop": 0}
        first.save(scratch, "GIF", save_all=True, append_images=rest, comment=STAMP, **timing)
