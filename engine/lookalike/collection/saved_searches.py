"""Saved searches. Items are kept by their file's number, and outside images as their pixels."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from lookalike.collection.item_list import ItemList
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.regions import Area
from lookalike.items.item import Item, natural_key
from lookalike.items.listing import Listing
from lookalike.items.sources import Source, read_query
from lookalike.search.query import MAX_EXAMPLES, Query
from lookalike.store.user import UserStore

LAST_SEARCH = ""
"""The name under which the window keeps the search that it was left on."""
_PLAIN = (
    "method",
    "rerank",
    "aspect",
    "ignore_lighting",
    "turns",
    "scales",
    "same_scale",
    "pixel_size",
    "label",
    "folder",
    "bins",
    "words",
)

StoredSearch: TypeAlias = tuple[dict[str, Any], dict[str, Array]]


class SavedSearches:
    """The part of `Collection` that keeps searches by name."""

    def __init__(self, items: ItemList, user: UserStore) -> None:
        self._items, self._user = items, user

    def names(self) -> list[str]:
        return sorted(filter(None, self._user.search_names()), key=natural_key)

    def save(self, name: str, query: Query) -> None:
        if not name.strip() or not name.isprintable():
            raise LookalikeError(f"Give the search a name on one line, not {name!r}.")
        self._put(name, query)

    def _put(self, name: str, query: Query) -> None:
        self._user.put_search(name, *_pack(query, self._items.required(), self._user.search(name)))

    def load(self, name: str) -> Query:
        if (stored := self._user.search(name)) is None:
            raise LookalikeError(f"There is no saved search {name!r}.")
        return _unpack(stored, self._items.required())

    def delete(self, name: str) -> None:
        self._user.delete_search(name)

    def keep_last(self, query: Query | None) -> None:
        """Keep the search that the window is on."""
        if query is None:
            self.delete(LAST_SEARCH)
        else:
            self._put(LAST_SEARCH, query)

    def restorer(self, name: str) -> Callable[[], None]:
        """Return a function that puts a saved search back exactly as it is now."""
        if (stored := self._user.search(name)) is None:
            return partial(self.delete, name)
        return partial(self._user.put_search, name, *stored)


def _pack(query: Query, listing: Listing, earlier: StoredSearch | None) -> StoredSearch:
    """Make a query storable. Marks that an `earlier` search for its image cannot show now stay."""
    arrays: dict[str, Array] = {}

    def entry(source: Source | None) -> dict[str, Any]:
        if source is None:
            return {}
        item = listing.find(source) or source
        if isinstance(item, Item) and item.root == listing[0].root:
            return {"file": item.number, "part": item.part, "id": item.id}
        array, is_main = f"image {len(arrays)}", source is query.image
        items = listing
        arrays[array] = query.read(items)[0] if is_main else read_query(source, items).pixels
        return {"array": array}

    facts = {field: getattr(query, field) for field in _PLAIN}
    is_file = isinstance(query.image, str | os.PathLike)
    facts["name"] = query.name or (Path(str(query.image)).name if is_file else "")
    facts |= {"image": entry(query.image), "box": None}
    if "array" in facts["image"]:
        facts["pixel_size"] = query.working_pixel_size(listing)
    facts |= {"more": list(map(entry, query.more)), "less": list(map(entry, query.less))}
    area = query.region if isinstance(query.region, Area | None) else query.read(listing)[1]
    if area is not None:
        facts["box"] = area.box
        arrays |= {} if area.mask is None else {"mask": area.mask}
    if earlier and _subject(earlier[0], listing) == _subject(facts, listing):
        for role in ("more", "less"):
            hidden = (one for one in earlier[0][role] if "file" in one and not _item(one, listing))
            marks = facts["more"] + facts["less"]
            facts[role] += [one for one in hidden if one not in marks][: MAX_EXAMPLES - len(marks)]
    return facts, arrays


def _item(entry: Mapping[str, Any], listing: Listing) -> Item | None:
    return listing.with_identity(entry["file"], entry["part"])


def _subject(facts: Mapping[str, Any], listing: Listing) -> object:
    return (
        _item(facts["image"], listing)
        if "file" in facts["image"]
        else (facts["name"], facts.get("words"))
    )


def _unpack(stored: StoredSearch, listing: Listing) -> Query:
    """Make a query again. Marks on images that are not there now are left out."""
    facts, arrays = stored

    def found(entry: dict[str, Any]) -> Source | None:
        return arrays[entry["array"]] if "array" in entry else _item(entry, listing)

    image = found(facts["image"]) if facts["image"] else None
    if facts["image"] and image is None:
        raise LookalikeError(
            f"That search starts from {facts['image']['id']}, which is not in the collection now. "
            "Put it back, or return to the tiles that it was saved with."
        )
    more, less = (
        [source for source in map(found, facts[role]) if source is not None]
        for role in ("more", "less")
    )
    region = facts["box"] and Area(tuple(facts["box"]), arrays.get("mask"))
    plain: dict[str, Any] = {field: facts[field] for field in (*_PLAIN, "name") if field in facts}
    return Query(image, region=region, more=more, less=less, **plain)
