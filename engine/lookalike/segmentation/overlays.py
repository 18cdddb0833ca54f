"""Drawing an image under its outlines."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from lookalike.images.pixels import Array, fit_within, more_contrast, to_bytes
from lookalike.io.label_images import outlined
from lookalike.segmentation.objects import ObjectOptions, Objects, label_objects

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation, Segmented

_TINT = 0.18


def _particle_classes(mask: Array, found: "Segmentation") -> list[int]:
    """List all but the ground, whose pieces are the largest, and whose splits would be clutter."""

    def mean_area(number: int) -> float:
        labels = label_objects(mask == number, ObjectOptions())
        return np.count_nonzero(labels) / max(int(labels.max()), 1)

    return sorted(found.classes, key=mean_area)[:-1]


def overlay(
    found: "Segmentation",
    image: "Segmented",
    side: int,
    contrast: float = 0,
    marked: Objects | None = None,
) -> Image.Image:
    """Draw an image under its outlines, with a ring around any objects that are marked."""
    own, mask, options = image.source.read(), found.mask(image), found.source.objects
    pixels, inner = to_bytes(more_contrast(fit_within(own.pixels, side), contrast)), own.inner(mask)

    def shrunk(plane: Array) -> Array:
        places = (np.arange(n) * m // n for n, m in zip(pixels.shape[:2], plane.shape, strict=True))
        return plane[np.ix_(*places)]

    layer = outlined(shrunk(inner), _TINT)
    for number in _particle_classes(inner, found) if options != ObjectOptions() else ():
        labels = shrunk(label_objects(inner == number, options, image.source.aspect))
        layer[(shrunk(inner) == number) & (labels == 0)] = 0  # too small to count
        for ours, theirs, out in (
            (labels[1:], labels[:-1], layer[1:]),
            (labels[:, 1:], labels[:, :-1], layer[:, 1:]),
        ):
            out[(ours != theirs) & (ours > 0) & (theirs > 0)] = 255
    whole = Image.alpha_composite(Image.fromarray(pixels).convert("RGBA"), Image.fromarray(layer))
    pen, zoom = ImageDraw.Draw(whole), len(pixels) / image.source.inner_shape[0]
    top, _, _, left = image.item.margin
    for x, y, width in zip(marked.x, marked.y, marked.max_feret, strict=True) if marked else ():
        radius = zoom * width / 2 / (image.item.pixel_size or 1) + 3
        pen.circle((zoom * (x - left), zoom * (y - top)), radius, outline="white", width=2)
    if image.unfamiliar:
        size = max(len(pixels) // 24, 12)
        pen.text((6, 4), "Unfamiliar", "white", font_size=size, stroke_width=2, stroke_fill="black")
    return whole.convert("RGB")
