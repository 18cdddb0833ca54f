"""The dictionary of patch transforms. To add one, write its file and a line in `TRANSFORMS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.jobs import Progress, run_tasks
from lookalike.mixtures.kernels import VARIANCE_FLOOR
from lookalike.subspaces.ica import comon_ica, fast_ica
from lookalike.subspaces.pca import principal_axes
from lookalike.transforms.basis import Basis
from lookalike.transforms.dct import dct_filters
from lookalike.transforms.wavelet import COMMON_FAMILIES as COMMON_FAMILIES
from lookalike.transforms.wavelet import wavelet_filters

ORDERS = {"frequency": "Frequency, where defined", "variance": "Variance"}
_LEAST_PATCHES = 256


@dataclass(frozen=True)
class TrainingPatches:
    """What a transform may use to make one channel's filters."""

    patches: Array  # (n_patches, 64), of full rank
    wavelet: str
    seed: int
    check: Callable[[], object]


@dataclass(frozen=True)
class Transform:
    title: str
    summary: str
    filters: Callable[[TrainingPatches], Array]
    """Any invertible (64, 64) matrix, with a filter in each row."""
    has_frequencies: bool = False
    """Whether the rows come by rising frequency. If not, they are ordered by variance."""
    problem: None = None
    """Unlike a representation, a transform can always be used."""

    def learn(
        self, patches: Sequence[Array], *, order: str, wavelet: str, seed: int, progress: Progress
    ) -> Basis:
        """Learn from the patches of Y, B and R. A channel that has none gets the DCT."""

        def learn_channel(own: Array) -> Array:
            if not len(own):
                return dct_filters()
            training = TrainingPatches(_full_rank(own, seed), wavelet, seed, progress.check)
            filters = np.array(self.filters(training))
            # Unit basis functions: whitened ones would have no variance to order by or to floor.
            filters *= np.linalg.norm(np.linalg.inv(filters), axis=0)[:, None]
            if order == "frequency" and self.has_frequencies:
                return filters
            return filters[np.argsort(-(own @ filters.T).var(axis=0), kind="stable")]

        return Basis(np.stack(list(run_tasks(learn_channel, patches, progress))))


def _full_rank(patches: Array, seed: int) -> Array:
    """Add noise of the variance that the models add anyway, so that flat images can be whitened."""
    enough = np.tile(patches, (-(-_LEAST_PATCHES // len(patches)), 1))
    return np.asarray(np.random.default_rng(seed).normal(enough, VARIANCE_FLOOR**0.5))


TRANSFORMS = {
    "dct": Transform("DCT", "The discrete cosine transform", lambda _: dct_filters(), True),
    "pca": Transform("PCA", "Principal components", lambda x: principal_axes(x.patches)),
    "wavelet": Transform("Wavelet", "Three levels", lambda x: wavelet_filters(x.wavelet), True),
    "fastica": Transform(
        "FastICA",
        "Independent components, by negentropy",
        lambda x: fast_ica(x.patches, seed=x.seed, check=x.check),
    ),
    "comon": Transform(
        "Comon ICA",
        "Independent components, by fourth-order cumulants",
        lambda x: comon_ica(x.patches, check=x.check),
    ),
}

REFERENCE = "dct"
DCT = Basis(np.stack([dct_filters()] * 3))
"""The reference basis. It needs no training, so models stay valid as a collection grows."""
