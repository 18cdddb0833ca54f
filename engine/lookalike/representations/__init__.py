"""Maps from an image to a code. To add one, write its file and a line in `REPRESENTATIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lookalike.features.extractor import Extractor
from lookalike.features.learned import Learned
from lookalike.features.mixtures import Mixtures
from lookalike.networks import gradient, vision
from lookalike.representations.learned import LearnedRepresentation
from lookalike.representations.linear import (
    Subspace,
    TrainingVectors,
    learn_fda,
    learn_ica,
    learn_pca,
    learn_rca,
)
from lookalike.representations.mixture import MixtureRepresentation
from lookalike.representations.pixels import PixelRepresentation
from lookalike.representations.representation import Representation
from lookalike.representations.spectral import SpectralRepresentation
from lookalike.spectral.banks import TEXTURE_BANK, for_channels, levels_bank

Learner: TypeAlias = Callable[[TrainingVectors], Subspace]


class Setting(NamedTuple):
    """What a representation is built for."""

    channels: int
    mixtures: Mixtures
    """Search's."""
    side: int
    """The pictures' longer side, at most."""
    layer: int


@dataclass(frozen=True)
class RepresentationEntry:
    title: str
    summary: str
    build: Callable[[Setting], Representation]
    """It gives the representation before any subspace is learned."""
    samplers: tuple[str, ...] = ("quick", "gibbs")
    """The default comes first."""
    learn: Learner | None = None
    """How its subspace is learned, if it has one."""
    is_linear: bool = False
    """Whether its code is linear in the pixels, so that all pictures must have one shape."""
    observer: str | None = None
    """Who cannot tell a sample from its original, if the title will not do."""
    n_layers: int = 0
    """How many layers its code can be taken from."""
    sides: tuple[int, int] | None = None
    """Its usual and its largest working size, if it brings every picture to that size."""
    features: Extractor | None = None
    """Search's features from the same network, which find its real neighbours."""

    @property
    def unavailable(self) -> str | None:
        """Why it cannot be used just now, with the remedy; or None if it can."""
        reason = self.features.unavailable if self.features else None
        return reason and f"{self.title} samples show what a network cannot tell apart. {reason}"


def _spectral(setting: Setting) -> Representation:
    return SpectralRepresentation(for_channels(TEXTURE_BANK, setting.channels))


_SUBSPACES: dict[str, tuple[str, Learner]] = {
    "pca": ("Principal components", learn_pca),
    "ica": ("Independent components", learn_ica),
    "fda": ("Fisher's discriminants", learn_fda),
    "rca": ("Random components", learn_rca),
}
REPRESENTATIONS = {
    **{
        name: RepresentationEntry(
            name.upper(),
            f"{summary} of the pixels",
            lambda _: PixelRepresentation(),
            ("gibbs", "quick"),
            learn,
            is_linear=True,
        )
        for name, (summary, learn) in _SUBSPACES.items()
    },
    "spectral": RepresentationEntry(
        "Spectral histograms", "The histograms of 21 filters' responses", _spectral
    ),
    **{
        f"sh{name}": RepresentationEntry(
            f"SH{name.upper()}", f"{summary} of spectral histograms", _spectral, learn=learn
        )
        for name, (summary, learn) in _SUBSPACES.items()
    },
    "histogram": RepresentationEntry(
        "Plain histogram",
        "How often each grey level or colour occurs",
        lambda setting: SpectralRepresentation(levels_bank(setting.channels)),
        ("gibbs", "quick"),
        observer="A histogram",
    ),
    "mpe": RepresentationEntry(
        "What Search sees",
        "The Gauss mixture of the patches, in Search's features",
        lambda setting: MixtureRepresentation(setting.channels, setting.mixtures),
        ("quick",),
        observer="Search",
    ),
    "learned": RepresentationEntry(
        "Learned",
        "The vision network's class token, at a layer that you pick",
        lambda setting: LearnedRepresentation(setting.side, setting.layer),
        ("gradient",),
        observer="The network",
        n_layers=vision.N_LAYERS,
        sides=(gradient.SIDE, vision.SIDE),
        features=Learned(),
    ),
}
