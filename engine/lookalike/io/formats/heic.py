"""HEIC, through pillow-heif."""

from typing import BinaryIO

import pillow_heif

from lookalike.io.formats import everyday
from lookalike.io.raster import Stack

pillow_heif.register_heif_opener()


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    return everyday.read(file, enough_pixels, ("AVIF", "HEIF"))
