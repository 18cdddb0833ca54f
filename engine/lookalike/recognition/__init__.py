"""The ways to name an image. To add one, write its file and a line in `RECOGNISERS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lookalike.errors import LookalikeError, look_up
from lookalike.recognition.best import fit_best
from lookalike.recognition.class_mixtures import fit_class_mixtures
from lookalike.recognition.learned import fit_learned
from lookalike.recognition.measures import FILTERS, LEARNED, PATCHES, PIXELS, RICH, Measure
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
    aid: Measure | None = None
    """What it is also given whenever that is available."""

    @property
    def unavailable(self) -> str | None:
        """Why it cannot run just now, with the remedy; or None if it can."""
        return self.measure.unavailable

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What it is given just now, end to end."""
        return (
            (self.measure, self.aid) if self.aid and not self.aid.unavailable else (self.measure,)
        )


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
    "learned": Recogniser(
        "Learned", "Ridge regression on the vision network's features", LEARNED, fit_learned
    ),
    "best": Recogniser(
        "Best",
        "Lookalike's own: more filters, layout, colour and any network, in a kernel machine",
        RICH,
        fit_best,
        is_own=True,
        aid=LEARNED,
    ),
}


def available_recognisers() -> list[str]:
    """The names of those that can run just now."""
    return [name for name, recogniser in RECOGNISERS.items() if not recogniser.unavailable]


def usable_recogniser(name: str) -> Recogniser:
    """The recogniser of this name, or an error that says why it cannot run."""
    recogniser = look_up(RECOGNISERS, name, "recognition method")
    if reason := recogniser.unavailable:
        raise LookalikeError(reason)
    return recogniser
