"""Each picture's Gauss mixture over its patches (Vasconcelos, section V)."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np

from lookalike.errors import require_count
from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.patches import (
    PATCH_SIDE,
    PATCH_SIZE,
    lattice_corners,
    patches_at,
    spread_patches,
)
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import Box, central, crop
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.kernels import VARIANCE_FLOOR
from lookalike.mixtures.mixture import Mixture
from lookalike.representations.metrics import Metric
from lookalike.representations.representation import Representation
from lookalike.transforms.basis import Basis

MAX_COMPONENTS = 32
MIN_PATCHES, MAX_PATCHES = 8, 50_000
DEFAULT_DIMENSION = 48
QUERY_PATCHES = 256
_MASKED_PATCHES = 2000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How an image's mixture is fitted.

    Args:
        components: The Gaussians in each mixture, from 1 to 32.
        patches: The patches of each image, from 8 to 50,000. None takes every second one.
        em_steps: The steps of EM on all of the patches.
        rough_steps: The steps of EM on a few of them, before those.
        fixed_size: Whether to stretch every image to the paper's 240x360 or 360x240.
    """

    components: int = 8
    patches: int | None = 2000
    em_steps: int = 4
    rough_steps: int = 8
    fixed_size: bool = False

    def __post_init__(self) -> None:
        require_count("number of components", self.components, 1, MAX_COMPONENTS)
        if self.patches is not None:
            require_count("number of patches", self.patches, MIN_PATCHES, MAX_PATCHES)
        require_count("number of EM steps", self.em_steps, 1, 100)
        require_count("number of rough steps", self.rough_steps, 0, 100)

    @property
    def title(self) -> str:
        parts = [f"{self.patches:,} patches" if self.patches else "every second patch"]
        if self.components != Recipe.components:
            parts.append(f"{self.components} Gaussians")
        if self.fixed_size:
            parts.append("240x360")
        return ", ".join(parts)

    def sized(self, pixels: Pixels) -> Pixels:
        if not self.fixed_size:
            return pixels
        return resize(pixels, *((360, 240) if pixels.shape[0] > pixels.shape[1] else (240, 360)))

    def model_patches(self, pixels: Pixels, box: Box | None) -> Array:
        part = crop(self.sized(pixels), box)
        if self.patches is None:
            part = central(part)
            return patches_at(part, lattice_corners(part.shape[0], part.shape[1]))
        return spread_patches(part, self.patches)

    def query_patches(self, pixels: Pixels, box: Box | None, count: int) -> Array:
        return spread_patches(crop(self.sized(pixels), box), count)


@dataclass(frozen=True, eq=False)
class Mixtures(Representation):
    """(n_components, 1 + 2 * n_coordinates), fitted by the first `dimension` coordinates.

    This is the code alone. `Likelihood` and `Divergence` give it its two distances.
    """

    basis: Basis
    dimension: int
    recipe: Recipe
    metric: Metric | None = field(default=None, kw_only=True)

    @cached_property
    def key(self) -> str:
        return "/".join(map(str, ("mpe", self.basis.key, self.dimension, *astuple(self.recipe))))

    def encode(self, pixels: Pixels, box: Box | None = None) -> Array:
        return self._fit(self.recipe.model_patches(pixels, box))

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        return self._fit(spread_patches(pixels, self.recipe.patches or _MASKED_PATCHES, mask))

    def _fit(self, patches: Array) -> Array:
        return fit_mixture(
            self.basis.coordinates(patches),
            n_components=self.recipe.components,
            n_steps=self.recipe.em_steps,
            n_rough_steps=self.recipe.rough_steps,
            n_leading=self.dimension,
        ).to_array()

    def leading(self, codes: Sequence[Array], channels: int) -> Mixture:
        """Stack stored mixtures, over the first `dimension` coordinates alone (equation 22)."""
        return stack_mixtures(codes, channels).marginal(slice(self.dimension))

    def query_samples(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        """Return the (dimension, n_patches) coordinates that a picture searches with."""
        patches = self.recipe.query_patches(pixels, box, QUERY_PATCHES)[:channels]
        return self.basis.coordinates(patches, self.dimension)

    def filters(self, channels: int) -> Array:
        """Return the (dimension, channels, 8, 8) filters that give those coordinates."""
        places, axes = np.divmod(np.arange(self.dimension), channels)
        colours = RGB_TO_YBR[axes] if channels == 3 else np.ones((len(axes), 1))
        taps = colours[..., None] * self.basis.filters[axes, places][:, None]
        return np.reshape(taps, (-1, channels, PATCH_SIDE, PATCH_SIDE))


@dataclass(frozen=True, eq=False)
class MixtureRepresentation(Representation):
    """The base of the representations whose code is that of some `Mixtures`."""

    mixtures: Mixtures
    metric: Metric | None = field(default=None, kw_only=True)

    @property
    def key(self) -> str:
        return self.mixtures.key

    def encode(self, pixels: Pixels) -> Array:
        return self.mixtures.encode(pixels)

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        return self.mixtures.encode_masked(pixels, mask)


def stack_mixtures(codes: Sequence[Array], channels: int) -> Mixture:
    """Stored mixtures as one stack, over all the coordinates of `channels` channels.

    A colour mixture is marginalised to grey; a grey one has no chroma but the variance floor.
    """
    shape = (len(codes), len(codes[0]), channels * PATCH_SIZE)
    weights = np.empty(shape[:2], np.float32)
    means, variances = np.zeros(shape, np.float32), np.full(shape, VARIANCE_FLOOR, np.float32)
    for index, mixture in enumerate(map(Mixture.from_array, codes)):
        own = mixture.means.shape[1] // PATCH_SIZE
        to, source = (1, 1) if own == channels else (channels, own)
        weights[index] = mixture.weights
        means[index, :, ::to] = mixture.means[:, ::source]
        variances[index, :, ::to] = mixture.variances[:, ::source]
    return Mixture(weights, means, variances)
