"""Everything that a search asks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Area, Region
from lookalike.items.item import Item
from lookalike.items.listing import Listing
from lookalike.items.sources import Source, read_query
from lookalike.lengths import optional_length
from lookalike.search.invariances import Invariances
from lookalike.search.methods import DEFAULT_METHOD, Capability, find_method, require_capability
from lookalike.settings import SearchSettings

MAX_EXAMPLES = 200


@dataclass(frozen=True, eq=False)
class Query:
    """A search, with all its options.

    Args:
        image: What to find: an item, a path, or an array on a 0..255 scale. It may be left out
            if there are `words`.
        words: A description in English of what to find. It needs the `words` model.
        method: The name of the way to rank.
        rerank: Whether results are re-ranked among the collection's neighbours. By default all
            methods are, but for those of the papers.
        region: The part to find, as (x, y, width, height) on the full-size image, or as a mask.
        more: Images that the results should be more like.
        less: Images that they should be less like.
        aspect: What counts: "both", "texture" or "colour".
        ignore_lighting: Whether brightness and contrast are ignored.
        turns: Whether quarter turns and mirror images match.
        scales: Whether half to twice the size matches.
        same_scale: Whether pictures whose pixel sizes are known are compared at one physical scale.
        pixel_size: The image's, in metres or as a text such as "5 nm", in place of any it states.
        label: Only items with this label are returned.
        folder: Only items under this sub-folder are returned.
        bins: The colour histogram's bins, in place of the settings' own.
        name: What to call an image that is not an item.
    """

    image: Source | None = None
    _: KW_ONLY
    words: str = ""
    method: str = DEFAULT_METHOD
    rerank: bool | None = None
    region: Region | Array | Area | None = None
    more: Sequence[Source] = ()
    less: Sequence[Source] = ()
    aspect: str = "both"
    ignore_lighting: bool = False
    turns: bool = False
    scales: bool = False
    same_scale: bool = True
    pixel_size: float | str | None = None
    label: str | None = None
    folder: str | None = None
    bins: int | None = None
    name: str = ""

    def __post_init__(self) -> None:
        find_method(self.method)
        if self.rerank not in (None, True, False):
            raise LookalikeError(f"Give rerank as True or False, not {self.rerank!r}.")
        if self.bins is not None:
            SearchSettings(histogram_bins=self.bins)
        for role in ("more", "less"):
            given = () if getattr(self, role) is None else getattr(self, role)
            lone = isinstance(given, Item | str | os.PathLike | np.ndarray)
            object.__setattr__(self, role, (given,) if lone else tuple(given))
        object.__setattr__(self, "pixel_size", optional_length(self.pixel_size))
        if self.folder is not None:
            object.__setattr__(self, "folder", os.fspath(self.folder))
        if len(self.more) + len(self.less) > MAX_EXAMPLES:
            raise LookalikeError(f"A search takes at most {MAX_EXAMPLES} examples. Give fewer.")
        if self.words is None:
            object.__setattr__(self, "words", "")
        if not isinstance(self.words, str):
            raise LookalikeError(f"Give the words as text, not {self.words!r}.")
        if self.image is None and (not self.words or self.region is not None):
            raise LookalikeError("Give an image to search with, or else words and no region.")
        if self.invariances.aspect != Invariances.aspect:
            require_capability(self.method, Capability.ASPECT, "Texture or colour alone works")
        if self.ignore_lighting or self.turns or self.scales:
            require_capability(self.method, Capability.INVARIANCES, "The switches work")

    @classmethod
    def of(
        cls, given: "Source | Sequence[Source] | Query | None", options: Mapping[str, Any]
    ) -> "Query":
        """Make a query from whatever `Collection.search` takes."""
        if isinstance(given, Query):
            return replace(given, **options) if options else given
        if not isinstance(given, list | tuple):
            return cls(given, **options)  # type: ignore[arg-type]
        if not given:
            raise LookalikeError("Give at least one image to search with.")
        query = cls(given[0], **options)
        return replace(query, more=(*given[1:], *query.more))

    def among(self, listing: Listing) -> "Query":
        """Bring its items up to date, in case their files were renamed since they were fetched."""
        image = listing.find(self.image) or self.image
        if image is self.image and not self.more and not self.less:
            return self
        more, less = ([listing.find(s) or s for s in each] for each in (self.more, self.less))
        return replace(self, image=image, more=more, less=less)

    @property
    def is_reranked(self) -> bool:
        return find_method(self.method).reranks if self.rerank is None else bool(self.rerank)

    def under(self, settings: SearchSettings) -> SearchSettings:
        """Return the settings with any of its own in their place."""
        return settings if self.bins is None else replace(settings, histogram_bins=self.bins)

    @cached_property
    def invariances(self) -> Invariances:
        return Invariances(
            aspect=self.aspect,
            ignore_lighting=self.ignore_lighting,
            turns=self.turns,
            scales=self.scales,
        )

    def working_pixel_size(self, items: Sequence[Item]) -> float | None:
        """Find the metres across one of the pixels that `read` gives, if that is known."""
        given = optional_length(self.pixel_size)
        if isinstance(self.image, Item):
            return (size := given or self.image.pixel_size) and size * self.image.reduction
        if self.image is None or (type(self.image) is np.ndarray and not given):
            return None
        image = read_query(self.image, items, crop=isinstance(self.region, Area | None))
        size = given or image.reading.pixel_size
        return size and size * image.width / image.pixels.shape[1]

    def read(self, items: Sequence[Item]) -> tuple[Pixels, Area | None]:
        """Read its working pixels, and place on them a region that was given on the whole file."""
        if self.image is None:
            raise LookalikeError("This needs a query with an image, not only words.")
        if self.region is None:
            return read_query(self.image, items).pixels, None
        image = read_query(self.image, items, crop=isinstance(self.region, Area))
        margin = (0, 0, 0, 0)  # an item comes cropped; a region on a tile is on the tile
        if isinstance(self.image, Item) and self.image.layout.n_tiles == 1:
            margin = self.image.margin
        top, right, bottom, left = margin
        height, width = image.height + top + bottom, image.width + left + right
        area = Area.of(self.region, height, width)
        if any(margin) and area is not self.region:
            area = area.inside((left / width, top / height, 1 - right / width, 1 - bottom / height))
        return image.pixels, area
