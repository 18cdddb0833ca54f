"""Images of two pixels and a code of one number, small enough to enumerate (Liu et al., Fig. 3)."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array
from lookalike.subspaces.subspace import Subspace

_IMAGES = np.indices((256, 256)).reshape(2, -1).T


@dataclass(frozen=True)
class Toy:
    image: Array  # (2,)
    direction: Array
    code: float
    reconstruction: Array
    weights: Array
    """(256, 256): equation 4 for every image, by first pixel and second. The greatest is 1."""
    samples: Array  # (n_samples, 2)


def two_pixels(image: Array, degrees: float, temperature: float, n_samples: int, seed: int) -> Toy:
    """The subspace is a line through mid grey, at this angle to the first pixel's axis."""
    angle = np.radians(degrees)
    subspace = Subspace(np.full(2, float(MID_GREY)), np.array([[np.cos(angle), np.sin(angle)]]))
    code = float(subspace.project(image)[0])
    energies = (subspace.project(_IMAGES)[:, 0] - code) ** 2
    weights = np.exp((energies.min() - energies) / temperature)
    samples = np.random.default_rng(seed).choice(_IMAGES, n_samples, p=weights / weights.sum())
    reconstruction = subspace.reconstruct(image)
    return Toy(image, subspace.basis[0], code, reconstruction, weights.reshape(256, 256), samples)
