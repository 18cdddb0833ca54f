"""Saved searches. Items are kept by their file's number, and outside images as their pixels."""

import os
from collections.abc import Mapping
from dataclasses import replace
from operator import is_not
from pathlib import Path
from typing import Any

from lookalike.collection.annotation_transfer import (
    SetAside,
    WorkKind,
    carry_area,
    carry_part,
    carry_size,
    suits,
)
from lookalike.collection.current_items import CurrentItems
from lookalike.errors import LookalikeError, require_name
from lookalike.images.pixels import Array
from lookalike.images.regions import Area
from lookalike.items.anchor import Anchor
from lookalike.items.item import Item, natural_key
from lookalike.items.sources import SizedArray, Source
from lookalike.search.query import MAX_EXAMPLES, Query
from lookalike.store.history import Change
from lookalike.store.user import StoredSearch, UserStore

LAST_SEARCH = ""
"""The name under which the window keeps the search that it was left on."""
_STORED_AS_THEY_ARE = (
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

StoredImage = dict[str, Any]
"""A stored image: an item's file, part and anchor; or the name of an array."""


class SavedSearches:
    """The part of `Collection` that keeps searches by name."""

    def __init__(self, items: CurrentItems, user: UserStore) -> None:
        self._items, self._user = items, user

    def names(self) -> list[str]:
        return sorted(filter(None, self._user.search_names()), key=natural_key)

    def save(self, name: str, query: Query, *, is_undoable: bool = False) -> Change | None:
        """Keep a search. It goes in the history if it replaces another, or if that is asked for."""
        require_name(name, "search")
        earlier = self._user.search(name)
        is_recorded = is_undoable or earlier is not None
        number = self._user.put_search(name, self._pack(query, earlier), is_recorded=is_recorded)
        return self._items.after_change(number)

    def delete(self, name: str) -> Change | None:
        return self._items.after_change(self._user.put_search(name, None, is_recorded=True))

    def keep_last(self, query: Query | None) -> None:
        """Keep the search that the window is on."""
        packed = self._pack(query, self._user.search(LAST_SEARCH)) if query else None
        self._user.put_search(LAST_SEARCH, packed, is_recorded=False)

    def brought_up_to_date(self, query: Query) -> Query:
        """Follow a query's tiles and its saved region through any edits since they were fetched."""
        listing, changes = self._items.everything(), dict[str, Any]()

        def present(source: Source | None) -> Source | None:
            if not isinstance(source, Item) or (item := listing.find(source)) is None:
                return source
            if item.picture.digest == source.picture.digest:
                return source
            if (item := self._items.find(source, listing)) is None:
                raise LookalikeError(f"{source.id} has changed. Choose one of its present tiles.")
            return item

        old, new = query.image, present(query.image)
        if isinstance(old, Item) and isinstance(new, Item) and new is not old:
            changes["image"] = new
            if isinstance(area := query.region, Area):
                moved = carry_area(self._items.anchors, area, old.part, Anchor.of(old), new)
                if moved is None:
                    raise LookalikeError(f"That part of {old.id} has changed. Choose it again.")
                changes["region"] = moved
        for role in ("more", "less"):
            marks = list(map(present, given := getattr(query, role)))
            if any(map(is_not, marks, given)):
                changes[role] = marks
        return replace(query, **changes) if changes else query

    def _pack(self, query: Query, earlier: StoredSearch | None) -> StoredSearch:
        """Make a query storable, to replace any `earlier` search of its name."""
        listing, arrays, anchors = self._items.required(), dict[str, Array](), []
        everything, query = self._items.everything(), self.brought_up_to_date(query)

        def entry(source: Source | None) -> StoredImage:
            if source is None:
                return {}
            is_main = source is query.image
            item = isinstance(source, Item) and (everything.find(source) or source)
            if item and item.root == listing.root:
                anchor = Anchor.of(item)
                if item.part or (is_main and (query.region is not None or query.pixel_size)):
                    anchors.append(anchor)
                return {
                    "file": item.number,
                    "part": item.part,
                    "id": item.id,
                    "anchor": anchor.text,
                }
            own, name = query if is_main else Query(source), f"image {len(arrays)}"
            arrays[name] = own.read(listing)[0]
            return {"array": name, "pixel_size": own.working_pixel_size(listing)}

        facts = {field: getattr(query, field) for field in _STORED_AS_THEY_ARE}
        is_file = isinstance(query.image, str | os.PathLike)
        facts["name"] = query.name or (Path(str(query.image)).name if is_file else "")
        facts |= {"image": entry(query.image), "box": None}
        facts["pixel_size"] = facts["image"].pop("pixel_size", query.pixel_size)
        facts |= {"more": list(map(entry, query.more)), "less": list(map(entry, query.less))}
        area = query.region if isinstance(query.region, Area | None) else query.read(listing)[1]
        if area is not None:
            facts["box"] = area.box
            if area.mask is not None:
                arrays["mask"] = area.mask
        if earlier and self._subject(earlier[0]) == self._subject(facts):
            self._keep_hidden_marks(earlier[0], facts)
        self._items.anchors.keep(anchors)
        return facts, arrays

    def _keep_hidden_marks(self, earlier: Mapping[str, Any], facts: dict[str, Any]) -> None:
        """Add to a search those marks of an earlier one whose items are not there just now."""
        for role in ("more", "less"):
            hidden = (one for one in earlier[role] if "file" in one and not self._item(one))
            marks = facts["more"] + facts["less"]
            room = MAX_EXAMPLES - len(marks)
            facts[role] += [one for one in hidden if one not in marks][:room]

    def _item(self, entry: StoredImage) -> Item | None:
        """Find the item that shows the pixels of a stored one now."""
        listing, part = self._items.listing(), entry["part"]
        if part and (pages := self._items.everything().present_pages(entry["file"])):
            part = carry_part(self._items.anchors, part, Anchor.parse(entry["anchor"]), pages)
        return None if part is None else listing.with_identity(entry["file"], part)

    def _subject(self, facts: Mapping[str, Any]) -> object:
        """Say what a stored search starts from, to tell whether two are of one thing."""
        image = facts["image"]
        return self._item(image) if "file" in image else (facts["name"], facts.get("words"))

    def _source(self, entry: StoredImage, arrays: Mapping[str, Array]) -> Source | None:
        """Return the item or the pixels of a stored image, or None if it is not there now."""
        if "array" not in entry:
            return self._item(entry) if entry else None
        if not entry.get("pixel_size"):
            return arrays[entry["array"]]
        pixels = arrays[entry["array"]].view(SizedArray)
        pixels.pixel_size = entry["pixel_size"]
        return pixels

    def _is_lost_tile(self, entry: StoredImage) -> bool:
        """Say whether a tile's file is still here and cut alike, but has no tile of its pixels."""
        if not (part := entry.get("part")):
            return False
        pages, old = self._items.everything().present_pages(entry["file"]), entry["anchor"]
        if not pages or not suits(part, pages):
            return False
        return carry_part(self._items.anchors, part, Anchor.parse(old), pages) is None

    def _carried(self, stored: StoredSearch) -> dict[str, Any] | None:
        """Return a search's image, region and pixel size, or None if those pixels have changed."""
        (facts, arrays), anchors = stored, self._items.anchors
        entry, size = facts["image"], facts.get("pixel_size")
        image = self._source(entry, arrays)
        region = facts["box"] and Area(tuple(facts["box"]), arrays.get("mask"))
        if isinstance(image, Item):
            old = Anchor.parse(entry["anchor"])
            if region and not (region := carry_area(anchors, region, entry["part"], old, image)):
                return None
            if size:
                if (scaled := carry_size(anchors, size, old, image)) is None:
                    return None
                size = scaled.width
        elif self._is_lost_tile(entry):
            return None
        return {"image": image, "region": region, "pixel_size": size}

    def load(self, name: str) -> Query:
        """Make a query again. Marks on images that are not there now are left out."""
        if (stored := self._user.search(name)) is None:
            raise LookalikeError(f"There is no saved search {name!r}.")
        self._items.required()
        facts, arrays = stored
        if (carried := self._carried(stored)) is None:
            raise LookalikeError(
                f"That search is set aside, since the part of {facts['image']['id']} that it "
                "starts from has changed or is cropped off. Put it back as it was, or save another."
            )
        if facts["image"] and carried["image"] is None:
            raise LookalikeError(
                f"That search starts from {facts['image']['id']}, which is not in the collection "
                "now. Put it back, or return to the tiles that it was saved with."
            )
        for role in ("more", "less"):
            marks = (self._source(entry, arrays) for entry in facts[role])
            carried[role] = [source for source in marks if source is not None]
        return Query(
            **{field: facts[field] for field in (*_STORED_AS_THEY_ARE, "name") if field in facts}
            | carried
        )

    def set_aside(self) -> list[SetAside]:
        """List the searches and their marks whose regions or tiles fit no present picture."""
        found = []
        for name in self.names():
            if stored := self._user.search(name):
                if self._carried(stored) is None:
                    found.append(SetAside(stored[0]["image"]["id"], WorkKind.SEARCH, name=name))
                marks = filter(self._is_lost_tile, stored[0]["more"] + stored[0]["less"])
                found += [SetAside(mark["id"], WorkKind.TILE, name=name) for mark in marks]
        return found
