"""How wrong a segmentation is: by a count of random points, or against true masks."""

import hashlib
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.fields import Field

N_POINTS, LEAST_POINTS = 100, 20
_N_DRAWS = 8000


class RandomPoint(NamedTuple):
    """A random pixel of an image, whose true class the user is asked for."""

    id: str
    row: int
    column: int
    found: str
    """The class that its mask gives it. Whoever answers should not see this."""
    key: str
    """Names the pixel for as long as its file's bytes stay the same."""


class Estimate(NamedTuple):
    """A share that is corrected for the masks' bias, with its 95% interval."""

    share: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


class ClassScore(NamedTuple):
    """One class, pooled over the images that have true masks. Each pair is (found, true)."""

    iou: float
    share: tuple[float, float]
    n_objects: tuple[int, int]
    median_diameter: tuple[float | None, float | None]
    """Of whole objects, in metres if all the images have a pixel size, and otherwise in pixels."""


def _uniform(*facts: object) -> float:
    return (int.from_bytes(hashlib.sha256(ascii(facts).encode()).digest()[:6]) + 0.5) / 2**48


def random_draws(fields: Sequence[Field], seed: int) -> Iterator[tuple[int, float]]:
    """Yield, without end, a random field's place, and a number from 0 to 1 to pick its pixel by.

    Each picture has a Poisson process of its own, so its points stay when others come and go.
    """
    copies = defaultdict(list)
    for place, field in enumerate(fields):
        copies[field.content].append(place)

    def arrival(content: str, turn: int, after: float) -> tuple[float, str, int]:
        return after - math.log(_uniform(seed, content, turn)) / len(copies[content]), content, turn

    heapq.heapify(waiting := [arrival(content, 0, 0) for content in copies])
    while waiting:
        when, content, turn = waiting[0]
        yield copies[content][turn % len(copies[content])], _uniform(seed, content, turn, "where")
        heapq.heapreplace(waiting, arrival(content, turn + 1, when))


def corrected_shares(
    shares: Mapping[str, float], pairs: Sequence[tuple[str, str]]
) -> dict[str, Estimate]:
    """Correct the masks' shares by some uniformly random points' (found, true) classes.

    This is prediction-powered inference, stratified by the class that was found: a true share is
    the sum, over those, of the found share times the rate at which it is truly this class. The
    interval is that of Jeffreys's prior, which stays honest when no point was found wrong.
    """
    rng, names, table = np.random.default_rng(0), list(shares), Counter(pairs)
    counts = np.array([[table[found, true] for true in names] for found in names], float)
    weights, sizes, estimates = np.array(list(shares.values())), counts.sum(axis=1), {}
    for place, name in enumerate(names):
        is_own, hits = np.arange(len(names)) == place, counts[:, place]
        share = float(weights @ np.where(sizes > 0, hits / sizes.clip(1), is_own))
        # The other classes share one half of a point, so that having many does not add a bias.
        others = weights / max(1 - weights[place], 1e-9)
        prior = np.where(is_own, 0.5, 0.5 * others + 1e-9)
        rates: Array = rng.beta(hits + prior, sizes - hits + 0.5, (_N_DRAWS, len(names)))
        low, high = np.quantile(rates @ weights, [0.025, 0.975]).tolist()
        estimates[name] = Estimate(share, min(low, share), max(high, share))
    return estimates
