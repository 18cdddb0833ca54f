"""The settings that Search ranks with."""

from dataclasses import dataclass, field
from numbers import Real

from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.patches import PATCH_SIZE, lattice_corners, patches_at, spread_patches
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import Box, central, crop
from lookalike.transforms import DCT, TRANSFORMS
from lookalike.transforms.basis import Basis

MAX_DIMENSION = PATCH_SIZE
MAX_COMPONENTS = 32
MIN_PATCHES, MAX_PATCHES = 8, 50_000
MIN_BINS, MAX_BINS = 8, 4096
MAX_NEIGHBOURS = 12


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How an image's mixture is fitted."""

    components: int = 8
    patches: int | None = 2000
    """None takes every second patch, as the paper does."""
    em_steps: int = 4
    rough_steps: int = 8
    """Steps of EM on a few of the patches, before those on all."""
    fixed_size: bool = False
    """Whether to stretch every image to the paper's 240x360 or 360x240."""

    def __post_init__(self) -> None:
        require_count("number of components", self.components, 1, MAX_COMPONENTS)
        if self.patches is not None:
            require_count("number of patches", self.patches, MIN_PATCHES, MAX_PATCHES)
        require_count("number of EM steps", self.em_steps, 1, 100)
        require_count("number of rough steps", self.rough_steps, 0, 100)

    @property
    def title(self) -> str:
        parts = [f"{self.patches:,} patches" if self.patches else "every second patch"]
        parts += [f"{self.components} Gaussians"] * (self.components != Recipe.components)
        return ", ".join(parts + ["240x360"] * self.fixed_size)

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


@dataclass(frozen=True, kw_only=True)
class Blend:
    """How `best` combines its evidence."""

    neighbours: int = 4
    """How far along an image's list of neighbours the re-ranking reaches; 0 turns it off."""
    sketch: float = 1.0
    """The weight of the several-scale sketch beside the mixtures."""
    robust: bool = True
    """Whether a part that the other image cannot explain costs only logarithmically."""
    ignore_lighting: bool = False

    def __post_init__(self) -> None:
        require_count("number of neighbours", self.neighbours, 0, MAX_NEIGHBOURS)
        if not (isinstance(self.sketch, Real) and 0 <= self.sketch <= 100):
            raise LookalikeError(f"The sketch's weight is from 0 to 100, not {self.sketch!r}.")

    @property
    def title(self) -> str:
        parts = []
        if self.neighbours != Blend.neighbours:
            parts.append(f"{self.neighbours} neighbours" if self.neighbours else "no re-ranking")
        if self.sketch != Blend.sketch:
            parts.append(f"coarse scales × {self.sketch:g}" if self.sketch else "finest scale only")
        parts += ["strict likelihoods"] * (not self.robust)
        parts += ["lighting ignored"] * self.ignore_lighting
        return ", ".join(parts) or "the default ranking"


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """Which features an image's mixture describes, and how it is fitted."""

    transform: str = "dct"
    dimension: int = 48
    recipe: Recipe = field(default_factory=Recipe)
    histogram_bins: int = 512
    blend: Blend = field(default_factory=Blend)
    basis: Basis = field(default=DCT, repr=False)

    def __post_init__(self) -> None:
        look_up(TRANSFORMS, self.transform, "transform")
        require_count("dimension", self.dimension, 1, MAX_DIMENSION)
        require_count("number of bins", self.histogram_bins, MIN_BINS, MAX_BINS)
        if self.transform != "dct" and self.basis is DCT:
            raise LookalikeError(
                f"A {self.transform} basis comes from a collection: use the settings from tune()."
            )

    @property
    def title(self) -> str:
        recipe = "" if self.recipe == Recipe() else f" ({self.recipe.title})"
        plural = "s" * (self.dimension > 1)
        return f"{TRANSFORMS[self.transform].title}, {self.dimension} feature{plural}{recipe}"
