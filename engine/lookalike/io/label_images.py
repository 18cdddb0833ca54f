"""Pictures of class numbers, such as strokes and masks: packed, read and written."""

import hashlib
import io
import json
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import tifffile
from PIL import Image, ImageColor
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import TiffImageFile

from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array, resize
from lookalike.io.decode import reason_for
from lookalike.io.encode import KEYWORD, STAMP
from lookalike.io.formats.pillow import open_image
from lookalike.io.raster import check_size

MAX_CLASSES, MAX_NUMBER = 24, 255
MASK_SUFFIXES = {"png": ".png", "indexed": ".png", "tiff": ".tif"}
# Okabe and Ito's, which are told apart without colour vision.
_COLOURS = ("#56b4e9", "#e69f00", "#cc79a7", "#009e73", "#f0e442", "#d55e00", "#0072b2", "#ffffff")
_turns, _places = np.divmod(np.arange(MAX_NUMBER), len(_COLOURS))
_tints = np.array([ImageColor.getrgb(c) for c in _COLOURS])[_places] * 0.65 ** (_turns[:, None] % 3)
PALETTE = np.vstack([[0, 0, 0], _tints]).astype(np.uint8)
"""(256, 3): each class number's colour."""
_PROVENANCE_KEY, _PRIVATE_TAG, _ORIENTATION_TAG = "lookalike", 65432, 274
_SHALLOW = {"L;2": 85, "L;4": 17}  # what Pillow multiplies such PNG files' values by


@dataclass(frozen=True)
class Strokes:
    """What was painted on one picture, as runs of equal numbers. 0 is unpainted."""

    data: bytes

    @classmethod
    def of(cls, numbers: Array) -> Self:
        flat = numbers.ravel()
        starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        parts = numbers.shape, np.diff(starts, append=len(flat)), flat[starts]
        return cls(zlib.compress(np.concatenate(parts).astype("<i4").tobytes()))

    @cached_property
    def _runs(self) -> Array:
        """(2, n_runs): lengths and numbers."""
        return np.frombuffer(zlib.decompress(self.data), "<i4")[2:].reshape(2, -1)

    @cached_property
    def shape(self) -> tuple[int, int]:
        height, width = np.frombuffer(zlib.decompress(self.data), "<i4", 2).tolist()
        return height, width

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(zlib.decompress(self.data)).hexdigest()[:24]

    @cached_property
    def counts(self) -> dict[int, int]:
        """The painted pixels of each class."""
        totals = np.bincount(self._runs[1], self._runs[0]).astype(np.int64)
        return {number: count for number, count in enumerate(totals.tolist()) if number and count}

    def dense(self, shape: tuple[int, int], numbers: Collection[int] | None = None) -> Array:
        """Unpack it, without any class but these. It stretches if its picture has been resized."""
        lengths, values = self._runs
        if numbers is not None:
            values = np.where(np.isin(values, list(numbers)), values, 0)
        own = np.repeat(values.astype(np.uint8), lengths).reshape(self.shape)
        return (
            own if shape == self.shape else np.array(resize(own, *shape, Image.Resampling.NEAREST))
        )


def class_numbers(array: Array, name: str) -> Array:
    """Check that an array holds a class number for each pixel, and return those as uint8."""
    if array.ndim == 3 and array.shape[2] <= 4:
        if array.shape[2] in (2, 4):  # what is transparent is unpainted
            array = array[..., :-1] * (array[..., -1:] > 0)
        if (array != array[..., :1]).any():
            raise LookalikeError(
                f"{name} is in colour, which does not say which class is which. Save it as an "
                "indexed or a grey image, with 0 for unpainted and 1, 2, ... for the classes."
            )
        array = array[..., 0]
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise LookalikeError(f"{name} must be one plane of numbers, not of shape {array.shape}.")
    is_in_range = array.min() >= 0 and array.max() <= MAX_NUMBER
    if not is_in_range or ((numbers := array.astype(np.uint8, copy=False)) != array).any():
        raise LookalikeError(f"{name} must hold whole numbers from 0 to {MAX_NUMBER}.")
    return numbers


def read_numbers(path: Path) -> Array:
    """Read a PNG or TIFF file's values as they are, with no tone curve and no palette."""
    try:
        with path.open("rb") as file:
            array = _png_values(file) if path.suffix.lower() == ".png" else _tiff_values(file)
    except Exception as error:  # codecs raise nearly anything on a damaged file
        raise ImageError(reason_for(error), str(path)) from error
    return class_numbers(array, str(path))


def _tiff_values(file: io.BufferedReader) -> Array:
    with tifffile.TiffFile(file) as tiff:
        check_size(tiff.series[0].size, 1)
        return np.squeeze(tiff.asarray())


def _png_values(file: io.BufferedReader) -> Array:
    image = open_image(file, ["PNG"])
    check_size(*image.size)
    factor, values = _SHALLOW.get(str(image.tile[0].args)), np.asarray(image)
    if image.mode == "P":
        # An optimiser may have turned the grey levels 0, 1, 2 into a palette in any order.
        colours = np.reshape(image.getpalette() or [], (-1, 3)).astype(np.uint8)
        used = colours[np.flatnonzero(image.histogram())]
        if (used == used[:, :1]).all() and 0 < used.max() <= MAX_CLASSES:
            return np.asarray(colours[:, 0][values])
    return values // factor if factor else values


def digest_of(numbers: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(numbers).data).hexdigest()[:24]


class Provenance(NamedTuple):
    """What a file of masks or strokes that Lookalike wrote says of itself."""

    name: str
    """Its path within the folder that it was written in."""
    content: str
    """Names the picture that it is for."""
    digest: str
    """That of its class numbers, which shows whether it has been edited."""
    set_key: str
    """The key of the set whose strokes it holds, or nothing if it is a mask."""
    stamp: str
    """The picture's fingerprint, by which strokes can follow it through an edit."""
    orientation: int
    """How it lies, as an Orientation tag would say. 1 is upright."""
    unfamiliar: bool = False
    """Whether the picture is unlike those that the mask was learned from."""


def read_provenance(path: Path) -> Provenance | None:
    """Return None for any other program's file, and for one that cannot be read."""
    with (
        suppress(OSError, ValueError, TypeError, Image.DecompressionBombError),
        path.open("rb") as file,
    ):
        image = open_image(file, ["PNG", "TIFF"])
        tags = image.tag_v2 if isinstance(image, TiffImageFile) else {}
        return Provenance(
            **json.loads(tags.get(_PRIVATE_TAG) or image.info.get(_PROVENANCE_KEY, ""))
        )
    return None


def encode_mask(
    numbers: Array,
    format: str = "png",
    pixel: tuple[float, float] | None = None,
    provenance: Provenance | None = None,
    record: str = "",
) -> bytes:
    """Make a file in one of the formats of `MASK_SUFFIXES`.

    Args:
        numbers: (height, width) of uint8, as the file is to store them.
        format: Only "tiff" states the size of a pixel.
        pixel: The height and width of an upright pixel, in metres.
        provenance: What the file is to say of itself.
        record: How it was made, for a reader. ImageJ shows a TIFF file's under Show Info.
    """
    buffer, facts = io.BytesIO(), json.dumps(provenance._asdict()) if provenance else ""
    if format != "tiff":
        image, text = Image.fromarray(numbers), PngInfo()
        text.add_text(_PROVENANCE_KEY, facts)
        text.add_text(KEYWORD, record)
        if not (provenance and provenance.set_key):  # which would let any export replace strokes
            text.add_text("comment", STAMP)
        if format == "indexed":
            image.putpalette(PALETTE.tobytes())
        image.save(buffer, "PNG", pnginfo=text)
        return buffer.getvalue()
    orientation = provenance.orientation if provenance else 1
    down, across = (1e-6 / side for side in pixel or (1e-6, 1e-6))
    tifffile.imwrite(
        buffer,
        numbers,
        imagej=True,
        colormap=PALETTE.T.astype(np.uint16) * 257,
        compression="zlib",
        software=STAMP,
        resolution=(down, across) if orientation > 4 else (across, down),  # 5 to 8 transpose
        metadata={"Info": record} | ({"unit": "um"} if pixel else {}),
        extratags=[
            (_ORIENTATION_TAG, "H", 1, orientation, True),
            (_PRIVATE_TAG, "s", 0, facts, True),
        ],
    )
    return buffer.getvalue()


def decode_mask(data: bytes) -> Array:
    return np.asarray(open_image(io.BytesIO(data), ["PNG"]))


def outlined(mask: Array, tint: float) -> Array:
    """Make a mask an RGBA layer: a faint tint, and a line along the inside of every border."""
    border = np.zeros(mask.shape, bool)
    for axis in (0, 1):
        own, marks = np.moveaxis(mask, axis, 0), np.moveaxis(border, axis, 0)
        differs = (own[1:] != own[:-1]) & (own[1:] > 0) & (own[:-1] > 0)
        marks[1:] |= differs
        marks[:-1] |= differs
    table = np.zeros((2, len(PALETTE), 4), np.uint8)
    table[:, :, :3], table[0, 1:, 3], table[1, 1:, 3] = PALETTE, round(255 * tint), 255
    layer = table.view(np.uint32).ravel()[mask + border * np.uint16(len(PALETTE))]
    return layer.view(np.uint8).reshape(*mask.shape, 4)
