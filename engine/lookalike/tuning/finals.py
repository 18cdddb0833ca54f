"""The final: a few promising points are refitted, and compete as Search would run them.

The curves only nominate. Their models are mapped where Search's are refitted, and the highest of
some hundreds of points is there partly by luck.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.settings import MAX_DIMENSION, SearchSettings
from lookalike.transforms import REFERENCE
from lookalike.tuning.curves import Chart, Curve, Place, Ranks
from lookalike.validation.splits import Fold, Specimen

FEWEST_TO_JUDGE = 10
# With this many searches, a gain of two points usually stands out from chance.
_MOST_QUERIES = 400


class Gain(NamedTuple):
    """The mean of paired differences, and its standard error."""

    mean: float
    error: float
    n_queries: int

    @classmethod
    def of(cls, differences: Array) -> "Gain":
        curve = Curve.of(differences.reshape(-1, 1))
        return cls(float(curve.mean[0]), float(curve.error[0]), curve.n_queries)

    @property
    def sign(self) -> int:
        """1 for a real gain, -1 for a real loss, and 0 for what chance could explain."""
        is_real = self.n_queries >= FEWEST_TO_JUDGE and abs(self.mean) > 2 * self.error
        return int(np.sign(self.mean)) * is_real


@dataclass(frozen=True)
class Finalist:
    """How a point did with refitted models. Gains are over the incumbent, the first finalist."""

    transform: str
    dimension: int
    precision: float
    gain: Gain
    best_match_gain: Gain | None = None
    """In mean average precision. It is measured only for a finalist that would otherwise win."""

    @property
    def place(self) -> Place:
        return self.transform, self.dimension

    @property
    def harms_best_match(self) -> bool:
        return self.best_match_gain is not None and self.best_match_gain.sign < 0

    @property
    def qualifies(self) -> bool:
        return self.gain.sign > 0 and not self.harms_best_match


def nominate(ranks: Mapping[str, Ranks], recall: float) -> list[Place]:
    """List the incumbent, each curve's peak, and the leader at half and twice its dimension.

    The incumbent is the default's point. Without a curve of the DCT, the leader stands in for it.
    """
    leader = Chart.of(ranks, "precision", recall).best
    peaks = [Chart.of({name: one}, "precision", recall).best for name, one in ranks.items()]
    beside = max(leader.dimension // 2, 1), min(2 * leader.dimension, MAX_DIMENSION)
    places = [
        (REFERENCE if REFERENCE in ranks else leader.transform, SearchSettings.dimension),
        *(peak.place for peak in peaks),
        *((leader.transform, dimension) for dimension in beside),
    ]
    return list(dict.fromkeys(places))


def final_queries(fold: Fold, seed: int) -> list[Specimen]:
    """Add retrieval specimens, which had no say in the curves, to a fold's validation ones."""
    n_alike = Counter(specimen.label for specimen in fold.retrieval)
    n_mates = Counter((specimen.label, specimen.family) for specimen in fold.retrieval)
    able = [s for s in fold.retrieval if n_alike[s.label] > n_mates[s.label, s.family]]
    order = np.random.default_rng(seed).permutation(len(able))
    room = max(_MOST_QUERIES - len(fold.validation), 0)
    return fold.validation + [able[index] for index in np.sort(order[:room])]


def judge(
    precisions: Mapping[Place, Array], best_match: Callable[[Place], Array] | None
) -> list[Finalist]:
    """Compare each place's queries with the first's, and try Best match until one qualifies.

    `best_match` gives each query's average precision at a place. It is slow, and may be lacking.
    """
    incumbent = next(iter(precisions))
    finalists = {
        place: Finalist(*place, float(values.mean()), Gain.of(values - precisions[incumbent]))
        for place, values in precisions.items()
    }
    if best_match is not None:
        measure = cache(best_match)
        while (best := victor(list(finalists.values()))).qualifies and not best.best_match_gain:
            gain = Gain.of(measure(best.place) - measure(incumbent))
            finalists[best.place] = replace(best, best_match_gain=gain)
    return list(finalists.values())


def victor(finalists: Sequence[Finalist]) -> Finalist:
    """Return the most precise finalist that qualifies, or else the incumbent."""
    qualified = [one for one in finalists if one.qualifies]
    return max(qualified, key=lambda one: one.precision, default=finalists[0])
