"""Score queries against a set of mixtures in every dimension of a basis, without refitting."""

from collections.abc import Iterator, Sequence

import numpy as np

from lookalike.images.patches import PATCH_SIZE
from lookalike.images.pixels import Array
from lookalike.jobs import Progress, run_tasks
from lookalike.mixtures.embedded import EmbeddedMixtures
from lookalike.representations.mixtures import stack_mixtures
from lookalike.representations.representation import shared_channels
from lookalike.settings import MAX_DIMENSION
from lookalike.transforms.basis import Basis

SWEEP_PATCHES = 128
# Components in one task: some tens of milliseconds for a few queries, so cancelling is prompt.
_COMPONENTS_PER_TASK = 256


class Sweeper:
    """Stored mixtures, fitted in the `reference` basis and mapped to `basis` (Theorem 6)."""

    def __init__(self, features: Sequence[Array], reference: Basis, basis: Basis) -> None:
        self._features, self._reference, self._basis = features, reference, basis
        self._has_colour = any(f.shape[1] > 1 + 2 * PATCH_SIZE for f in features)
        self._mapped: dict[int, list[EmbeddedMixtures]] = {}

    def _chunks(self, channels: int, progress: Progress) -> list[EmbeddedMixtures]:
        if channels not in self._mapped:
            matrix = self._basis.matrix_from(self._reference, channels, MAX_DIMENSION)
            step = _COMPONENTS_PER_TASK // len(self._features[0])

            def embed(start: int) -> EmbeddedMixtures:
                mixtures = stack_mixtures(self._features[start : start + step], channels)
                return EmbeddedMixtures.from_diagonal(mixtures, matrix)

            starts = range(0, len(self._features), step)
            self._mapped[channels] = list(run_tasks(embed, starts, progress))
        return self._mapped[channels]

    def scores(self, queries: Sequence[Array], progress: Progress) -> Iterator[Array]:
        """Yield (n_dimensions, n_mixtures) for each query's (n_channels, n_patches, 64)."""
        tasks = []
        for patches in queries:
            channels = shared_channels(len(patches) == 3, self._has_colour)
            samples = self._basis.coordinates(patches[:channels], MAX_DIMENSION)
            tasks += [(chunk, samples) for chunk in self._chunks(channels, progress)]
        parts = []
        for part in run_tasks(lambda task: task[0].mean_log_likelihoods(task[1]), tasks, progress):
            parts.append(part)
            if sum(map(len, parts)) == len(self._features):
                yield np.concatenate(parts).T
                parts = []
