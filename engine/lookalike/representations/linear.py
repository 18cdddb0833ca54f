"""Linear subspaces of the pixels (Liu, Srivastava and Wang, section II-C)."""

from dataclasses import dataclass

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.subspaces.pca import leading_components


@dataclass(frozen=True)
class LinearRepresentation:
    mean: Array  # the shape of an image
    basis: Array  # (n_components, n_values), orthonormal rows

    def encode(self, images: Array) -> Array:
        """(n_images, n_components) coefficients of a stack of images."""
        coefficients: Array = (images - self.mean).reshape(len(images), -1) @ self.basis.T
        return coefficients

    def reconstruct(self, coefficients: Array) -> Pixels:
        """The one image with these coefficients that has nothing outside the subspace."""
        image: Pixels = self.mean + (coefficients @ self.basis).reshape(self.mean.shape)
        return image


def learn_pca(images: Array, n_components: int) -> LinearRepresentation:
    basis = leading_components(images.reshape(len(images), -1), n_components)
    if not len(basis):
        raise LookalikeError(
            "PCA learns from the differences between images: open a folder with at least two "
            "different ones."
        )
    return LinearRepresentation(images.mean(axis=0), basis)
