"""Saved searches. Items are kept by their file's number, and outside images as their pixels."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lookalike.collection.items import Item, Lookup
from lookalike.collection.query import Query
from lookalike.collection.reading import Source, read_query
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.images.regions import Area
from lookalike.store.user import UserStore

LAST_SEARCH = ""
"""The name under which the window keeps the search that it was left on."""
_PLAIN = ("method", "aspect", "ignore_lighting", "turns", "scales", "label", "folder")


def save_search(user: UserStore, name: str, query: Query, items: Sequence[Item]) -> None:
    present = Lookup(items)
    own = filter(None, map(present.find, (query.image, *query.more, *query.less)))
    numbers = user.files.numbers({item.file: item.picture.digest for item in own})
    arrays: dict[str, Array] = {}

    def kept(source: Source) -> dict[str, Any]:
        if item := present.find(source):
            return {"file": numbers[item.file], "part": item.part, "id": item.id}
        array = f"image {len(arrays)}"
        is_main = source is query.image
        arrays[array] = query.read(items)[0] if is_main else read_query(source, items).pixels
        return {"array": array}

    facts = {field: getattr(query, field) for field in _PLAIN}
    is_file = isinstance(query.image, str | os.PathLike)
    facts["name"] = query.name or (Path(str(query.image)).name if is_file else "")
    facts |= {"image": kept(query.image), "box": None}
    facts |= {"more": list(map(kept, query.more)), "less": list(map(kept, query.less))}
    area = query.region if isinstance(query.region, Area | None) else query.read(items)[1]
    if area is not None:
        facts["box"] = area.box
        arrays |= {} if area.mask is None else {"mask": area.mask}
    user.put_search(name, facts, arrays)


def load_search(user: UserStore, name: str, items: Sequence[Item]) -> Query:
    """Marks on images that are not there now are left out, but stay stored."""
    if (stored := user.search(name)) is None:
        raise LookalikeError(f"There is no saved search {name!r}.")
    facts, arrays = stored
    entries = (facts["image"], *facts["more"], *facts["less"])
    paths = user.files.paths(entry["file"] for entry in entries if "file" in entry)
    files = set(paths.values())
    present = {(item.file, item.part): item for item in items if item.file in files}

    def found(entry: dict[str, Any]) -> Source | None:
        if "array" in entry:
            return arrays[entry["array"]]
        return present.get((paths.get(entry["file"], ""), entry["part"]))

    if (image := found(facts["image"])) is None:
        raise LookalikeError(
            f"That search starts from {facts['image']['id']}, which is not in the collection now. "
            "Put it back, or return to the tiles that it was saved with."
        )
    more, less = (
        [source for source in map(found, facts[role]) if source is not None]
        for role in ("more", "less")
    )
    region = facts["box"] and Area(tuple(facts["box"]), arrays.get("mask"))
    plain = {field: facts[field] for field in (*_PLAIN, "name")}
    return Query(image, region=region, more=more, less=less, **plain)
