"""How a tuning is to be run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real

from lookalike.errors import LookalikeError, look_up, require_count
from lookalike.representations.mixtures import Recipe
from lookalike.representations.registry import MIXTURES, representations_for
from lookalike.representations.representation import Representation
from lookalike.settings import MAX_DIMENSION, SearchSettings
from lookalike.transforms import ORDERS, TRANSFORMS, Transform
from lookalike.transforms.wavelet import require_family
from lookalike.validation.splits import MAX_FOLDS, Split

MAX_ITEMS = 5000
WITH_LABELS = " + labels"
"""It follows a representation's name in the name of its discriminants' curve."""
# Each mapped component takes 11 KB in every transform, so larger mixtures mean fewer images.
_DEFAULT_COMPONENTS_IN_ALL = 9600


def curve_sources() -> dict[str, Transform | Representation]:
    """List all that Tune can draw a curve of, whether or not it is available just now."""
    return TRANSFORMS | {n: one for n, one in representations_for("tune").items() if one.metric}


def curve_title(name: str) -> str:
    """Name a curve, even if it is of a plug-in that has gone since."""
    source = curve_sources().get(own := name.removesuffix(WITH_LABELS))
    return (source.title if source else own) + name.removeprefix(own)


@dataclass(frozen=True)
class Preset:
    """A way to fit the mixtures that the curves are drawn from."""

    title: str
    summary: str
    recipe: Recipe
    reference: str
    """The transform in which mixtures are fitted, once."""
    fitted_dimension: int
    order: str


PRESETS = {
    "default": Preset(
        "Lookalike's",
        "2,000 patches of each image, fitted in the DCT: the models that are already indexed",
        Recipe(),
        "dct",
        SearchSettings().dimension,
        "frequency",
    ),
    "paper": Preset(
        "The paper's",
        "240x360, every second patch, fitted in PCA, ordered by variance; several times slower",
        Recipe(patches=None, em_steps=15, rough_steps=0, fixed_size=True),
        "pca",
        MAX_DIMENSION,
        "variance",
    ),
}


@dataclass(frozen=True, kw_only=True)
class TuneOptions:
    """The options of `tune`. None leaves the choice to the preset or the collection."""

    recall: float = 0.3
    transforms: Sequence[str] | None = None
    preset: str = "default"
    patches: int | None = None
    components: int | None = None
    order: str | None = None
    wavelet: str = "db2"
    folds: int | None = None
    split: Split | None = None
    max_items: int | None = None
    seed: int = 0
    supervised: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.recall, Real) and 0 < self.recall <= 1):
            raise LookalikeError(f"Recall is a fraction, such as 0.3 for 30%, not {self.recall}.")
        for name in self.curves or [""]:
            look_up(curve_sources(), name, "transform or representation")
        object.__setattr__(self, "transforms", self.curves)
        look_up(PRESETS, self.preset, "preset")
        look_up(ORDERS, self.ordering, "order")
        require_family(self.wavelet)
        if self.folds is not None:
            require_count("number of folds", self.folds, 1, MAX_FOLDS)
        require_count("number of items to sweep", self.item_limit, 20, MAX_ITEMS)
        require_count("seed", self.seed, 0)
        if self.supervised and set(self.curves) <= TRANSFORMS.keys():
            raise LookalikeError(
                "Labels are learned from a vector: add the curve of spectral histograms, of a "
                "network or of a plug-in."
            )
        if self.split is not None and (self.folds or 1) > 1:
            raise LookalikeError(
                "A split given by patterns has one fold. Leave out one of the two."
            )

    @property
    def curves(self) -> tuple[str, ...]:
        """The names of the transforms and the vectors to draw."""
        if self.transforms is None:
            return tuple(name for name, one in curve_sources().items() if not one.problem)
        names = [self.transforms] if isinstance(self.transforms, str) else self.transforms
        each = (TRANSFORMS if name == MIXTURES.name else [name] for name in names)
        return tuple(dict.fromkeys(chain(*each)))

    @property
    def recipe(self) -> Recipe:
        recipe = PRESETS[self.preset].recipe
        if self.patches is not None:
            recipe = replace(recipe, patches=self.patches)
        return recipe if self.components is None else replace(recipe, components=self.components)

    @property
    def ordering(self) -> str:
        return self.order or PRESETS[self.preset].order

    @property
    def item_limit(self) -> int:
        default = _DEFAULT_COMPONENTS_IN_ALL // max(self.recipe.components, 8)
        return default if self.max_items is None else self.max_items
