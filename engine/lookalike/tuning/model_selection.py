"""Choosing among the curves' points: a few are refitted, and compete as Search would run them.

The curves only nominate. Their models are mapped where Search's are refitted, and the highest of
some hundreds of points is there partly by luck.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box
from lookalike.jobs import Progress
from lookalike.representations.likelihood import Likelihood
from lookalike.representations.mixtures import Mixtures
from lookalike.representations.representation import shared_channels
from lookalike.settings import MAX_DIMENSION, SearchSettings
from lookalike.transforms import REFERENCE
from lookalike.tuning.curves import Chart, Place
from lookalike.tuning.sweep import image_codes
from lookalike.validation.metrics import Gain, Ranks
from lookalike.validation.splits import RetrievalFold

# With this many searches, a gain of two points usually stands out from chance.
_MOST_QUERIES = 400
# Images that search each other are not independent. With two standard errors, one coordinate
# displaced the network on dtd-10 with shuffled labels.
_ERRORS_TO_DISPLACE = 3
_LEAST_WORTHWHILE = 0.01  # of mean average precision


@dataclass(frozen=True)
class Finalist:
    """How a point did with refitted models. Gains are over the baseline, the first finalist."""

    curve: str
    dimension: int
    precision: float
    gain: Gain
    best_match_gain: Gain | None = None
    """In mean average precision. It is measured only for a finalist that would otherwise win."""
    must_help_best_match: bool = False
    """To do no harm is not enough, since it is a vector's, or the network's curve is above it."""

    @property
    def place(self) -> Place:
        return self.curve, self.dimension

    @property
    def harms_best_match(self) -> bool:
        return self.best_match_gain is not None and self.best_match_gain.sign < 0

    @property
    def fails_best_match(self) -> bool:
        if (gain := self.best_match_gain) is None or not self.must_help_best_match:
            return self.harms_best_match
        needed = max(_ERRORS_TO_DISPLACE * gain.error, _LEAST_WORTHWHILE)
        return gain.sign <= 0 or gain.mean <= needed

    @property
    def qualifies(self) -> bool:
        return self.gain.sign > 0 and not self.fails_best_match


def nominate(ranks: Mapping[str, Ranks], recall: float) -> list[Place]:
    """List the baseline, each curve's peak, and the leader at half and twice its dimension.

    The baseline is the default's point. Without a curve of the DCT, the leader stands in for it.
    """
    leader = Chart.of(ranks, "precision", recall).best
    peaks = [Chart.of({name: one}, "precision", recall).best for name, one in ranks.items()]
    beside = max(leader.dimension // 2, 1), min(2 * leader.dimension, MAX_DIMENSION)
    places = [
        (REFERENCE if REFERENCE in ranks else leader.curve, SearchSettings.dimension),
        *(peak.place for peak in peaks),
        *((leader.curve, dimension) for dimension in beside),
    ]
    return list(dict.fromkeys(places))


def with_more_queries(fold: RetrievalFold, seed: int) -> RetrievalFold:
    """Let some of a fold's retrieval images, which had no say in the curves, be queries too."""
    room = max(_MOST_QUERIES - len(fold.queries), 0)
    more = np.random.default_rng(seed).permutation(fold.answerable(fold.retrieval))[:room]
    return replace(fold, queries=np.append(fold.queries, np.sort(more)))


def likelihood_ranks(
    collection: Collection,
    rivals: Sequence[Mixtures],
    fold: RetrievalFold,
    stage: str,
    progress: Progress,
) -> list[Ranks]:
    """Refit each rival's models, and run a fold's searches by the paper's rule, as Search does."""
    cues, images = {mixtures.key: Likelihood(mixtures) for mixtures in rivals}, fold.images
    fits = {mixtures.key: mixtures.encode for mixtures in rivals}
    fitted = image_codes(collection, fits, images, fold.retrieval, f"{stage}: fitting", progress)
    codes = dict(zip(fits, fitted, strict=True))
    has_colour = any(item.picture.colour for item in images.at(fold.retrieval))
    matrix = cache(lambda key, channels: cues[key].pack(codes[key], channels))

    def score(pixels: Pixels, box: Box | None) -> Array:
        channels = shared_channels(pixels.ndim == 3, has_colour)
        distances = [
            cue.distances(cue.describe(pixels, channels, box), matrix(key, channels))
            for key, cue in cues.items()
        ]
        return -np.array(distances)

    [scores] = image_codes(collection, {"scores": score}, images, fold.queries, stage, progress)
    ranks = Ranks.stack(list(map(fold.ranks, fold.queries, scores))).ranks
    return [Ranks(ranks[:, [list(cues).index(mixtures.key)]]) for mixtures in rivals]


def compare_finalists(
    precisions: Mapping[Place, Array],
    best_match: Callable[[Place], Array] | None,
    must_help: Container[Place] = (),
    earlier: Sequence[Finalist] = (),
) -> list[Finalist]:
    """Compare each place's queries with the first's, and try Best match until one qualifies.

    Args:
        precisions: Each query's precision, at each place.
        best_match: Gives each query's average precision at a place. It is slow, and may be lacking.
        must_help: The places that qualify only by a clear gain in Best match too.
        earlier: Those of the places that have been compared already. In Best match, the others
            are measured against their winner.
    """
    baseline = next(iter(precisions))
    finalists = {
        place: Finalist(
            *place,
            float(values.mean()),
            Gain.of(values - precisions[baseline]),
            must_help_best_match=place in must_help,
        )
        for place, values in precisions.items()
    } | {one.place: one for one in earlier}
    if best_match is not None:
        incumbent = winner(earlier).place if earlier else baseline
        while (best := winner(list(finalists.values()))).qualifies and not best.best_match_gain:
            gain = Gain.of(best_match(best.place) - best_match(incumbent))
            finalists[best.place] = replace(best, best_match_gain=gain)
    return list(finalists.values())


def winner(finalists: Sequence[Finalist]) -> Finalist:
    """Return the most precise finalist that qualifies, or else the baseline."""
    qualified = [one for one in finalists if one.qualifies]
    return max(qualified, key=lambda one: one.precision, default=finalists[0])
