"""Parts of an image."""

from typing import TypeAlias

from lookalike.errors import LookalikeError
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Pixels

Region: TypeAlias = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright image at full size."""

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom as shares of the image, so it is scaled along with the image."""

QUARTERS: tuple[Box, ...] = ((0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1))


def to_box(region: Region, height: int, width: int) -> Box:
    if len(region) != 4:
        raise LookalikeError(f"Give the region as (x, y, width, height), not {region!r}.")
    left, top, right, bottom = *region[:2], region[0] + region[2], region[1] + region[3]
    if not (0 <= left < right <= width and 0 <= top < bottom <= height):
        raise LookalikeError(
            f"The region {','.join(map(str, region))} does not lie inside the {width}x{height} "
            "image. Give it as x, y, width, height."
        )
    return left / width, top / height, right / width, bottom / height


def crop(pixels: Pixels, box: Box | None) -> Pixels:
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
