"""The one decoder, for the index, thumbnails, previews and queries."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, Pixels
from lookalike.io.develop import develop
from lookalike.io.formats import SUFFIXES as SUFFIXES
from lookalike.io.formats import has_signature, open_stack
from lookalike.io.formats.tescan import with_sidecar
from lookalike.io.planes import choose_plane
from lookalike.io.raster import Stack
from lookalike.io.reading import Reading, ReadOptions

# A damaged file is reported once, as an error; the libraries' remarks on it are only logged.
for _library in ("tifffile", "imagecodecs", "PIL", "rsciio"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_DEFAULTS = ReadOptions()
_HEADER = ".hdr"  # Radiance's, but also that of the headers of Tescan, ENVI and Analyze
_SIDECARS = (".ovr", ".msk")  # TIFFs in which GDAL keeps the pyramid and the mask of another


@dataclass(frozen=True)
class DecodedImage:
    """An upright image. `pixels` may be smaller than the full `height` by `width`."""

    pixels: Pixels
    height: int
    width: int
    frames: int = 1
    """The number of planes, pages or frames in its file."""
    reading: Reading = field(default_factory=Reading)
    real: Array | None = None
    """Which of `pixels` are real, as a 2-D boolean array, or None if all are. The others are NaN,
    no-data or transparent in the file, and have been filled in."""

    @property
    def reduction(self) -> tuple[float, float]:
        """How many full-size pixels each of `pixels` spans, down and across."""
        return self.height / self.pixels.shape[0], self.width / self.pixels.shape[1]


def read_image(path: str | os.PathLike[str]) -> NDArray[np.float32]:
    """Read an image as float32, (H, W) or (H, W, 3), 0..255, upright and at full size.

    Args:
        path: A file in any of the formats that Lookalike reads.
    """
    return decode(Path(path)).pixels.astype(np.float32, order="C")


def read_mask(path: Path) -> Pixels:
    """Read a mask, whose bright pixels count. What is painted on a transparent layer is bright."""
    with _opened(path, None) as stack:
        raster = stack.read(0).upright()
        if raster.alpha is not None and raster.alpha.min() < raster.alpha.max():
            raster = replace(raster, bands=raster.alpha[..., None], rgb=False, alpha=None)
            raster = replace(raster, profile=None, linear=False, inverted=False)
        return develop(raster, ReadOptions(alpha="transparency"))[0]


def is_image(path: str | Path) -> bool:
    """Whether a file is meant as an image, by its name or else by its first bytes."""
    suffix = os.path.splitext(path)[1]  # noqa: PTH122 (a Path for each file slows a large scan)
    if suffix.lower() in SUFFIXES and suffix.lower() != _HEADER:
        return True
    if suffix.lower() in _SIDECARS:
        return False
    with suppress(OSError, ImageError), Path(path).open("rb") as file:
        return has_signature(file)
    return False


def may_read_differently(path: Path) -> bool:
    """Whether a file's pixels can depend on the rules of reading, as a JPEG's never do."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(3) != b"\xff\xd8\xff"
    return True


def decode(
    source: Path | BinaryIO,
    *,
    enough_pixels: int | None = None,
    options: ReadOptions = _DEFAULTS,
) -> DecodedImage:
    """Decode a file, uncropped; at a reduced size, if that is quicker, given `enough_pixels`."""
    with _opened(source, enough_pixels) as stack:
        raster = choose_plane(stack, options.plane, options.channel)
        raster = with_sidecar(raster, Path(_name(source))).upright()
        pixels, reading, real = develop(raster, options)
    height, width = raster.full_shape or pixels.shape[:2]
    return DecodedImage(pixels, height, width, stack.count, reading, real)


def _name(source: Path | BinaryIO) -> str:
    return str(source) if isinstance(source, Path) else source.name


@contextmanager
def _opened(source: Path | BinaryIO, enough_pixels: int | None) -> Iterator[Stack]:
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            yield open_stack(file, enough_pixels)
    except Exception as error:  # codecs raise nearly anything on a damaged file
        raise ImageError(reason_for(error), _name(source)) from error


def reason_for(error: Exception) -> str:
    """Say why a file could not be read, in a user's words."""
    match error:
        case ImageError():
            return error.reason
        case Image.DecompressionBombError() | Image.DecompressionBombWarning():
            return "it is larger than this program's limit, PIL.Image.MAX_IMAGE_PIXELS"
        case UnidentifiedImageError():
            return "it is not an image in a format that Lookalike reads"
        case NotImplementedError():
            return f"it is of a kind that Lookalike cannot decode ({' '.join(str(error).split())})"
        case MemoryError():
            return "there is not enough memory to decode it"
        case FileNotFoundError():
            return "there is no such file"
        case OSError(strerror=str(cause)):
            return f"it cannot be read ({cause.lower()})"
    return f"it is damaged or incomplete ({' '.join(str(error).split())})"
