"""The ways to name an image. A recogniser is a representation with a classifier.

Every representation that can serve Recognise is one. To pair one with another classifier, write
that classifier in `classifiers` and add a line to `recognisers`.
"""

from dataclasses import dataclass
from functools import partial

from lookalike.classifiers.class_mixtures import fit_class_mixtures
from lookalike.classifiers.classifier import Fit
from lookalike.classifiers.kernel_machines import fit_kernel_machines
from lookalike.classifiers.nearest import fit_nearest
from lookalike.classifiers.ridge import fit_linear_ridge
from lookalike.classifiers.svm import fit_svm
from lookalike.collection.loaded_vectors import LoadedVectors
from lookalike.errors import look_up
from lookalike.representations.embedding import Embedding
from lookalike.representations.filter_statistics import FilterStatistics
from lookalike.representations.pixels import PixelVector
from lookalike.representations.registry import LEARNED, representations_for
from lookalike.representations.representation import Representation


@dataclass(frozen=True)
class Recogniser:
    title: str
    summary: str
    representation: Representation
    fit: Fit
    is_own: bool = False
    """Whether it is Lookalike's own, which the others are there to be compared with."""
    embedding: Embedding | None = None
    """A network's vector that it is also given, whenever that is available."""

    @property
    def problem(self) -> str | None:
        """Why it cannot run just now, with the remedy; or None if it can."""
        return self.representation.problem

    @property
    def sees_pixels(self) -> bool:
        """Whether it can be given a moved or resized image. Vectors made elsewhere cannot."""
        return not isinstance(self.representation, LoadedVectors)

    @property
    def representations(self) -> tuple[Representation, ...]:
        """Those whose codes it is given just now, end to end."""
        if self.embedding and not self.embedding.problem:
            return self.representation, self.embedding
        return (self.representation,)


def _with_usual_classifier(representation: Representation) -> Recogniser:
    """Use Liu's classifier for a subspace, Vasconcelos's for patches, and ridge for a vector."""
    given = representation.for_classifiers
    assert given is not None
    fit: Fit
    if representation.learn:
        rule, fit = "The nearest training image", partial(fit_nearest, representation.learn)
    elif given.metric:
        rule, fit = "Ridge regression", fit_linear_ridge
    else:
        rule, fit = "The likeliest of one Gauss mixture for each label", fit_class_mixtures
    return Recogniser(representation.title, f"{representation.summary}. {rule}", given, fit)


_SVM = Recogniser("Linear SVM", "A support vector machine on the pixels", PixelVector(), fit_svm)
_BEST = Recogniser(
    "Best",
    "Lookalike's own: more filters, layout, colour and any network, in a kernel machine",
    FilterStatistics(),
    fit_kernel_machines,
    is_own=True,
    embedding=LEARNED,
)


def recognisers() -> dict[str, Recogniser]:
    """Return them all by name: the subspaces first, as in the paper's tables."""
    usable = representations_for("recognise")
    return {
        **{name: _with_usual_classifier(one) for name, one in usable.items() if one.learn},
        "svm": _SVM,
        **{name: _with_usual_classifier(one) for name, one in usable.items() if not one.learn},
        "best": _BEST,
    }


def available_recognisers() -> list[str]:
    """List the names of those that can run just now."""
    return [name for name, recogniser in recognisers().items() if not recogniser.problem]


def usable_recogniser(name: str) -> Recogniser:
    """Look one up, or raise an error that says why it cannot run."""
    recogniser = look_up(recognisers(), name, "recognition method")
    recogniser.representation.require_available()
    return recogniser
