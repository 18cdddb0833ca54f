"""Scoring patches by their distance to the nearest good one, as PatchCore and AnomalyDINO do.

That distance stands for a patch's unlikelihood under the good pictures. A picture comes as some
*grids* of features, each (n_rows, n_columns, n_features). A *specimen* is the number of the thing
that a good picture shows. Whatever is learned leaves out the specimen that is being scored, so
that good pictures score as new ones would.
"""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import special

from lookalike.images.pixels import Array, resize
from lookalike.images.planes import blurred
from lookalike.jobs import Progress, run_tasks

NEW_SPECIMEN = -1
_MOST_PATCHES = 20_000
_LEAST_SPREAD = 0.05  # so that a feature that is nearly constant does not decide alone
# These were chosen on defects drawn into sound magnetic tiles, Brodatz textures and COIL objects.
_N_WORST = 3  # patches, whose mean is a picture's score
_N_PLACES, _PLACE_BLUR, _POWER = 24, 0.8, 4
_PRIOR_PICTURES = 5  # the weight of the guess that all places are alike


class AnomalyDetector:
    """What good pictures' patches are like, and how far those pictures are from each other.

    Attributes:
        good_scores: (n_pictures,): each good picture's score against the other specimens.
    """

    def __init__(
        self,
        pictures: Sequence[Sequence[Array]],
        specimens: Array,
        progress: Progress,
        *,
        has_mixed_units: bool,
    ) -> None:
        self._banks = [
            _MemoryBank(grids, specimens, has_mixed_units=has_mixed_units)
            for grids in zip(*pictures, strict=True)
        ]
        numbered = list(zip(pictures, specimens.tolist(), strict=True))
        distances: list[list[Array]] = []
        for found in run_tasks(lambda one: self._distances(*one), numbered, progress):
            progress.report("Setting the threshold", len(distances), len(pictures))
            distances.append(found)
        self._places = [_PlaceScales(maps, specimens) for maps in zip(*distances, strict=True)]
        evened = list(map(self._evened, distances, specimens))
        worst = np.array([list(map(picture_score, maps)) for maps in evened])
        self._middles, self._spreads = np.median(worst, axis=0), worst.std(axis=0) + 1e-3
        scores = np.array([picture_score(self._fused(maps)) for maps in evened])
        # The grids' worst patches seldom coincide, so their mean needs centring again.
        self._middles += self._spreads * np.median(scores)
        self.good_scores = scores - np.median(scores)

    def patch_scores(self, grids: Sequence[Array], specimen: int) -> Array:
        """(n_rows, n_columns) scores on a picture's finest grid, on the scale of `good_scores`."""
        return self._fused(self._evened(self._distances(grids, specimen), specimen))

    def _distances(self, grids: Sequence[Array], specimen: int) -> list[Array]:
        pairs = zip(self._banks, grids, strict=True)
        return [bank.distances(grid, specimen) for bank, grid in pairs]

    def _evened(self, maps: Sequence[Array], specimen: int) -> list[Array]:
        pairs = zip(self._places, maps, strict=True)
        return [distances / places.scales(distances.shape, specimen) for places, distances in pairs]

    def _fused(self, maps: Sequence[Array]) -> Array:
        """Standardise each grid's distances, and average them on the finest grid."""
        shape = max((one.shape for one in maps), key=math.prod)
        scaled = zip(maps, self._middles, self._spreads, strict=True)
        standard = [_resized((one - middle) / spread, shape) for one, middle, spread in scaled]
        return np.asarray(np.mean(standard, axis=0))


def picture_score(patch_scores: Array) -> float:
    """Average the worst few patches."""
    return float(np.sort(patch_scores, axis=None)[-_N_WORST:].mean())


def threshold_for(good_scores: Array, false_alarms: float) -> float:
    """Find the score that a new good picture exceeds with at most this chance.

    It is a conformal limit. Too few scores for that get a normal prediction limit, if higher.
    """
    n, ordered = len(good_scores), np.sort(good_scores)
    if (rank := math.ceil((n + 1) * (1 - false_alarms) - 1e-9)) <= n:
        return float(ordered[max(rank, 1) - 1])
    reach = special.stdtrit(n - 1, 1 - false_alarms) * math.sqrt(1 + 1 / n)
    return float(max(ordered[-1], ordered.mean() + reach * ordered.std(ddof=1)))


class _MemoryBank:
    """A sample of the patches in one grid of each good picture.

    Features of mixed units are compared at unit variance, and others at unit length.
    """

    def __init__(self, grids: Sequence[Array], specimens: Array, *, has_mixed_units: bool) -> None:
        every = np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in grids])
        chosen = np.random.default_rng(0).permutation(len(every))[:_MOST_PATCHES]
        self._specimens = specimens.repeat([grid[..., 0].size for grid in grids])[chosen]
        self._centre = every.mean(axis=0) if has_mixed_units else None
        self._patches = self._normalised(every[chosen])

    def _normalised(self, patches: Array) -> Array:
        patches = np.asarray(patches, np.float32)
        if self._centre is not None:
            return np.asarray(patches - self._centre)
        return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-20))

    def distances(self, grid: Array, specimen: int) -> Array:
        """(n_rows, n_columns): from each patch to the nearest that is of another specimen."""
        own, good = self._normalised(grid.reshape(-1, grid.shape[2])), self._patches
        is_other = self._specimens != specimen
        if self._centre is not None:
            spreads = good[is_other].std(axis=0) + _LEAST_SPREAD
            own, good = own / spreads, good / spreads
        halves = np.where(is_other, np.vecdot(good, good) / 2, np.inf)
        parts = np.array_split(own, len(own) // 256 + 1)
        least = np.concatenate([(halves - part @ good.T).min(axis=1) for part in parts])
        squares = (2 * least + np.vecdot(own, own)).clip(0)
        return np.asarray(np.sqrt(squares).reshape(grid.shape[:2]))


class _PlaceScales:
    """How large the good pictures' distances run at each place in the frame, as in PaDiM.

    Good parts often vary most at their rims, which would otherwise be every picture's worst place.
    """

    def __init__(self, maps: Sequence[Array], specimens: Array) -> None:
        powers = np.array([_resized(one**_POWER, (_N_PLACES, _N_PLACES)) for one in maps])
        self._powers, self._specimens = blurred(powers, _PLACE_BLUR), specimens

    def scales(self, shape: tuple[int, ...], specimen: int) -> Array:
        """Return a factor near 1 for each patch of a grid of this shape."""
        others = self._powers[self._specimens != specimen] + 1e-20
        totals = others.sum(axis=0) / others.mean() + _PRIOR_PICTURES
        return _resized((totals / totals.mean()) ** (1 / _POWER), shape)


def _resized(plane: Array, shape: tuple[int, ...]) -> Array:
    return resize(np.asarray(plane, np.float32), shape[0], shape[1], Image.Resampling.BILINEAR)
