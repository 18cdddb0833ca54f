"""Retrieval quality, from the ranks (1 is first) at which a query's relevant items stand."""

import numpy as np

from lookalike.images.pixels import Array


def relevant_ranks(scores: Array, relevant: Array) -> Array:
    """(..., n_relevant) rising ranks, from (..., n_items) scores. Ties keep the items' order."""
    in_rank_order = relevant[np.argsort(-scores, axis=-1, kind="stable")]
    return np.nonzero(in_rank_order)[-1].reshape(*scores.shape[:-1], -1) + 1


def average_precision(ranks: Array) -> float:
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def hits_needed(recall: Array | float, n_relevant: Array | int) -> Array:
    # Rounded first, because 0.28 * 25 is a hair over 7 in floating point.
    needed: Array = np.maximum(np.ceil(np.round(np.multiply(recall, n_relevant), 9)), 1).astype(int)
    return needed


def precision_at(ranks: Array, recall: Array | float) -> Array:
    """Precision at the first rank that holds `ceil(recall * n_relevant)` relevant items."""
    needed = hits_needed(recall, len(ranks))
    precision: Array = needed / ranks[needed - 1]
    return precision
