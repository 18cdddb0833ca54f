"""The experts, each a filter bank with a classifier, and the rules that choose among them."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

from lookalike.errors import look_up
from lookalike.images.pixels import Array, Pixels
from lookalike.networks import installed
from lookalike.segmenting import filters
from lookalike.segmenting.classifiers import Classifier, fit_mixtures, fit_perceptron

Bank = Callable[[Pixels], Array]


class Expert(NamedTuple):
    bank: Bank
    fit: Callable[[Array, Array, int], Classifier]
    handicap: float
    """The log loss that it must save to be worth having. Strokes seldom test a border, so an
    expert that blurs borders pays more."""
    is_sharp: bool = False
    """Whether it tells one pixel from the next."""


_fit_network = partial(fit_perceptron, n_hidden=32, decay=1e-2)
_fit_line = partial(fit_perceptron, n_hidden=0, decay=1e-2)
_PAPERS = {
    f"{d} DCT coefficients": Expert(filters.patches, partial(fit_mixtures, dimension=d), 0, True)
    for d in (3, 8, 20, filters.N_COEFFICIENTS)
}
EXPERTS = {
    "edges": Expert(filters.edges, _fit_network, 0.025, is_sharp=True),
    "brightness": Expert(filters.brightness, _fit_line, 0.02, is_sharp=True),
    "texture": Expert(filters.texture, _fit_network, 0.06),
    "the vision model": Expert(filters.tokens, partial(_fit_line, decay=0.4), 0.03),
    **_PAPERS,
}
DEFAULT_RULE = "best"
RULES = {
    DEFAULT_RULE: ("Best", "Filters and, if it is installed, the vision model"),
    "mpe": ("The paper's rule", "The likeliest class, with a Gauss mixture of patches for each"),
}


def teams(rule: str) -> list[tuple[str, ...]]:
    """List the sets of experts that a rule may use here. The last is for before any is chosen."""
    look_up(RULES, rule, "rule")
    if rule != DEFAULT_RULE:
        return [(name,) for name in reversed(_PAPERS)]
    names = [
        name
        for name, expert in EXPERTS.items()
        if name not in _PAPERS
        and not (expert.bank is filters.tokens and installed.problem("vision"))
    ]
    return [team for size in range(1, len(names) + 1) for team in combinations(names, size)]
