"""The settings that Search ranks with."""

from dataclasses import dataclass, field

from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.patches import PATCH_SIZE
from lookalike.transforms import DCT, TRANSFORMS
from lookalike.transforms.basis import Basis

MAX_DIMENSION = PATCH_SIZE
MAX_COMPONENTS = 32
MAX_PATCHES = 50_000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How an image's mixture is fitted."""

    components: int = 8
    patches: int = 2000
    em_steps: int = 4
    rough_steps: int = 8
    """Steps of EM on a few of the patches, before those on all."""

    def __post_init__(self) -> None:
        require_count("number of components", self.components, 1, MAX_COMPONENTS)
        require_count("number of patches", self.patches, 8, MAX_PATCHES)
        require_count("number of EM steps", self.em_steps, 1, 100)
        require_count("number of rough steps", self.rough_steps, 0, 100)


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """Which features an image's mixture describes, and how it is fitted."""

    transform: str = "dct"
    dimension: int = 48
    recipe: Recipe = field(default_factory=Recipe)
    basis: Basis = field(default=DCT, repr=False)

    def __post_init__(self) -> None:
        look_up(TRANSFORMS, self.transform, "transform")
        require_count("dimension", self.dimension, 1, MAX_DIMENSION)
        if self.transform != "dct" and self.basis is DCT:
            raise LookalikeError(
                f"A {self.transform} basis comes from a collection: use the settings from tune()."
            )

    @property
    def title(self) -> str:
        return f"{TRANSFORMS[self.transform].title}, {self.dimension} features"
