"""The experts, each a representation with a classifier, and the rules that choose among them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from lookalike.classifiers.class_mixtures import fit_class_mixtures
from lookalike.classifiers.classifier import Fit, Training
from lookalike.classifiers.perceptron import Perceptron, fit_perceptron
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.images.planes import blurred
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
_PROBE_SIDE, _LEAST_POSITIONAL = 448, 0.05


class Expert(NamedTuple):
    representation: Representation
    fit: Fit
    """It fits a classifier whose scores are log-odds under equal priors."""
    penalty: float
    """The log loss that it must save to earn the usual weight. Strokes seldom test a border, so an
    expert that blurs borders pays more."""
    is_sharp: bool = False
    """Whether it tells one pixel from the next."""


_fit_two_layers = partial(fit_perceptron, n_hidden=32, decay=3e-2)
_fit_logistic = partial(fit_perceptron, n_hidden=0, decay=1e-2)


@cache
def _position_remover(representation: Representation) -> Array:
    """Return the projection that takes out of a network's tokens what they say of their place.

    A made-up picture is rolled by whole patches. The directions in which its tokens then change
    most are dropped, up to a third of all.
    """
    assert representation.local_features is not None
    noise = np.random.default_rng(0).normal(size=(4, _PROBE_SIDE, _PROBE_SIDE))
    fine, middle, broad, regions = (
        (smooth := blurred(plane, sigma)) / smooth.std()
        for plane, sigma in zip(noise, (1, 4, 20, 25), strict=True)
    )
    grey = 128 + 12 * fine + 20 * middle + 60 * broad
    probe = np.where(regions > 0.3, 255 - grey / 2, 0.7 * grey).clip(0, 255).astype(np.float32)
    tokens = representation.local_features(probe)
    cells = np.array(tokens.shape[1:]) // [2, 4]
    rolled = representation.local_features(
        np.roll(probe, cells * _PROBE_SIDE // tokens.shape[1:], (0, 1))
    )
    changes = (tokens - np.roll(rolled, -cells, (1, 2))).reshape(len(tokens), -1)
    axes = np.linalg.eigh(changes @ changes.T)[1][:, ::-1][:, : len(tokens) // 3]
    spreads = (axes.T @ tokens.reshape(len(tokens), -1)).var(axis=1)
    axes = axes[:, np.square(axes.T @ changes).mean(axis=1) > _LEAST_POSITIONAL * spreads]
    return np.asarray(np.eye(len(tokens)) - axes @ axes.T, np.float32)


def _fit_tokens(representation: Representation, training: Training) -> Perceptron:
    """Fit a logistic regression that cannot learn where in the frame a class was painted."""
    remover = _position_remover(representation)
    projected = replace(training, features=(remover @ training.features.T).T)
    [layer] = fit_perceptron(projected, n_hidden=0, decay=0.4).layers
    return Perceptron([np.hstack([layer[:, :-1] @ remover, layer[:, -1:]])])


def _network_expert(representation: Representation) -> Expert:
    return Expert(representation, partial(_fit_tokens, representation), 0.03)


_OF_BEST = {
    "edges": Expert(find_representation("edges"), _fit_two_layers, 0.025, is_sharp=True),
    "brightness": Expert(find_representation("brightness"), _fit_logistic, 0.02, is_sharp=True),
    "texture": Expert(find_representation("texture"), _fit_two_layers, 0.06),
    "the vision model": _network_expert(LEARNED),
}
_EXPERTS = _OF_BEST | {
    f"{n} DCT coefficients": Expert(MIXTURES, partial(fit_class_mixtures, dimension=n), 0, True)
    for n in (DEFAULT_DIMENSION, 20, 8, 3)
}


def expert(name: str) -> Expert:
    """Look one up. Any other representation gets the classifier that the vision model has."""
    return _EXPERTS.get(name) or _network_expert(find_representation(name, "segment"))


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
    """List the sets of experts that a rule may weigh together here. The last is tried first."""
    if problem := rule_problem(rule):
        raise LookalikeError(problem)
    if rule != DEFAULT_RULE:
        own = [name for name, one in _EXPERTS.items() if one.representation.name == rule]
        return [(name,) for name in own or [rule]]
    names = [name for name, one in _OF_BEST.items() if not one.representation.problem]
    return [tuple(names)]


def require_experts(names: Iterable[str], rule: str) -> None:
    for name in names:
        look_up(dict.fromkeys(chain(*ensembles(rule))), name, "expert")
