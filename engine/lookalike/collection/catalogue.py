"""The searchable items, which an update changes while other threads read them."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lookalike.images.items import (
    Item,
    Listing,
    PictureRecord,
    Rows,
    item_id,
    natural_key,
    part_name,
)
from lookalike.images.layout import Layout
from lookalike.images.lengths import optional_length
from lookalike.images.reading import Ranges
from lookalike.store.files import KnownFile, Presence
from lookalike.store.labels import Annotation, Annotations


class _Entry(NamedTuple):
    order: tuple[Any, str]
    items: list[Item]


class Catalogue:
    def __init__(self, root: Path, layout: Layout) -> None:
        self._root, self.layout = root, layout
        self._lock = threading.Lock()
        self._files: dict[int, _Entry] = {}
        self._annotations: Annotations = {}
        self._heirs: dict[int, int] = {}
        self._excluded: list[Item] = []
        self._listing: Listing | None = None
        self._rows: Rows | None = None  # they outlast a change of labels

    def listing(self) -> Listing:
        """List the items in natural order. It is the same object for as long as nothing changes."""
        with self._lock:
            if self._listing is None:
                files = sorted(self._files.values(), key=lambda entry: entry.order)
                every = [item for entry in files for item in entry.items]
                items = tuple(item for item in every if not item.is_excluded)
                self._excluded = [item for item in every if item.is_excluded]
                self._listing = Listing(items, self._heirs, self._rows)
                self._rows = self._listing.rows
            return self._listing

    def excluded(self) -> list[Item]:
        self.listing()
        return list(self._excluded)

    def annotation(self, item: Item) -> Annotation:
        """Return what the user gave an item, or else its file."""
        parts = self._annotations.get(item.number, {})
        return _overlaid(parts.get("", Annotation()), parts.get(item.part))

    def show(
        self,
        files: Iterable[KnownFile],
        pictures: Mapping[str, Sequence[PictureRecord]],
        *,
        only: bool,
    ) -> None:
        """List the files that are here and have pictures; with `only`, list no others."""
        with self._lock:
            before = self._files
            self._files, heirs = ({}, {}) if only else (before, dict(self._heirs))
            for number, path, digest, presence, _, heir in files:
                heirs |= {number: heir} if heir else {}
                if presence != Presence.HERE or digest not in pictures:
                    continue
                entry = before.get(number)
                shown = entry and (entry.order[1], entry.items[0].picture)
                if not entry or shown != (path, pictures[digest][0]):
                    entry = _Entry(natural_key(path), self._items(number, path, pictures[digest]))
                    self._listing = self._rows = None
                self._files[number] = entry
            if len(self._files) != len(before) or heirs != self._heirs:
                self._listing = self._rows = None
            self._heirs = heirs

    def use_ranges(self, common: Ranges) -> None:
        """Give the layout the ranges that were chosen, for the items and for outside images."""
        with self._lock:
            if common != self.layout.common:
                self.layout = replace(self.layout, common=common)
                for number in self._files:
                    self._remake(number)

    def relabel(self, read: Callable[[], Annotations]) -> None:
        """Show the stored labels. They are read under the lock, so the newest always win."""
        with self._lock:
            before, self._annotations = self._annotations, read()
            for number in (before.keys() | self._annotations.keys()) & self._files.keys():
                if before.get(number) != self._annotations.get(number):
                    self._remake(number)

    def _remake(self, number: int) -> None:
        order, before = self._files[number]
        items = self._items(number, order[1], [item.picture for item in before])
        if [item.is_excluded for item in items] != [item.is_excluded for item in before]:
            self._rows = None
        self._files[number], self._listing = _Entry(order, items), None

    def _items(self, number: int, path: str, pictures: Sequence[PictureRecord]) -> list[Item]:
        root, layout, label = self._root, self.layout, path.rpartition("/")[0] or None
        if len(pictures) > 1:
            label = label or PurePosixPath(path).stem
        parts = self._annotations.get(number, {})
        of_file, items = (
            _overlaid(Annotation(label if layout.folder_labels else None), parts.get("")),
            [],
        )
        size = optional_length(of_file.pixel_size)
        for picture in pictures:
            part = part_name(layout, picture)
            given = _overlaid(of_file, parts.get(part))
            facts = given.group or None, number, size, bool(given.excluded)
            items.append(
                Item(item_id(path, part), given.label or None, root, layout, picture, *facts)
            )
        return items


def _overlaid(under: Annotation, over: Annotation | None) -> Annotation:
    if over is None:
        return under
    return Annotation(*(old if new is None else new for old, new in zip(under, over, strict=True)))
