"""A point count: the true classes at random pixels, which correct the measured shares."""

import hashlib
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.fields import Field

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation

ANSWERS = "answers"
"""The key, among a set's options, of the class that was given to each point."""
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


def _uniform(*facts: object) -> float:
    return (int.from_bytes(hashlib.sha256(ascii(facts).encode()).digest()[:6]) + 0.5) / 2**48


def _random_draws(fields: Sequence[Field], seed: int) -> Iterator[tuple[int, float]]:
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


def draw_points(found: "Segmentation", count: int, seed: int) -> list[RandomPoint]:
    """Draw real pixels at random, reading each image's mask once."""
    by_image, points = defaultdict(list), {}
    draws = _random_draws([one.source for one in found.images], seed)
    for turn, (place, where) in enumerate(islice(draws, count)):
        by_image[place].append((turn, where))
    for place, own in by_image.items():
        mask = found.mask(image := found.images[place])
        ends = np.count_nonzero(mask, axis=1).cumsum()
        plane = image.item.layout.plane if image.item.picture.frames > 1 else ""
        for turn, where in own:
            row = int(np.searchsorted(ends, nth := int(where * ends[-1]), "right"))
            column = int(np.flatnonzero(mask[row])[nth - ends[row]])
            name = found.classes.get(mask[row, column], "")
            key = f"{image.source.content}/{plane}/{row},{column}"
            points[turn] = RandomPoint(image.id, row, column, name, key)
    return [points[turn] for turn in sorted(points)]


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
