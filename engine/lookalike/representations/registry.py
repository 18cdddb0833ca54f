"""The one table of representations. To add one, write its file and a line in `_BUILT_IN`.

Every workspace, chooser and command finds its representations here, by what they can be used for.
"""

from lookalike.errors import LookalikeError, look_up
from lookalike.networks.added.records import remembered
from lookalike.networks.dinov2 import DINOV2
from lookalike.representations import filter_banks
from lookalike.representations.added import embedding_of
from lookalike.representations.embedding import Embedding
from lookalike.representations.filter_banks import FilterBank
from lookalike.representations.framed import FramedHistograms
from lookalike.representations.histograms import ColourHistogram, Correlogram
from lookalike.representations.likelihood import Likelihood
from lookalike.representations.mixtures import DEFAULT_DIMENSION, Mixtures, Recipe
from lookalike.representations.mrsar import Mrsar
from lookalike.representations.pixels import PixelVector
from lookalike.representations.representation import Representation, Use
from lookalike.representations.spectral import FilterHistograms, SpectralHistograms
from lookalike.spectral.banks import COLOUR_BANK, default_bank
from lookalike.subspaces.subspace import SUBSPACES
from lookalike.transforms import DCT, TRANSFORMS

MIXTURES = Likelihood(
    Mixtures(DCT, DEFAULT_DIMENSION, Recipe()),
    name="mpe",
    title="Gauss mixtures (MPE)",
    summary="Minimum probability of error: a Gauss mixture of each picture's patches",
    is_published=True,
)
LEARNED = Embedding(
    DINOV2,
    name="learned",
    title="Learned (DINOv2)",
    summary="What a pretrained network says that a picture shows and is made of",
)
"""The network that Best match, the best recogniser and Segment's best rule use."""

_BUILT_IN = [
    MIXTURES,
    LEARNED,
    SpectralHistograms(
        name="spectral",
        title="Spectral histograms",
        summary="Histograms of the responses of 21 filters, and of 18 more for colour",
        is_published=True,
    ),
    FramedHistograms(
        name="framed",
        title="Framed histograms",
        summary="Spectral histograms with a black border and coarse filters, for whole objects",
    ),
    ColourHistogram(
        name="histogram",
        title="Colour histogram",
        summary="How often each colour or grey level occurs, compared by intersection",
        is_published=True,
    ),
    Correlogram(
        name="correlogram",
        title="Colour correlogram",
        summary="How colours clump, at four distances",
        is_published=True,
    ),
    Mrsar(
        name="mrsar",
        title="Texture (MRSAR)",
        summary="A multiresolution autoregressive model of the grey levels",
        is_published=True,
    ),
    *(
        PixelVector(name=name, title=name.upper(), summary=f"{axes} of the pixels", learn=learn)
        for name, (axes, learn) in SUBSPACES.items()
    ),
    *(
        FilterHistograms(
            default_bank(),
            COLOUR_BANK,
            name=f"sh{name}",
            title=f"SH{name.upper()}",
            summary=f"{axes} of spectral histograms",
            learn=learn,
        )
        for name, (axes, learn) in SUBSPACES.items()
    ),
    FilterBank(
        filter_banks.edges,
        name="edges",
        title="Edges",
        summary="Brightness, slope and curvature at six scales, and colour",
    ),
    FilterBank(
        filter_banks.brightness,
        name="brightness",
        title="Brightness",
        summary="How near each pixel is to each of some grey levels",
    ),
    FilterBank(
        filter_banks.texture,
        name="texture",
        title="Texture energy",
        summary="The energy of ten filters at four scales",
    ),
]
_BUILT_IN_NAMES = {
    "best",
    "svm",
    *TRANSFORMS,
    *(one.name for one in _BUILT_IN),
}
_registered: dict[str, Representation] = {one.name: one for one in _BUILT_IN}


def require_free_name(name: object) -> None:
    """Refuse a name for an added representation, if it is no name or is a built-in one."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise LookalikeError(f"A representation needs a name, not {name!r}.")
    if name in _BUILT_IN_NAMES:
        raise LookalikeError(f"{name} is one of Lookalike's own names. Choose another.")


def register(representation: Representation) -> None:
    """Add a representation until the program ends. It replaces an added one of its name."""
    require_free_name(representation.name)
    _registered[representation.name] = representation


def unregister(name: str) -> None:
    require_free_name(name)
    _registered.pop(name, None)


def _by_name() -> dict[str, Representation]:
    """Join the registered ones to the user's remembered models, which any program may change."""
    models = remembered().items()
    return _registered | {
        name: embedding_of(one) for name, one in models if name not in _registered
    }


def list_representations() -> list[Representation]:
    """List every representation, with its `name`, `title`, `problem` and `uses`."""
    return list(_by_name().values())


def representations_for(use: Use) -> dict[str, Representation]:
    """Return, by name, those that can serve a workspace, whether or not they are available."""
    return {name: one for name, one in _by_name().items() if use in one.uses}


def find_representation(name: str, use: Use | None = None) -> Representation:
    """Look one up, or raise an error that lists those that there are for this use."""
    if (one := _registered.get(name)) and (use is None or use in one.uses):
        return one  # every query asks, so the user's models are not listed unless it takes that
    return look_up(representations_for(use) if use else _by_name(), name, "representation")
