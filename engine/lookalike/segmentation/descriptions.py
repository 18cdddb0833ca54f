"""A segmentation's measurements in words, for the window, the terminal and the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from lookalike.lengths import format_length
from lookalike.segmentation.objects import Objects
from lookalike.segmentation.scoring import ClassScore
from lookalike.wording import counted

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation, Segmented

_UNFAMILIAR = "Unfamiliar: it is unlike the painted images, so its numbers may be far off."


def share_in_words(shares: Sequence[float]) -> str:
    """Give the mean of some images' shares, with their standard deviation if there are several."""
    spread = f" ± {np.std(shares, ddof=1):.1%}" if len(shares) > 1 else ""
    return f"{np.mean(shares):.1%}{spread}"


def _length(value: float, is_physical: object) -> str:
    return format_length(value, 3) if is_physical else f"{value:,.1f} pixels"


def image_in_words(found: "Segmentation", image: "Segmented") -> Iterator[str]:
    """Give a line for each class, after any warning."""
    if image.unfamiliar:
        yield _UNFAMILIAR
    for name, objects in found.objects(image).items():
        text, size = counted(len(objects.area), "object"), image.item.pixel_size
        if layer := image.thickness.get(name):
            text = f"a layer {_length(layer[0], size)} ± {_length(layer[1], size)} thick"
        elif median := objects.diameter_percentiles([50]):
            text += f", typically {_length(median[0], size)} across"
        yield f"{name}: {image.shares[name]:.1%}; {text}"


def sizes_in_words(objects: Objects, is_physical: bool) -> str:
    sizes = zip(("D10", "D50", "D90"), objects.diameter_percentiles(), strict=False)
    return ", ".join(f"{name} {_length(size, is_physical)}" for name, size in sizes)


def estimates_in_words(found: "Segmentation") -> Iterator[str]:
    for label, estimates in found.estimates.items():
        shares = ", ".join(f"{name} {estimate}" for name, estimate in estimates.items())
        yield f"{label or 'All images'}, by the point count, with 95% intervals: {shares}."


def scores_in_words(scores: Mapping[str, ClassScore], is_physical: bool) -> Iterator[str]:
    mean = np.mean([one.iou for one in scores.values()])
    yield f"Against the true masks, the mean IoU is {mean:.1%}."
    for name, (iou, (share, true_share), (n_found, n_true), (size, true_size)) in scores.items():
        text = f"{name}: IoU {iou:.1%}; share {share:.1%} for {true_share:.1%}; "
        text += f"{counted(n_found, 'object')} for {n_true:,}"
        if size and true_size:
            sizes = (_length(one, is_physical) for one in (size, true_size))
            text += f"; median diameter {' for '.join(sizes)}"
        yield f"{text}."
