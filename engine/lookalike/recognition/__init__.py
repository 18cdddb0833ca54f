"""The ways to name an image. To add one, write its file and a line in `RECOGNISERS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lookalike.recognition.best import fit_best
from lookalike.recognition.class_mixtures import fit_class_mixtures
from lookalike.recognition.measures import FILTERS, PATCHES, PIXELS, RICH, Measure
from lookalike.recognition.model import Model, Training
from lookalike.recognition.nearest import fit_nearest
from lookalike.recognition.svm import fit_svm
from lookalike.representations import REPRESENTATIONS


@dataclass(frozen=True)
class Recogniser:
    title: str
    summary: str
    measure: Measure
    fit: Callable[[Training], Model]
    is_own: bool = False
    """Whether it is Lookalike's own, which the others are there to be compared with."""


RECOGNISERS = {
    **{
        name: Recogniser(
            entry.title,
            f"The nearest training image, by {entry.summary[0].lower()}{entry.summary[1:]}",
            PIXELS if entry.is_linear else FILTERS,
            partial(fit_nearest, entry.learn),
        )
        for name, entry in REPRESENTATIONS.items()
        if entry.learn is not None
    },
    "svm": Recogniser("Linear SVM", "A support vector machine on the pixels", PIXELS, fit_svm),
    "mpe": Recogniser(
        "MPE", "The likeliest of one Gauss mixture for each label", PATCHES, fit_class_mixtures
    ),
    "best": Recogniser(
        "Best",
        "Lookalike's own: more filters, layout and colour, in a kernel machine",
        RICH,
        fit_best,
        is_own=True,
    ),
}
