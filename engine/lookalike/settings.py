"""The settings that Search ranks with."""

from dataclasses import dataclass, field, fields, replace
from numbers import Real

from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.images.patches import PATCH_SIZE
from lookalike.representations.mixtures import DEFAULT_DIMENSION, Mixtures, Recipe
from lookalike.representations.projection import Projection
from lookalike.transforms import DCT, REFERENCE, TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.wording import counted

MAX_DIMENSION = PATCH_SIZE
MIN_BINS, MAX_BINS = 8, 4096
MAX_NEIGHBOURS = 12


@dataclass(frozen=True, kw_only=True)
class Blend:
    """How `best` combines its evidence.

    Args:
        neighbours: How far along an image's list of neighbours the re-ranking reaches; 0 is off.
        sketch: The weight of the several-scale sketch beside the mixtures.
        robust: Whether a part that the other image cannot explain costs only logarithmically.
        ignore_lighting: Whether every search ignores brightness and contrast.
        learned: The weight, from 0 to 1, of the `vision` network or of the settings' projection.
    """

    neighbours: int = 4
    sketch: float = 1.0
    robust: bool = True
    ignore_lighting: bool = False
    learned: float = 0.8

    def __post_init__(self) -> None:
        require_count("number of neighbours", self.neighbours, 0, MAX_NEIGHBOURS)
        if not (isinstance(self.sketch, Real) and 0 <= self.sketch <= 100):
            raise LookalikeError(f"The sketch's weight is from 0 to 100, not {self.sketch!r}.")
        if not (isinstance(self.learned, Real) and 0 <= self.learned <= 1):
            raise LookalikeError(f"The network's weight is from 0 to 1, not {self.learned!r}.")

    @property
    def title(self) -> str:
        parts = []
        if self.neighbours != Blend.neighbours:
            parts.append(f"{self.neighbours} neighbours" if self.neighbours else "no re-ranking")
        if self.sketch != Blend.sketch:
            parts.append(f"coarse scales × {self.sketch:g}" if self.sketch else "finest scale only")
        if self.learned != Blend.learned:
            parts.append(f"network at {self.learned:.0%}" if self.learned else "no network")
        if not self.robust:
            parts.append("strict likelihoods")
        if self.ignore_lighting:
            parts.append("lighting ignored")
        return ", ".join(parts) or "the default ranking"


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """What searches rank with.

    Args:
        transform: The name of the patches' transform. All but the DCT come from `tune`.
        dimension: How many of its coordinates count, from 1 to 64.
        recipe: How each image's mixture is fitted.
        histogram_bins: The bins of the colour histogram, from 8 to 4,096.
        blend: How `best` combines its evidence.
        basis: The transform's filters.
        projection: A vector's coordinates, from `tune`, that `best` uses in the network's place.
    """

    transform: str = REFERENCE
    dimension: int = DEFAULT_DIMENSION
    recipe: Recipe = field(default_factory=Recipe)
    histogram_bins: int = 512
    blend: Blend = field(default_factory=Blend)
    basis: Basis = field(default=DCT, repr=False)
    projection: Projection | None = None

    def __post_init__(self) -> None:
        look_up(TRANSFORMS, self.transform, "transform")
        require_count("dimension", self.dimension, 1, MAX_DIMENSION)
        require_count("number of bins", self.histogram_bins, MIN_BINS, MAX_BINS)
        if self.transform != REFERENCE and self.basis is DCT:
            raise LookalikeError(
                f"A {self.transform} basis comes from a collection: use the settings from tune()."
            )

    @property
    def plain(self) -> "SearchSettings":
        """The settings alone, without the evidence that a study's result adds to them."""
        return SearchSettings(
            **{one.name: getattr(self, one.name) for one in fields(SearchSettings)}
        )

    @property
    def without_network(self) -> "SearchSettings":
        return replace(self, blend=replace(self.blend, learned=0))

    @property
    def with_network(self) -> "SearchSettings":
        """The same, with the network's weight at least at its default."""
        weight = max(self.blend.learned, Blend.learned)
        return replace(self, blend=replace(self.blend, learned=weight))

    @property
    def unsupervised(self) -> "SearchSettings":
        """The same, without anything that was learned from labels."""
        is_supervised = self.projection is not None and self.projection.is_supervised
        return replace(self, projection=None) if is_supervised else self

    @property
    def mixtures(self) -> Mixtures:
        return Mixtures(self.basis, self.dimension, self.recipe)

    @property
    def mixtures_title(self) -> str:
        recipe = "" if self.recipe == Recipe() else f" ({self.recipe.title})"
        return f"{TRANSFORMS[self.transform].title}, {counted(self.dimension, 'feature')}{recipe}"

    @property
    def title(self) -> str:
        if self.projection is None or not self.blend.learned:
            return self.mixtures_title
        lacking = "" if self.projection.source else " (not available, so left out)"
        return f"{self.projection.title}{lacking}, with {self.mixtures_title}"
