"""Parts of an image."""

from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, fit_within, resize

Region: TypeAlias = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright image at full size."""

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom as shares of the image, so it is scaled along with the image."""

QUARTERS: tuple[Box, ...] = ((0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1))
_MASK_SIDE = 1024
_MOST_FILTERED_SIDE = 1024


@dataclass(frozen=True, eq=False)
class Area:
    """A box, or what was painted. A mask covers the whole image, and the box holds it."""

    box: Box
    mask: Array | None = None

    @classmethod
    def of(cls, region: "Region | Array | Area", height: int, width: int) -> "Area":
        if isinstance(region, Area):
            return region
        if isinstance(region, np.ndarray) and region.ndim > 1:
            return cls.painted(region)
        return cls(to_box(tuple(region) if np.ndim(region) else (region,), height, width))

    @classmethod
    def painted(cls, mask: Array) -> "Area":
        """Make an area from a picture whose true or bright pixels count."""
        grey = mask_levels(mask)
        if not grey.size or not grey.max() > 0:
            raise LookalikeError("The mask is empty. Paint white on the part to search for.")
        inside = fit_within(grey, _MASK_SIDE) > grey.max() / 2
        if not inside.any():
            raise LookalikeError("The painted part is too thin. Make it larger.")
        (height, width), (rows, columns) = inside.shape, np.nonzero(inside)
        left, right = columns.min() / width, (columns.max() + 1) / width
        top, bottom = rows.min() / height, (rows.max() + 1) / height
        return cls((float(left), float(top), float(right), float(bottom)), inside)

    def inside(self, frame: Box) -> "Area":
        """The same part, on the picture that is left when the image is cropped to `frame`."""
        corner, far = np.reshape(frame, (2, 2))
        corners = ((np.reshape(self.box, (2, 2)) - corner) / (far - corner)).clip(0, 1)
        if (corners[0] >= corners[1]).any():
            raise LookalikeError("The region lies in the margin that is cropped off. Move it.")
        if self.mask is None:
            return Area(tuple(corners.ravel().tolist()))
        left, top, right, bottom = (round(edge * _MASK_SIDE) for edge in frame)
        return Area.painted(stretch_mask(self.mask, (_MASK_SIDE,) * 2)[top:bottom, left:right])

    def cut(self, pixels: Pixels) -> tuple[Pixels, Array | None]:
        """The pixels in the box, and which of them were painted."""
        if self.mask is None:
            return crop(pixels, self.box), None
        return crop(pixels, self.box), crop(stretch_mask(self.mask, pixels.shape), self.box)


def mask_levels(mask: Array) -> Array:
    """Return a mask's brightness, or its opacity if it was painted on a transparent layer."""
    bands = np.atleast_3d(mask)
    is_layer = bands.size and bands.shape[2] == 4 and bands[..., 3].min() < bands[..., 3].max()
    return np.asarray(bands[..., slice(3, 4) if is_layer else slice(3)].mean(2, np.float32))


def stretch_mask(mask: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(resize(mask.astype(np.uint8) * np.uint8(255), shape[0], shape[1]) > 127)


def to_box(region: tuple[object, ...], height: int, width: int) -> Box:
    """Check an (x, y, width, height) region, and turn it into shares of the image's sides."""
    numbers = [float(value) for value in region if isinstance(value, Real)]
    if len(numbers) != 4 or len(region) != 4:
        raise LookalikeError(f"Give the region as (x, y, width, height), not {region!r}.")
    left, top = numbers[:2]
    right, bottom = left + numbers[2], top + numbers[3]
    if not (0 <= left < right <= width and 0 <= top < bottom <= height):
        raise LookalikeError(
            f"The region {','.join(map(str, region))} does not lie inside the {width}x{height} "
            "image. Give it as x, y, width, height."
        )
    return left / width, top / height, right / width, bottom / height


def crop(pixels: Pixels, box: Box | None) -> Pixels:
    """Cut out a box, which must hold a patch. None is the whole picture."""
    if box is None:
        return pixels
    height, width = pixels.shape[:2]
    left, top, right, bottom = (round(e * n) for e, n in zip(box, (width, height) * 2, strict=True))
    if min(right - left, bottom - top) < PATCH_SIDE:
        raise LookalikeError(
            f"The region is too small: at the image's working size it is {right - left}x"
            f"{bottom - top} pixels, and a patch is {PATCH_SIDE}x{PATCH_SIDE}. Make it larger."
        )
    return pixels[top:bottom, left:right]


def central(pixels: Pixels) -> Pixels:
    """About the middle megapixel, for work on every pixel of a picture at native resolution."""
    height, width = pixels.shape[:2]
    most = _MOST_FILTERED_SIDE**2
    rows = min(height, max(_MOST_FILTERED_SIDE, most // width))
    columns = min(width, most // rows)
    return pixels[(height - rows) // 2 :, (width - columns) // 2 :][:rows, :columns]


def covered_cells(mask: Array, grid: tuple[int, ...]) -> Array:
    """Mark the cells of a (n_rows, n_columns) grid that a mask covers best."""
    cover = resize(mask.astype(np.float32), grid[0], grid[1])
    return np.asarray(cover >= cover.max() / 2)
