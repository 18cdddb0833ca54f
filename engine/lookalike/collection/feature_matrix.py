"""A collection's codes under one representation, as a matrix of vectors."""

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.items.listing import Listing
from lookalike.jobs import Progress, serial_blas
from lookalike.representations.input_shape import DEFAULT_SIDE, InputShape
from lookalike.representations.registry import find_representation, list_representations
from lookalike.representations.representation import Representation, stack_alike
from lookalike.settings import SearchSettings
from lookalike.store.features import FeatureStore
from lookalike.subspaces.subspace import TrainingVectors

_MOST_FITTED, _AT_ONCE = 2000, 1024


def _is_vector(representation: Representation) -> bool:
    is_whole = representation.is_comparable or representation.learn is not None
    return is_whole and representation.metric is not None


def feature_vectors(
    store: FeatureStore, items: Listing, name: str, settings: SearchSettings, progress: Progress
) -> Array:
    """Return (n_items, n_values) float32. A subspace is fitted as Recognise would fit it."""
    if not _is_vector(representation := find_representation(name).under(settings)):
        names = ", ".join(one.name for one in list_representations() if _is_vector(one))
        raise LookalikeError(f"The code of {name} is not one vector. Choose from {names}.")
    frame = InputShape.of(items, DEFAULT_SIDE)
    framed, keep = frame.applied(representation, Move()), frame.keeps(representation)

    def vectors(places: Array) -> Array:
        codes = store.get(framed, items[places], progress, keep=keep)
        rows = [representation.vector(code, frame.channels) for code in codes]
        return stack_alike(rows, representation).astype(np.float32)

    everything = np.arange(len(items))
    if representation.learn is None:
        return vectors(everything)
    some = np.sort(np.random.default_rng(0).permutation(everything)[:_MOST_FITTED])
    labels = np.array([item.label or "" for item in items[some]])
    classes = np.where(labels == "", -1, np.unique(labels, return_inverse=True)[1])
    with serial_blas():
        training = TrainingVectors(vectors(some), classes, check=progress.check)
        subspace = representation.learn(training)
        parts = np.array_split(everything, len(items) // _AT_ONCE + 1)
        return np.concatenate([subspace.project(vectors(part)) for part in parts])
