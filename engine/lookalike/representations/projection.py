"""A few coordinates of a representation's vector, on axes that are learned from a collection."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.representations.evidence import Evidence, Subimage
from lookalike.representations.metrics import SQUARED_EUCLIDEAN, Metric
from lookalike.representations.registry import representations_for
from lookalike.representations.representation import Representation
from lookalike.subspaces.fda import discriminants
from lookalike.subspaces.pca import principal_components
from lookalike.wording import counted

MAX_COORDINATES = 64


def labels_digest(items: Sequence[Item]) -> str:
    """Make a digest of which pictures have which labels, whatever their names and order."""
    facts = sorted({(item.picture.key, item.label) for item in items if item.label})
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


@dataclass(frozen=True, kw_only=True)
class Projection:
    """Principal or discriminant axes of one representation's vectors. It comes from `tune`."""

    name: str
    """The representation's."""
    key: str
    """The representation's, when the axes were learned. They mean nothing for other codes."""
    unit_length: bool = False
    """Whether the coordinates are brought to unit length, so that only their direction counts."""
    shrinkage: float | None = None
    """Of the within-class scatter, for Fisher's discriminants; None for principal axes."""
    labels: str = ""
    """The `labels_digest` of the collection that discriminants were learned from."""
    values: bytes = field(default=b"", repr=False)
    """The mean and then each axis, as little-endian float32."""
    dimension: int = MAX_COORDINATES

    @property
    def is_supervised(self) -> bool:
        return self.shrinkage is not None

    @property
    def source(self) -> Representation | None:
        """The representation, unless it has gone, has changed, or cannot be used just now."""
        found = representations_for("tune").get(self.name)
        return found if found and found.key == self.key and not found.problem else None

    @property
    def title(self) -> str:
        found = representations_for("tune").get(self.name)
        kind = "discriminant" if self.is_supervised else "coordinate"
        return f"{found.title if found else self.name}, {counted(self.dimension, kind)}"

    @cached_property
    def _rows(self) -> Array:
        return np.frombuffer(self.values, "<f4").reshape(self.dimension + 1, -1)

    def fitted(self, vectors: Array, classes: Array) -> "Projection":
        """Learn the axes from (n_images, n_values), and from (n_images,) classes if supervised.

        Axes that the vectors or the classes are too few to give are zero.
        """
        centred = vectors - (mean := vectors.mean(axis=0))
        axes = principal_components(centred)[1]
        if self.shrinkage is not None and len(axes):
            numbered = np.unique(classes, return_inverse=True)[1]
            axes = discriminants(centred @ axes.T, numbered, shrinkage=self.shrinkage) @ axes
        # The scale of a network's unit vectors, which Best match's constants suit.
        spread = np.linalg.norm(centred @ axes[:MAX_COORDINATES].T) / np.sqrt(len(vectors))
        rows = np.zeros((self.dimension + 1, len(mean)), "<f4")
        rows[0], rows[1 : len(axes) + 1] = mean, axes[: self.dimension] / (spread or 1)
        return replace(self, values=rows.tobytes())

    def first(self, dimension: int) -> "Projection":
        """Keep only the leading axes, and none that is zero unless all are."""
        dimension = max(int(self._rows[1 : dimension + 1].any(axis=1).sum()), 1)
        return replace(self, values=self._rows[: dimension + 1].tobytes(), dimension=dimension)

    def coordinates(self, vectors: Array) -> Array:
        """Project (..., n_values) to (..., dimension), without bringing them to unit length."""
        return np.asarray((vectors - self._rows[0]) @ self._rows[1:].T, np.float32)

    def nested_scores(self, query: Array, others: Array) -> Array:
        """Return (dimension, n_others): minus the squared distance in 1, 2, ... coordinates."""
        query, others = query.astype(np.float64), others.astype(np.float64)
        if not self.unit_length:
            return np.asarray(-np.square(others - query).cumsum(axis=1).T)
        lengths = np.sqrt(np.square(others).cumsum(axis=1) * np.square(query).cumsum())
        return np.asarray(2 * (others * query).cumsum(axis=1) / lengths.clip(1e-30) - 2).T

    def to_json(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return facts | {"values": base64.b64encode(self.values).decode("ascii")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Projection":
        return cls(**{**stored, "values": base64.b64decode(stored["values"])})


@dataclass(frozen=True, eq=False)
class Projected(Representation):
    """Another representation's stored codes, compared in a projection's coordinates."""

    inner: Representation
    projection: Projection
    metric: Metric | None = field(default=SQUARED_EUCLIDEAN, kw_only=True)

    is_short = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.projection.title)
        for name in ("name", "cue_title", "ignores_size", "needs_pixels"):
            object.__setattr__(self, name, getattr(self.inner, name))

    @property
    def key(self) -> str:
        return self.inner.key

    @property
    def is_slow(self) -> bool:
        return self.inner.is_slow

    def encode(self, pixels: Pixels) -> Array:
        return self.inner.encode(pixels)

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        return self.inner.encode_masked(pixels, mask)

    @cached_property
    def distance_key(self) -> str:
        digest = hashlib.sha256(self.projection.values).hexdigest()[:16]
        return f"{self.inner.distance_key} {digest} {self.projection.unit_length}"

    def pack(self, codes: Sequence[Array], channels: int) -> Array:
        found = self.projection.coordinates(self.inner.pack(codes, channels))
        if not self.projection.unit_length:
            return found
        return np.asarray(found / np.linalg.norm(found, axis=1, keepdims=True).clip(1e-15))

    def evidence(self, sought: Subimage, picture: Subimage, channels: int) -> Evidence:
        return self.inner.evidence(sought, picture, channels)
