"""The experts, each a representation with a classifier, and the rules that choose among them."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

from lookalike.errors import look_up
from lookalike.images.pixels import Array
from lookalike.representations.mixtures import DEFAULT_DIMENSION
from lookalike.representations.registry import (
    LEARNED,
    MIXTURES,
    find_representation,
    representations_for,
)
from lookalike.representations.representation import Representation
from lookalike.segmentation.classifiers import Classifier, fit_mixtures, fit_perceptron


class Expert(NamedTuple):
    bank: Representation
    fit: Callable[[Array, Array, int], Classifier]
    handicap: float
    """The log loss that it must save to be worth having. Strokes seldom test a border, so an
    expert that blurs borders pays more."""
    is_sharp: bool = False
    """Whether it tells one pixel from the next."""


_fit_network = partial(fit_perceptron, n_hidden=32, decay=1e-2)
_fit_line = partial(fit_perceptron, n_hidden=0, decay=1e-2)
_PAPERS = {
    f"{d} DCT coefficients": Expert(MIXTURES, partial(fit_mixtures, dimension=d), 0, True)
    for d in (3, 8, 20, DEFAULT_DIMENSION)
}
_BEST = {
    "edges": Expert(find_representation("edges"), _fit_network, 0.025, is_sharp=True),
    "brightness": Expert(find_representation("brightness"), _fit_line, 0.02, is_sharp=True),
    "texture": Expert(find_representation("texture"), _fit_network, 0.06),
    "the vision model": Expert(LEARNED, partial(_fit_line, decay=0.4), 0.03),
}
DEFAULT_RULE = "best"


def expert(name: str) -> Expert:
    """Look one up. Any other representation gets the classifier that the vision model has."""
    known = _BEST.get(name) or _PAPERS.get(name)
    return known or _BEST["the vision model"]._replace(bank=find_representation(name, "segment"))


def rules() -> dict[str, tuple[str, str]]:
    """Return the title and the summary of the default rule, and of each representation alone."""
    return {DEFAULT_RULE: ("Best", "Filters and, if it is installed, the vision model")} | {
        name: (one.title, one.summary) for name, one in representations_for("segment").items()
    }


def teams(rule: str) -> list[tuple[str, ...]]:
    """List the sets of experts that a rule may use here. The last is for before any is chosen."""
    look_up(rules(), rule, "rule")
    if rule != DEFAULT_RULE:
        (alone := find_representation(rule)).require_available()
        names = [name for name, one in (_BEST | _PAPERS).items() if one.bank is alone] or [rule]
        return [(name,) for name in reversed(names)]
    names = [name for name, one in _BEST.items() if not one.bank.problem]
    return [team for size in range(1, len(names) + 1) for team in combinations(names, size)]
