"""Curves of features that are one vector an image, over their principal coordinates."""

from collections.abc import Sequence

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.images.regions import crop
from lookalike.jobs import Progress
from lookalike.representations.registry import find_representation, representations_for
from lookalike.representations.representation import Representation
from lookalike.settings import MAX_DIMENSION
from lookalike.subspaces.pca import principal_components
from lookalike.transforms import TRANSFORMS, Transform
from lookalike.tuning.curves import Ranks
from lookalike.tuning.specimens import specimen_features
from lookalike.validation.metrics import relevant_ranks
from lookalike.validation.splits import Design


def curve_sources() -> dict[str, Transform | Representation]:
    """List all that Tune can draw a curve of, whether or not it is available just now."""
    return {
        **TRANSFORMS,
        **{n: one for n, one in representations_for("tune").items() if one.metric},
    }


def curve_title(name: str) -> str:
    """Name a curve, even if it is of a plug-in that has gone since."""
    return source.title if (source := curve_sources().get(name)) else name


def vector_of(name: str) -> Representation:
    return find_representation(name, "tune")


class PrincipalCoordinates:
    """The leading principal coordinates of some pictures' vectors."""

    def __init__(self, vectors: Array) -> None:
        self._mean = vectors.mean(axis=0)
        self._axes = principal_components(vectors - self._mean)[1][:MAX_DIMENSION]

    def project(self, vectors: Array) -> Array:
        """Return (n_vectors, 64). A space of fewer dimensions is filled up with zeros."""
        found = (vectors - self._mean) @ self._axes.T
        return np.pad(found, ((0, 0), (0, MAX_DIMENSION - len(self._axes))))


def as_vectors(codes: Sequence[Array], name: str) -> Array:
    return vector_of(name).pack(codes, 3).astype(np.float32)


def nested_scores(query: Array, others: Array) -> Array:
    """Return (64, n_others): minus the squared distance in the first 1, 2, ... coordinates."""
    return np.asarray(-np.square(others - query).cumsum(axis=1).T)


def vector_ranks(collection: Collection, name: str, design: Design, progress: Progress) -> Ranks:
    """Run the validation searches. Axes are learned from the first fold's retrieval set."""
    representation = vector_of(name)
    pool = list(dict.fromkeys(s for f in design.folds for s in (*f.retrieval, *f.validation)))
    if not design.by_parts:
        collection.feature_store.ensure(
            [representation], [specimen.item for specimen in pool], progress
        )
    features = specimen_features(
        collection,
        representation.key,
        lambda pixels, box: representation.encode(crop(pixels, box)),
        pool,
        f"Computing {curve_title(name)} features",
        progress,
    )
    vectors, places = as_vectors(features, name), {s: at for at, s in enumerate(pool)}
    training = [places[specimen] for specimen in design.folds[0].retrieval]
    coordinates, found = PrincipalCoordinates(vectors[training]).project(vectors), []
    for fold in design.folds:
        searched = coordinates[[places[specimen] for specimen in fold.retrieval]]
        labels = np.array([specimen.label for specimen in fold.retrieval])
        for query in fold.validation:
            progress.check()
            scores = nested_scores(coordinates[places[query]], searched)
            found.append(relevant_ranks(scores, labels == query.label))
    return Ranks.stack(found)
