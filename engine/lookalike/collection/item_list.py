"""The searchable items, which an update changes while other threads read them.

Their inventory is kept in a file, and the two databases' journals say what has changed since.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from lookalike.collection.scan import Problem
from lookalike.errors import LookalikeError
from lookalike.io.reading import Ranges
from lookalike.items.inventory import Entry, Inventory
from lookalike.items.item import Item, PictureRecord, natural_key
from lookalike.items.layout import Layout
from lookalike.items.listing import Listing
from lookalike.store.arrays import load_arrays, save_arrays
from lookalike.store.database import DamagedStoreError
from lookalike.store.files import KnownFile, Presence
from lookalike.store.history import Change
from lookalike.store.index import IndexStore
from lookalike.store.user import UserStore

INVENTORY = "inventory.npz"
_MOST_UNSAVED = 2000  # changes, which each opening has to catch up with
Pictures = Mapping[str, Sequence[PictureRecord]]


def _entries(files: Iterable[KnownFile], pictures: Pictures) -> Iterator[Entry]:
    for file in files:
        if file.presence == Presence.HERE and file.digest in pictures:
            yield Entry(file.number, file.path, pictures[file.digest])


class ItemList:
    def __init__(self, root: Path, layout: Layout, user: UserStore, index: IndexStore) -> None:
        self.root = root
        self._user, self._index, self._file = user, index, index.cache / INVENTORY
        self._lock, self._refreshing = threading.Lock(), threading.Lock()
        self._whole = Listing(root, layout, Inventory.of([]), user.labels.all(), {})
        self._base, self._marks, self._saved = self._whole.inventory, (-1, -1), (-1, -1)
        self._added: list[Entry] = []
        self._listing: Listing | None = None
        self._included = self._base, np.zeros(0, int), self._base
        if (stored := load_arrays(self._file)) and stored["reading"] == self._reading:
            self._base, self._marks = Inventory.from_arrays(stored), tuple(stored["marks"].tolist())
            self._saved = self._marks
        with suppress(DamagedStoreError):  # the next update mends it, or says how to
            self.refresh()

    @property
    def layout(self) -> Layout:
        return self._whole.layout

    @property
    def _reading(self) -> str:
        """The settings that bear on which pictures a file has."""
        return ascii(replace(self.layout, pixel_size=None, folder_labels=True))

    def everything(self) -> Listing:
        """List the excluded items too."""
        with self._lock:
            return self._merged()

    def _merged(self) -> Listing:
        if self._added:
            inventory, self._added = self._whole.inventory.changed((), self._added), []
            self._whole = replace(self._whole, inventory=inventory)
        return self._whole

    def listing(self) -> Listing:
        """List the items in natural order. It is the same object for as long as nothing changes."""
        with self._lock:
            if self._listing is None:
                whole, (before, left_out, inventory) = self._merged(), self._included
                places = whole.given("excluded")
                places = places[np.array([item.is_excluded for item in whole[places]], bool)]
                if not len(places):
                    inventory = whole.inventory
                elif before is not whole.inventory or not np.array_equal(places, left_out):
                    inventory = whole.inventory.take(np.delete(np.arange(len(whole)), places))
                self._included = whole.inventory, places, inventory  # it outlasts a new label
                self._listing = replace(whole, inventory=inventory)
            return self._listing

    def required(self) -> Listing:
        """List the items, or raise an error that says why there are none."""
        if listing := self.listing():
            return listing
        if problems := self.problems():
            raise LookalikeError(
                f"No image in {self.root} can be used. For example, {problems[0].path} was "
                f"skipped: {problems[0].reason}."
            )
        raise LookalikeError(
            f"No images in {self.root} are indexed. Check that it holds some, and update it."
        )

    def problems(self) -> list[Problem]:
        reasons = self._index.problems()
        return [Problem(path, reasons[path]) for path in sorted(reasons, key=natural_key)]

    def resolve(self, items: Item | Iterable[Item]) -> list[Item]:
        """Say which of the present items a caller means."""
        listing = self.listing()
        by_content = cache(lambda: {item.picture.place: item for item in listing})
        by_name = cache(lambda: {(item.id, item.picture.place): item for item in listing})

        def present(given: object) -> Item:
            if not isinstance(given, Item):
                raise LookalikeError(f"Give an item, as from `items`, not {given!r}.")
            item = listing.find(given) or by_name().get((given.id, given.picture.place))
            if item is None:  # only another program has indexed it yet, or it is from a copy
                item = given if given.root == self.root else by_content().get(given.picture.place)
            if item is None:
                raise LookalikeError(f"{given!r} is not one of this collection's items now.")
            return item

        return list(map(present, [items] if isinstance(items, Item | str) else items))

    def excluded(self) -> list[Item]:
        whole = self.everything()
        return [item for item in whole[whole.given("excluded")] if item.is_excluded]

    def add(self, files: Iterable[KnownFile], pictures: Pictures) -> None:
        """List new files at once, and leave every other change to `refresh`."""
        with self._lock:
            if entries := list(_entries(files, pictures)):
                self._added += entries
                self._listing = None

    def stored(self) -> Inventory:
        """Return just what the databases hold, reading only the files that have changed."""
        with self._refreshing:
            files, index = self._user.files, self._index
            ours, numbers = files.changes_since(self._marks[0])
            theirs, digests = index.changes_since(self._marks[1])
            if numbers is None or digests is None or len(numbers) > len(self._base) / 2:
                entries = _entries(files.all().values(), index.pictures(self.layout))
                self._base, self._saved = Inventory.of([]).changed((), entries), (-1, -1)
            elif changed := files.some(numbers, digests):
                pictures = index.pictures(self.layout, [file.digest for file in changed.values()])
                self._base = self._base.changed(changed, _entries(changed.values(), pictures))
            self._marks = ours, theirs
            if max(np.subtract(self._marks, self._saved)) > _MOST_UNSAVED and len(self._base):
                facts = {"marks": np.array(self._marks), "reading": np.array(self._reading)}
                save_arrays(self._file, self._base.to_arrays() | facts)
                self._saved = self._marks
            return self._base

    def refresh(self) -> None:
        """List what the databases hold now."""
        inventory, heirs = self.stored(), self._user.files.heirs()
        with self._lock:
            if self._whole.inventory is not inventory or self._added:
                self._whole = replace(self._whole, inventory=inventory, heirs=heirs)
                self._added, self._listing = [], None

    def use_ranges(self, common: Ranges) -> None:
        """Give the layout the ranges that were chosen, for the items and for outside images."""
        with self._refreshing, self._lock:
            self._whole = replace(self._whole, layout=replace(self.layout, common=common))
            self._marks, self._listing = (-1, -1), None

    def relabel(self) -> None:
        """Show the stored labels. They are read under the lock, so the newest always win."""
        with self._lock:
            if (annotations := self._user.labels.all()) != self._whole.annotations:
                self._whole, self._listing = replace(self._whole, annotations=annotations), None

    def after_change(self, number: int | None) -> Change | None:
        """Show a change that was just recorded, and return it."""
        self.relabel()
        return None if number is None else self._user.history.changes(number=number)[0]
