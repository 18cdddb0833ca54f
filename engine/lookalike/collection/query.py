"""Everything that a search asks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from lookalike.collection.items import Item
from lookalike.collection.reading import Source, read_query
from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Area, Region
from lookalike.methods import METHODS
from lookalike.methods.switches import Switches

MAX_EXAMPLES = 200


@dataclass(frozen=True, eq=False)
class Query:
    """docs/api.md explains each field."""

    image: Source
    _: KW_ONLY
    method: str = "best"
    region: Region | Array | Area | None = None
    more: Sequence[Source] = ()
    less: Sequence[Source] = ()
    aspect: str = "both"
    ignore_lighting: bool = False
    turns: bool = False
    scales: bool = False
    label: str | None = None
    folder: str | None = None
    name: str = ""
    """What to call an image that is not an item."""

    def __post_init__(self) -> None:
        look_up(METHODS, self.method, "search method")
        for role in ("more", "less"):
            given = () if getattr(self, role) is None else getattr(self, role)
            lone = isinstance(given, Item | str | os.PathLike | np.ndarray)
            object.__setattr__(self, role, (given,) if lone else tuple(given))
        if self.folder is not None:
            object.__setattr__(self, "folder", os.fspath(self.folder))
        if len(self.more) + len(self.less) > MAX_EXAMPLES:
            raise LookalikeError(f"A search takes at most {MAX_EXAMPLES} examples. Give fewer.")
        if self.switches != Switches() and self.method != "best":
            raise LookalikeError(f"The switches work with the method best, not {self.method}.")

    @classmethod
    def of(cls, given: "Source | Sequence[Source] | Query", options: Mapping[str, Any]) -> "Query":
        if isinstance(given, Query):
            return replace(given, **options)
        if not isinstance(given, list | tuple):
            return cls(given, **options)  # type: ignore[arg-type]
        if not given:
            raise LookalikeError("Give at least one image to search with.")
        query = cls(given[0], **options)
        return replace(query, more=(*given[1:], *query.more))

    @property
    def switches(self) -> Switches:
        return Switches(
            aspect=self.aspect,
            ignore_lighting=self.ignore_lighting,
            turns=self.turns,
            scales=self.scales,
        )

    def read(self, items: Sequence[Item]) -> tuple[Pixels, Area | None]:
        """Its working pixels. A caller's region is on the file as it is, margin and all."""
        if self.region is None:
            return read_query(self.image, items).pixels, None
        image = read_query(self.image, items, crop=isinstance(self.region, Area))
        margin = (0, 0, 0, 0)  # an item comes cropped; a region on a tile is on the tile
        if isinstance(self.image, Item) and self.image.layout.n_tiles == 1:
            margin = self.image.layout.margin
        top, right, bottom, left = margin
        height, width = image.height + top + bottom, image.width + left + right
        area = Area.of(self.region, height, width)
        if any(margin) and area is not self.region:
            area = area.inside((left / width, top / height, 1 - right / width, 1 - bottom / height))
        return image.pixels, area
