"""Maps from an image to a code. To add one, write its file and a line in `REPRESENTATIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lookalike.representations.linear import (
    Lesson,
    Subspace,
    learn_fda,
    learn_ica,
    learn_pca,
    learn_rca,
)


@dataclass(frozen=True)
class RepresentationEntry:
    title: str
    summary: str
    measures: Literal["pixels", "filters", "levels", "patches"]
    learn: Callable[[Lesson], Subspace] | None = None
    """How its subspace of those measurements is learned, if it has one."""


def _subspace(title: str, summary: str, learn: Callable[[Lesson], Subspace]) -> RepresentationEntry:
    if title.startswith("SH"):
        return RepresentationEntry(title, f"{summary} of spectral histograms", "filters", learn)
    return RepresentationEntry(title, f"{summary} of the pixels", "pixels", learn)


REPRESENTATIONS = {
    "pca": _subspace("PCA", "Principal components", learn_pca),
    "ica": _subspace("ICA", "Independent components", learn_ica),
    "fda": _subspace("FDA", "Fisher's discriminants", learn_fda),
    "rca": _subspace("RCA", "Random components", learn_rca),
    "spectral": RepresentationEntry(
        "Spectral histograms", "The histograms of 21 filters' responses", "filters"
    ),
    "shpca": _subspace("SHPCA", "Principal components", learn_pca),
    "shica": _subspace("SHICA", "Independent components", learn_ica),
    "shfda": _subspace("SHFDA", "Fisher's discriminants", learn_fda),
    "shrca": _subspace("SHRCA", "Random components", learn_rca),
    "histogram": RepresentationEntry(
        "Plain histogram", "How often each grey level or colour occurs", "levels"
    ),
    "mpe": RepresentationEntry(
        "What Search sees", "The Gauss mixture of the patches, in Search's features", "patches"
    ),
}
