"""How each representation's retrieval suffers as the queries are turned, blurred and so on."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lookalike.collection.collection import Collection
from lookalike.collection.loaded_vectors import LoadedVectors
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.jobs import Progress
from lookalike.representations.registry import representations_for
from lookalike.representations.representation import Representation
from lookalike.search.methods import find_method
from lookalike.tuning.evaluation import Contender, leave_one_out, run_searches
from lookalike.validation.metrics import Ranks

N_QUERIES = 40


class Distortion(NamedTuple):
    """One way to change a query, such as a turn or a blur, in rising amounts."""

    title: str
    axis: str
    amounts: Sequence[float]
    """The first leaves a picture as it is."""
    change: Callable[[Array, float], Array]
    """Of float (height, width, channels) pixels, by an amount."""


def _warped(pixels: Array, degrees: float = 0, zoom: float = 1, shift: float = 0) -> Array:
    """Move a picture within its frame. It is mirrored at its edges, so that it has no border."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix, size = np.array([[cos, sin], [-sin, cos]]) / zoom, np.array(pixels.shape[:2])
    offset = (size - 1) / 2 - matrix @ ((size - 1) / 2) - np.rint(shift * size)
    planes = np.moveaxis(pixels, 2, 0)
    return np.dstack([ndimage.affine_transform(p, matrix, offset, mode="reflect") for p in planes])


DISTORTIONS = {
    "turn": Distortion("Turned", "Turn (degrees)", (0, 10, 25, 45, 90), _warped),
    "zoom": Distortion("Zoomed", "Zoom", (1, 1.2, 1.5, 2, 3), lambda p, x: _warped(p, zoom=x)),
    "shift": Distortion(
        "Shifted",
        "Shift right and down (% of the side)",
        (0, 5, 10, 20, 40),
        lambda p, x: _warped(p, shift=x / 100),
    ),
    "blur": Distortion(
        "Blurred",
        "Blur (pixels)",
        (0, 0.5, 1, 2, 4),
        lambda p, x: ndimage.gaussian_filter(p, (x, x, 0)),
    ),
    "dim": Distortion(
        "Dimmed", "Light lost (%)", (0, 20, 40, 60, 80), lambda p, x: p * (1 - x / 100)
    ),
    "noise": Distortion(
        "Noisy",
        "Noise (grey levels)",
        (0, 5, 10, 20, 40),
        lambda p, x: p + np.random.default_rng(0).normal(0, x, p.shape),
    ),
}


def invariance_candidates() -> dict[str, Representation]:
    """List the representations that can search with a changed image, by name."""
    searching = representations_for("search").items()
    return {name: one for name, one in searching if not isinstance(one, LoadedVectors)}


def distorted(pixels: Pixels, distortion: Distortion, amount: float) -> Pixels:
    """Change a picture, and keep its size and its channels."""
    changed = distortion.change(np.atleast_3d(pixels).astype(np.float32), amount)
    return to_bytes(changed.reshape(pixels.shape))


def measuring_invariance(
    collection: Collection, names: Sequence[str], distortion: Distortion, progress: Progress
) -> Iterator[dict[str, list[float]]]:
    """Yield each representation's mean average precision at as many amounts as are measured.

    Only the queries are changed. They search nearest first, and never find their own files.
    """
    fold = leave_one_out(collection.wait_for_items(progress), N_QUERIES)
    found: dict[str, list[float]] = {name: [] for name in names}
    for amount in distortion.amounts:
        for name in names:
            contender = Contender(name, find_method(name).title, None, rerank=False)
            change = partial(distorted, distortion=distortion, amount=amount)
            ranks = run_searches(
                collection, contender, fold, progress, is_whole=True, change=change
            )
            precision = float(Ranks.stack(ranks).average_precisions.mean())
            yield (found := found | {name: [*found[name], precision]})
