"""Masks, and what was measured in them, as they are kept among a collection's features."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.fields import Field
from lookalike.segmentation.objects import ObjectOptions
from lookalike.segmentation.segmenter import scale_ratio
from lookalike.store.index import IndexStore

_KEPT_SECONDS = 24 * 3600


class MeasuredMask(NamedTuple):
    """All that is stored of one field. Lengths are in widths of a full-size pixel."""

    mask: Array
    """(1, n_bytes) of PNG."""
    scores: Array
    """(1, 2): its mean doubt, and the share of it that is novel."""
    objects: Array
    """The rows of `Objects`."""
    totals: Array
    """(n_classes, 5): the number, area, objects, and any layer's mean thickness and deviation."""


@dataclass(frozen=True)
class MaskStore:
    """The results of one segmenter. Runs that have the same one share them."""

    index: IndexStore
    version: str
    pixel_size: float | None
    """That which it was trained at."""
    options: ObjectOptions

    def _kind(self, part: str, field: Field | None = None) -> str:
        kind = f"masks/{self.version}/{part}"
        if field is not None:  # a typed pixel size changes the results, but not the field's key
            kind += f"/{scale_ratio(field, self.pixel_size):g}"
            if part in ("objects", "totals"):
                kind += f"/{field.aspect:g}/{astuple(self.options)}"
        return kind

    def claim(self, set_key: str) -> None:
        """Make these a set's latest masks, and drop others that no run can still be using."""
        self.index.put_fact(f"masks of/{set_key}", [self.version, self.pixel_size])
        claims = self.index.fact("masks claimed", {}) | {self.version: [time.time(), set_key]}
        for version, (when, key) in list(claims.items()):
            is_latest = self.index.fact(f"masks of/{key}", [""])[0] == version
            if not is_latest and time.time() - when > _KEPT_SECONDS:
                self.index.drop_features(f"masks/{version}/", [])
                del claims[version]
        self.index.put_fact("masks claimed", claims)

    def put_segmenter(self, data: bytes) -> None:
        array = np.frombuffer(data, np.uint8)[None]
        self.index.put_features([], {(self._kind("segmenter"), "own"): array})

    def segmenter(self) -> bytes | None:
        found = self.index.features(self._kind("segmenter"), ["own"])
        return found["own"].tobytes() if found else None

    def put_failures(self, reasons: Mapping[str, str]) -> None:
        """Note why some fields, given by their keys, have no mask."""
        self.index.put_fact(self._kind("failures"), reasons)

    def failures(self) -> dict[str, str]:
        return dict(self.index.fact(self._kind("failures"), {}))

    def put(self, field: Field, measured: MeasuredMask) -> None:
        parts = measured._asdict().items()
        self.index.put_features([], {(self._kind(p, field), field.key): one for p, one in parts})

    def _by_kind(self, part: str, fields: Sequence[Field]) -> Iterator[tuple[str, list[Field]]]:
        groups = defaultdict(list)
        for field in fields:
            groups[self._kind(part, field)].append(field)
        return iter(groups.items())

    def unfinished(self, fields: Sequence[Field]) -> list[Field]:
        lacking = set()
        for part in MeasuredMask._fields:
            for kind, some in self._by_kind(part, fields):
                done = self.index.described(kind)
                lacking |= {field for field in some if field.key not in done}
        return [field for field in fields if field in lacking]

    def many(self, part: str, fields: Sequence[Field]) -> dict[Field, Array]:
        """Return one of the parts of `MeasuredMask`, for those fields that have it."""
        result: dict[Field, Array] = {}
        for kind, some in self._by_kind(part, fields):
            found = self.index.features(kind, [field.key for field in some])
            result |= {field: found[field.key] for field in some if field.key in found}
        return result

    def get(self, part: str, field: Field) -> Array:
        if found := self.many(part, [field]):
            return found[field]
        raise LookalikeError(f"The mask of {field.id} is out of date. Segment the images again.")
