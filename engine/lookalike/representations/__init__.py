"""Maps from an image to a code. To add one, write its file and a line in `REPRESENTATIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from lookalike.features.mixtures import Mixtures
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


@dataclass(frozen=True)
class RepresentationEntry:
    title: str
    summary: str
    build: Callable[[int, Mixtures], Representation]
    """From the number of channels and Search's mixtures, before any subspace is learned."""
    samplers: tuple[str, ...] = ("quick", "gibbs")
    """The default comes first."""
    learn: Learner | None = None
    """How its subspace is learned, if it has one."""
    is_linear: bool = False
    """Whether its code is linear in the pixels, so that all pictures must have one shape."""


def _spectral(channels: int, _: Mixtures) -> Representation:
    return SpectralRepresentation(for_channels(TEXTURE_BANK, channels))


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
            lambda *_: PixelRepresentation(),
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
        lambda channels, _: SpectralRepresentation(levels_bank(channels)),
        ("gibbs", "quick"),
    ),
    "mpe": RepresentationEntry(
        "What Search sees",
        "The Gauss mixture of the patches, in Search's features",
        MixtureRepresentation,
        ("quick",),
    ),
}
