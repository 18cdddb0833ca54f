"""Label propagation along a graph's links: to suggest labels, and to test those that are given."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lookalike.images.pixels import Array
from lookalike.jobs import Progress
from lookalike.neighbours.diffusion import ALPHA

_N_STEPS, _LABELS_AT_A_TIME = 40, 64
_SECOND_STEP, _LEAST_LABELLED = 0.8, 0.2


class Votes(NamedTuple):
    classes: Array
    """(n_rows, 2): the likeliest class and the runner-up."""
    shares: Array
    """(n_rows, 2): their shares of the squared votes, or zeros where no label has reached."""


def normalised(weights: sparse.csr_array) -> sparse.csr_array:
    """Divide each weight by the square roots of its two ends' degrees."""
    norms = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    return sparse.csr_array(norms @ weights @ norms)


def spread_labels(weights: sparse.csr_array, given: sparse.csr_array, progress: Progress) -> Votes:
    """Diffuse (n_rows, n_classes) indicators, as Zhou et al. (2004) do."""
    links, (n, n_classes) = (ALPHA * normalised(weights)).astype(np.float32), given.shape
    classes, best, total = np.zeros((n, 2), int), np.zeros((n, 2)), np.zeros(n)
    for start in range(0, n_classes, _LABELS_AT_A_TIME):
        seeds = votes = given[:, start : start + _LABELS_AT_A_TIME].toarray().astype(np.float32)
        for _ in range(_N_STEPS):
            progress.report("Spreading the labels", start, n_classes)
            votes = links @ votes + seeds
        # A label that has been given often must not drown one that has been given once.
        squares = np.square(votes, dtype=float) / votes.sum(axis=0)
        total += squares.sum(axis=1)
        both = np.hstack([best, squares])
        top = np.argsort(-both, axis=1, kind="stable")[:, :2]
        earlier = np.take_along_axis(classes, top.clip(max=1), axis=1)
        classes = np.where(top < 2, earlier, top - 2 + start)
        best = np.take_along_axis(both, top, 1)
    return Votes(classes, best / np.maximum(total, 1e-300)[:, None])


def leave_one_out_votes(weights: sparse.csr_array, given: sparse.csr_array) -> sparse.csr_array:
    """Return each class's share of the votes within two links of a row, leaving out its own.

    A row with too few labelled neighbours to judge it by gets none.
    """
    steps = sparse.csr_array(sparse.diags_array(1 / weights.sum(axis=1)) @ weights)
    returning = sparse.diags_array(steps.multiply(steps.T).sum(axis=1))
    first = steps @ given
    votes = sparse.csr_array(first + _SECOND_STEP * (steps @ first - returning @ given))
    totals = votes.sum(axis=1)
    scales = (totals > _LEAST_LABELLED * (1 + _SECOND_STEP)) / np.maximum(totals, 1e-9)
    return sparse.csr_array(sparse.diags_array(scales) @ votes)
