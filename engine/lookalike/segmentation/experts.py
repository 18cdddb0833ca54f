"""The experts, each a representation with a classifier, and the rules that choose among them."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

from lookalike.classifiers.class_mixtures import fit_class_mixtures
from lookalike.classifiers.classifier import Fit
from lookalike.classifiers.perceptron import fit_perceptron
from lookalike.errors import LookalikeError
from lookalike.representations.mixtures import DEFAULT_DIMENSION
from lookalike.representations.registry import (
    LEARNED,
    MIXTURES,
    find_representation,
    representations_for,
)
from lookalike.representations.representation import Representation
from lookalike.wording import listed

DEFAULT_RULE = "best"


class Expert(NamedTuple):
    representation: Representation
    fit: Fit
    """It fits a classifier whose scores are log-odds under equal priors."""
    penalty: float
    """The log loss that it must save to be worth having. Strokes seldom test a border, so an
    expert that blurs borders pays more."""
    is_sharp: bool = False
    """Whether it tells one pixel from the next."""


_fit_two_layers = partial(fit_perceptron, n_hidden=32, decay=1e-2)
_fit_logistic = partial(fit_perceptron, n_hidden=0, decay=1e-2)
_NETWORK = Expert(LEARNED, partial(_fit_logistic, decay=0.4), 0.03)
_OF_BEST = {
    "edges": Expert(find_representation("edges"), _fit_two_layers, 0.025, is_sharp=True),
    "brightness": Expert(find_representation("brightness"), _fit_logistic, 0.02, is_sharp=True),
    "texture": Expert(find_representation("texture"), _fit_two_layers, 0.06),
    "the vision model": _NETWORK,
}
_EXPERTS = _OF_BEST | {
    f"{n} DCT coefficients": Expert(MIXTURES, partial(fit_class_mixtures, dimension=n), 0, True)
    for n in (DEFAULT_DIMENSION, 20, 8, 3)
}


def expert(name: str) -> Expert:
    """Look one up. Any other representation gets the classifier that the vision model has."""
    return _EXPERTS.get(name) or _NETWORK._replace(representation=find_representation(name))


def rules() -> dict[str, tuple[str, str]]:
    """Return the title and the summary of the default rule, and of each representation alone."""
    return {DEFAULT_RULE: ("Best", "Filters and, if it is installed, the vision model")} | {
        name: (one.title, one.summary) for name, one in representations_for("segment").items()
    }


def rule_problem(rule: str) -> str | None:
    """Say why a rule cannot be used just now, with the remedy; or return None if it can."""
    if rule not in rules():
        return f"There is no rule {rule!r}. Choose {listed(rules(), 'or')}."
    return None if rule == DEFAULT_RULE else find_representation(rule).problem


def ensembles(rule: str) -> list[tuple[str, ...]]:
    """List the sets of experts that a rule may use here. The last is for before any is chosen."""
    if problem := rule_problem(rule):
        raise LookalikeError(problem)
    if rule != DEFAULT_RULE:
        own = [name for name, one in _EXPERTS.items() if one.representation.name == rule]
        return [(name,) for name in own or [rule]]
    names = [name for name, one in _OF_BEST.items() if not one.representation.problem]
    return [some for size in range(1, len(names) + 1) for some in combinations(names, size)]
