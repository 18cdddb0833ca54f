"""One image's mixture, opened up (Vasconcelos, Fig. 3)."""

from dataclasses import dataclass

import numpy as np

from lookalike.images.patches import PATCH_SIDE, lattice_corners, patches_at
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import central
from lookalike.jobs import serial_blas
from lookalike.mixtures.mixture import Mixture, statistics
from lookalike.settings import SearchSettings

_GRID = 200
_BINS = 48


def histogram_outline(edges: Array, heights: Array) -> tuple[Array, Array]:
    """Return the x and y of a line along the tops of a histogram's bars."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


@dataclass(frozen=True)
class MarginalDensity:
    """The patches' histogram on one coordinate, and the mixture's density there."""

    histogram: tuple[Array, Array]
    """Its outline, as `histogram_outline` gives it."""
    grid: Array
    components: Array  # (n_components, n_grid), each with its weight
    density: Array


@dataclass(frozen=True)
class InspectedMixture:
    """An image, its mixture, and the patches that the mixture was fitted to."""

    pixels: Pixels
    mixture: Mixture
    """In the coordinates that Search uses, with the heaviest component first."""
    samples: Array  # (n_dimensions, n_patches), of every second patch
    owners: Array
    """For each pixel, the likeliest component of the patch centred there."""

    def _axis(self, coordinate: int) -> Array:
        """Make a grid that spans all but the rarest patches, which would squeeze the rest."""
        low, high = np.percentile(self.samples[coordinate], [0.5, 99.5])
        margin = 0.1 * (high - low) + 5
        return np.linspace(low - margin, high + margin, _GRID)

    def _densities(self, coordinate: int, grid: Array) -> Array:
        """Return each component's (n_components, n_grid) density along one coordinate."""
        one = self.mixture.marginal(slice(coordinate, coordinate + 1))
        squares = (grid - one.means) ** 2 / one.variances
        return np.asarray(np.exp(-squares / 2) / np.sqrt(2 * np.pi * one.variances))

    def marginal(self, coordinate: int = 0) -> MarginalDensity:
        grid, values = self._axis(coordinate), self.samples[coordinate]
        counts, edges = np.histogram(values, _BINS, (grid[0], grid[-1]))
        components = self.mixture.weights[:, None] * self._densities(coordinate, grid)
        histogram = histogram_outline(edges, counts / (len(values) * np.diff(edges)))
        return MarginalDensity(histogram, grid, components, components.sum(axis=0))

    def joint(self, across: int, up: int) -> tuple[Array, Array, Array]:
        """Return two different coordinates' grids, and the density on them as [up, across]."""
        x, y = self._axis(across), self._axis(up)
        return x, y, (self._densities(up, y).T * self.mixture.weights) @ self._densities(across, x)

    def painted(self, colours: Array) -> Pixels:
        """Make the image grey, and tint it with each component's row of RGB `colours`."""
        grey = np.atleast_3d(self.pixels).mean(axis=2, keepdims=True)
        tinted: Pixels = 0.35 * grey + 0.65 * colours[self.owners]
        return tinted


def inspect(pixels: Pixels, settings: SearchSettings) -> InspectedMixture:
    """Fit the model that Search has of these working pixels, and see what it makes of them."""
    with serial_blas():
        parameters = settings.mixtures.encode(pixels)
        by_weight = parameters[np.argsort(-parameters[:, 0], kind="stable")]
        mixture = Mixture.from_array(by_weight).marginal(slice(settings.dimension))
        pixels = central(settings.recipe.sized(pixels))
        corners = lattice_corners(pixels.shape[0], pixels.shape[1])
        samples = settings.basis.coordinates(patches_at(pixels, corners), settings.dimension)
        likeliest = (mixture.coefficients() @ statistics(samples)).argmax(axis=0)
    lattice = np.empty(corners.max(axis=1) // 2 + 1, np.intp)
    lattice[tuple(corners // 2)] = likeliest
    rows, columns = (
        ((np.arange(side) - PATCH_SIDE // 2 + 1) // 2).clip(0, count - 1)
        for side, count in zip(pixels.shape, lattice.shape, strict=False)
    )
    return InspectedMixture(pixels, mixture, samples, lattice[np.ix_(rows, columns)])
