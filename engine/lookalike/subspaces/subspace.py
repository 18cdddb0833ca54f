"""Linear subspaces, of pixels or of spectral histograms (Liu et al., sections II-C and III-B)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TypeAlias

import numpy as np

from lookalike.errors import LookalikeError, require_count
from lookalike.images.pixels import Array
from lookalike.subspaces.fda import discriminants
from lookalike.subspaces.ica import fast_ica
from lookalike.subspaces.pca import principal_components

DEFAULT_COMPONENTS = 50
MAX_SUBSPACE_COMPONENTS = 200


def check_size(components: int | None, ratio: float | None) -> None:
    if components is not None and ratio is not None:
        raise LookalikeError("Give the number of components or the eigenvalue ratio, not both.")
    if components is not None:
        require_count("number of components", components, 1, MAX_SUBSPACE_COMPONENTS)
    if ratio is not None and not (isinstance(ratio, Real) and 0 < float(ratio) <= 1):
        raise LookalikeError(f"The eigenvalue ratio must be above 0 and at most 1, not {ratio!r}.")


@dataclass(frozen=True)
class Subspace:
    mean: Array  # (n_values,)
    basis: Array  # (n_components, n_values)

    def project(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.mean) @ self.basis.T)

    @cached_property
    def orthonormal(self) -> "Subspace":
        """The same span: it tells apart exactly the same vectors, but favours no direction."""
        return Subspace(self.mean, np.linalg.qr(self.basis.T.astype(np.float64))[0].T)

    def reconstruct(self, vector: Array) -> Array:
        """Return the vector with the same coefficients that has nothing outside the subspace."""
        return np.asarray(self.mean + self.orthonormal.project(vector) @ self.orthonormal.basis)


@dataclass(frozen=True)
class TrainingVectors:
    """What subspaces are learned from. Several can share one, and so its principal components."""

    vectors: Array  # (n_images, n_values)
    classes: Array
    """A number for each vector; negative for none."""
    components: int | None = None
    ratio: float | None = None
    """The paper's rule for K: keep the eigenvalues of at least this share of the largest."""
    seed: int = 0
    check: Callable[[], object] = lambda: None

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.vectors.mean(axis=0))

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        variances, axes = principal_components(self.vectors - self.mean)
        if not len(axes):
            raise LookalikeError(
                "A subspace is learned from the differences between images: open a folder with at "
                "least two different ones."
            )
        return variances, axes

    @property
    def n_components(self) -> int:
        variances = self.principal[0]
        if self.ratio is not None:
            return min(int((variances >= self.ratio * variances[0]).sum()), MAX_SUBSPACE_COMPONENTS)
        return min(self.components or DEFAULT_COMPONENTS, len(variances))


def learn_pca(training: TrainingVectors) -> Subspace:
    return Subspace(training.mean, training.principal[1][: training.n_components].copy())


def learn_ica(training: TrainingVectors) -> Subspace:
    """Find independent coefficients in PCA's span, each scaled by its basis vector's length."""
    leading = learn_pca(training)
    unmixing = fast_ica(leading.project(training.vectors), seed=training.seed, check=training.check)
    unmixing *= np.linalg.norm(np.linalg.inv(unmixing), axis=0)[:, None]
    return Subspace(training.mean, unmixing.astype(np.float32) @ leading.basis)


def learn_fda(training: TrainingVectors) -> Subspace:
    known = training.classes >= 0
    names, classes = np.unique(training.classes[known], return_inverse=True)
    if len(names) < 2:
        raise LookalikeError("FDA needs at least two labels: put the images in sub-folders.")
    axes = training.principal[1]
    rows = discriminants((training.vectors[known] - training.mean) @ axes.T, classes)
    rows = rows[: training.n_components]
    rows /= np.linalg.norm(rows, axis=1).mean()  # so that codes are in the vectors' own units
    return Subspace(training.mean, rows.astype(np.float32) @ axes)


def learn_rca(training: TrainingVectors) -> Subspace:
    """Draw uniformly random directions of unit length."""
    shape = (training.n_components, len(training.mean))
    rows = np.random.default_rng(training.seed).standard_normal(shape, np.float32)
    return Subspace(training.mean, rows / np.linalg.norm(rows, axis=1, keepdims=True))


Learner: TypeAlias = Callable[[TrainingVectors], Subspace]
SUBSPACES: dict[str, tuple[str, Learner]] = {
    "pca": ("Principal components", learn_pca),
    "ica": ("Independent components", learn_ica),
    "fda": ("Fisher's discriminants", learn_fda),
    "rca": ("Random components", learn_rca),
}
"""By name: what its axes are, and how they are learned. Each gives two representations."""
