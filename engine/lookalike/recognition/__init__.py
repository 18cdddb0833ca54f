"""The ways to name an image. To add one, write its file and a line in `RECOGNISERS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lookalike.recognition.best import fit_best
from lookalike.recognition.class_mixtures import fit_class_mixtures
from lookalike.recognition.model import Model, Training
from lookalike.recognition.nearest import fit_nearest
from lookalike.recognition.svm import fit_svm
from lookalike.representations import REPRESENTATIONS


@dataclass(frozen=True)
class Recogniser:
    title: str
    summary: str
    measures: str
    """What it is given of each image, in `measures.MEASURES`."""
    fit: Callable[[Training], Model]


RECOGNISERS = {
    **{
        name: Recogniser(
            entry.title,
            f"The nearest training image, by {entry.summary[0].lower()}{entry.summary[1:]}",
            entry.measures,
            partial(fit_nearest, entry.learn),
        )
        for name, entry in REPRESENTATIONS.items()
        if entry.learn is not None
    },
    "svm": Recogniser("Linear SVM", "A support vector machine on the pixels", "pixels", fit_svm),
    "mpe": Recogniser(
        "MPE", "The likeliest of one Gauss mixture for each label", "patches", fit_class_mixtures
    ),
    "best": Recogniser(
        "Best",
        "Lookalike's own: more filters, layout and colour, in a kernel machine",
        "rich",
        fit_best,
    ),
}
