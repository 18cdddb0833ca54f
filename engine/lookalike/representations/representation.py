"""The protocol that every representation follows.

A representation maps a picture to a code, and measures the distance between codes. What else it
has decides where it can be used: see `Representation.uses`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, TypeAlias

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Box, crop
from lookalike.paged import Matrix, scan
from lookalike.representations.evidence import Evidence, Subimage, window_evidence
from lookalike.representations.metrics import EUCLIDEAN, Metric
from lookalike.subspaces.subspace import Learner

if TYPE_CHECKING:
    from lookalike.representations.mixtures import Mixtures
    from lookalike.representations.sampleable import Sampleable

Use: TypeAlias = Literal["search", "tune", "recognise", "organise", "segment", "sample"]


class CodeSettings(Protocol):
    """The settings of a collection that change a representation's code."""

    @property
    def mixtures(self) -> "Mixtures": ...
    @property
    def histogram_bins(self) -> int: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Representation(ABC):
    """A map from a picture to a code. A subclass needs only `key` and `encode`.

    The defaults suit a code that is one vector, compared by Euclidean distance. Throughout,
    `channels` is 3 if both pictures of a comparison have colour, and otherwise 1.
    """

    name: str = ""
    """What the API and the command line call it. Only registered representations need one."""
    title: str = ""
    summary: str = ""
    is_published: bool = False
    """Whether it is one of the papers' methods, which by default rank as the papers do."""
    metric: Metric | None = EUCLIDEAN
    """The distance between its vectors, or None if its code is not a vector."""
    learn: Learner | None = None
    """How its subspace is fitted to a collection, if it has one."""

    # The code

    @property
    @abstractmethod
    def key(self) -> str:
        """The name that its codes are stored under. It must change whenever they would."""

    @abstractmethod
    def encode(self, pixels: Pixels) -> Array:
        """Return the code of a picture at its working size. A stored code has two dimensions."""

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        """Encode the part under a mask, or the whole picture if that is all that it can do."""
        return self.encode(pixels)

    @property
    def is_slow(self) -> bool:
        """Whether indexing leaves it to a second stage, so that searching need not wait for it."""
        return False

    def under(self, settings: CodeSettings) -> "Representation":
        """Return it as a collection with these settings uses it."""
        return self

    @property
    def problem(self) -> str | None:
        """Why it cannot be used just now, with the remedy; or None if it can."""
        return None

    def require_available(self) -> None:
        """Raise its `problem`, if it has one."""
        if self.problem:
            raise LookalikeError(self.problem)

    # What it may have

    @property
    def uses(self) -> set[Use]:
        """The workspaces that it can serve."""
        can_serve: dict[Use, object] = {
            "search": self.is_comparable,
            "organise": self.is_comparable,
            "tune": self.has_coordinates,
            "recognise": self.for_classifiers,
            "segment": self.local_features,
            "sample": self.sampleable,
        }
        return {use for use, can in can_serve.items() if can}

    @property
    def is_comparable(self) -> bool:
        """Whether any two pictures' codes have a distance, with nothing fitted first."""
        return self.learn is None

    @property
    def has_coordinates(self) -> bool:
        """Whether its code lies in a Euclidean space, of which fewer dimensions may be kept."""
        return self.is_comparable and self.metric is not None and self.metric.is_euclidean

    @property
    def for_classifiers(self) -> "Representation | None":
        """The form of it that a classifier is given, if it has one."""
        return self if self.has_coordinates or self.learn else None

    @property
    def local_features(self) -> Callable[[Pixels], Array] | None:
        """A map from a picture to (n_features, n_rows, n_columns) planes that span it, if any."""
        return None

    @property
    def sampleable(self) -> "Sampleable | None":
        """The form of it that has an energy or a gradient for a sampler to follow, if any."""
        return None

    def vector(self, code: Array, channels: int = 3) -> Array:
        """Return a code as one vector. A code of two rows has its grey one and its colour one."""
        return np.asarray(np.atleast_2d(code)[0 if channels == 1 else -1])

    # The distance

    cue_title: ClassVar[str] = "Features"
    """What it goes by, in a user's words, where a match is explained."""
    ignores_size: ClassVar[bool] = False
    """Whether it resizes every picture, so that other scales would tell it nothing."""
    needs_pixels: ClassVar[bool] = False
    """Whether an item's stored code is only a stand-in for its file, when it is the query."""
    is_short: ClassVar[bool] = False
    """Whether a large collection's matrix can stay in memory as it is, with no short codes."""
    shortlist: ClassVar[int] = 600
    """How many rows of a large collection are scored in full, if it picks them."""

    @property
    def distance_key(self) -> str:
        """With `key`, it names what `pack` and `distances` return."""
        return self._vector_metric.name

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        """Make a matrix with a row for each code, holding only what `distances` needs."""
        vectors = stack_alike([self.vector(code, channels) for code in codes], self)
        return self._vector_metric.normalised(vectors)

    def descriptor(self, code: Array, channels: int) -> Array:
        """Make what `distances` needs of a query, from its code."""
        return np.asarray(self.pack([code], channels)[0])

    def describe(self, pixels: Pixels, channels: int, box: Box | None = None) -> Array:
        """Make what `distances` needs of a query, from its pixels or from a box on them."""
        return self.descriptor(self.encode(crop(pixels, box)), channels)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        """Measure from a query to each row of a packed matrix. Lower is nearer."""
        if descriptor.size != matrix[0].size:
            stack_alike([descriptor, matrix[0]], self)  # which says what is wrong
        return self._vector_metric.distances(descriptor, matrix)

    def scan(self, descriptor: Array, matrix: Matrix) -> Array:
        """Measure from a query to each row of a packed matrix that may be on disk."""
        return scan(partial(self.distances, descriptor), matrix)

    @property
    def shortlister(self) -> "Representation | None":
        """A quicker stand-in, if it has one, that picks the rows worth scoring among very many."""
        return None

    @property
    def for_graphs(self) -> "Representation":
        """The same code, under a distance that grows from 0 as a square does, for re-ranking."""
        return replace(self, metric=self.metric.for_graphs) if self.metric else self

    @property
    def distance_unit(self) -> float | None:
        """The unit of that distance if it is known, or None to take one from each collection."""
        return None

    def evidence(self, sought: Subimage, picture: Subimage, channels: int) -> Evidence:
        """Map where in a picture something is. By default, each of some windows is a query."""
        matrix = self.pack([sought.code(self)], channels)
        return window_evidence(
            picture.pixels,
            lambda window: self.distances(self.describe(window, channels), matrix)[0],
        )

    @property
    def _vector_metric(self) -> Metric:
        assert self.metric is not None, "a code that is not a vector needs its own distance"
        return self.metric


@dataclass(frozen=True, eq=False)
class FunctionRepresentation(Representation):
    """Any function of a picture, so that a feature store can apply it to a collection's files."""

    stored_as: str
    function: Callable[[Pixels], Array]

    @property
    def key(self) -> str:
        return self.stored_as

    def encode(self, pixels: Pixels) -> Array:
        return self.function(pixels)


def stack_alike(codes: Sequence[Array], representation: Representation) -> Array:
    """Stack pictures' codes, or explain that a plug-in gave them different lengths."""
    if len(lengths := sorted({one.size for one in codes})) > 1:
        raise LookalikeError(
            f"The features {representation.name or representation.key} have {lengths[0]} values "
            f"for one picture and {lengths[-1]} for another. They must have one length, for grey "
            "and for colour, at any size."
        )
    return np.stack(codes)


def shared_channels(query_has_colour: bool, collection_has_colour: bool) -> int:
    """Compare colour only where both sides have it, so that a grey picture finds its twin."""
    return 3 if query_has_colour and collection_has_colour else 1
