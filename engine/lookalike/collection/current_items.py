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

from lookalike.collection.annotation_transfer import CarriedFile, SetAside, carry_file, carry_part
from lookalike.collection.indexing.intensity_range import stored_ranges
from lookalike.collection.indexing.scan import Problem
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.reading import Ranges
from lookalike.items.anchor import Anchor, with_anchor
from lookalike.items.inventory import FileEntry, Inventory
from lookalike.items.item import Annotations, Item, PictureRecord, natural_key
from lookalike.items.layout import Layout
from lookalike.items.listing import Listing
from lookalike.lengths import optional_length
from lookalike.store.anchors import Anchors
from lookalike.store.array_files import load_arrays, save_arrays
from lookalike.store.database import DamagedStoreError
from lookalike.store.history import Change
from lookalike.store.index import IndexStore
from lookalike.store.known_files import KnownFile, Presence
from lookalike.store.recording import NO_FILE, SETTING, collection_size
from lookalike.store.user import UserStore
from lookalike.tables.names import ImageNames

INVENTORY = "inventory.npz"
_MOST_UNSAVED = 2000  # changes, which each opening has to catch up with
Pictures = Mapping[str, Sequence[PictureRecord]]


def _entries(files: Iterable[KnownFile], pictures: Pictures) -> Iterator[FileEntry]:
    for file in files:
        if file.presence == Presence.HERE and file.digest in pictures:
            yield FileEntry(file.number, file.path, pictures[file.digest])


class CurrentItems:
    """A collection's items as they are now, with the user's work laid on them.

    It hands out each state as an immutable `Listing`. `refresh` catches up with changed files, and
    `relabel` with changed work.
    """

    def __init__(self, root: Path, layout: Layout, user: UserStore, index: IndexStore) -> None:
        self.root = root
        self._user, self._index, self._file = user, index, index.cache / INVENTORY
        self._lock = threading.Lock()  # guards what is shown
        self._refreshing = threading.Lock()  # guards the reading of what is stored
        self.anchors = Anchors(user.database, index, layout)

        # What the databases hold, and the marks in their journals up to which that is so.
        self._base, self._marks = Inventory.of([]), (-1, -1)
        self._saved = self._marks  # the marks of the inventory's file

        # What is shown: every item; the new files that are still to join those; and the items
        # that are not excluded, which are worked out when they are asked for.
        self._whole = Listing(root, layout, self._base, {}, {})
        self._added: list[FileEntry] = []
        self._listing: Listing | None = None
        self._included: tuple[Inventory, Inventory] | None = None  # all, and without the excluded

        # The user's work, by the files' numbers, as of one change in the history.
        self._last_change: int | None = None
        self._bound: Annotations = {}  # as stored, of the files that have work with coordinates
        self._carried: dict[int, CarriedFile] = {}  # the same as it is shown, of the listed ones
        self._excluding: frozenset[int] = frozenset()  # the files with excluded items

        if (stored := load_arrays(self._file)) and stored["reading"] == self._reading:
            self._base, self._marks = Inventory.from_arrays(stored), tuple(stored["marks"].tolist())
            self._saved = self._marks
        self.relabel()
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
        """List the items, the excluded ones too."""
        with self._lock:
            return self._merged()

    def _merged(self) -> Listing:
        """Return all the items, once the new files have joined them. The lock must be held."""
        if self._added:
            inventory, self._added = self._whole.inventory.changed((), self._added), []
            self._whole = replace(self._whole, inventory=inventory)
            self._show({}, self._outdated())
        return self._whole

    def listing(self) -> Listing:
        """List the items in natural order. It is the same object for as long as nothing changes."""
        with self._lock:
            if self._listing is None:
                whole = self._merged()
                if self._included is None or self._included[0] is not whole.inventory:
                    kept = np.delete(np.arange(len(whole)), self._excluded_places(whole))
                    some = (
                        whole.inventory if len(kept) == len(whole) else whole.inventory.take(kept)
                    )
                    self._included = whole.inventory, some  # it outlasts a new label
                self._listing = replace(whole, inventory=self._included[1])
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

    def names(self) -> ImageNames:
        """Index the items' names, to find which one a row of the user's table means."""
        self.required()
        return ImageNames(self.everything(), [problem.path for problem in self.problems()])

    def problems(self) -> list[Problem]:
        reasons = self._index.problems()
        return [Problem(path, reasons[path]) for path in sorted(reasons, key=natural_key)]

    def resolve(self, items: Item | Iterable[Item]) -> list[Item]:
        """Find the present items that a caller's, perhaps fetched long ago, stand for."""
        self.relabel()
        listing = self.everything()
        by_content = cache(lambda: {item.picture.place: item for item in listing})
        by_name = cache(lambda: {(item.id, item.picture.place): item for item in listing})

        def present(given: object) -> Item:
            if not isinstance(given, Item):
                raise LookalikeError(f"Give an item, as from `items`, not {given!r}.")
            item = self.find(given, listing) or by_name().get((given.id, given.picture.place))
            if item is None and not listing.find(given):
                # Only another program has indexed it yet, or it is from a copy of the folder.
                item = given if given.root == self.root else by_content().get(given.picture.place)
            if item is None:
                raise LookalikeError(f"{given!r} is not one of this collection's items now.")
            return item

        return list(map(present, [items] if isinstance(items, Item | str) else items))

    def _excluded_places(self, whole: Listing) -> Array:
        places = np.flatnonzero(np.isin(whole.inventory.facts["number"], list(self._excluding)))
        return np.asarray(places[np.array([item.is_excluded for item in whole[places]], bool)])

    def excluded(self) -> list[Item]:
        whole = self.everything()
        return whole[self._excluded_places(whole)]

    def find(self, given: Item, listing: Listing) -> Item | None:
        """Find an item as it is now. A tile is followed to wherever an edit has put its pixels."""
        item = listing.find(given)
        if item is None or not item.part or item.picture.digest == given.picture.digest:
            return item
        pages = self.everything().pages_of(item.number)
        part = carry_part(self.anchors, given.part, Anchor.of(given), pages)
        return None if part is None else listing.with_identity(item.number, part)

    def stored_parts(self, item: Item) -> list[str]:
        """Name the stored parts that hold, or are to hold, what is said of an item."""
        if not item.part:
            return [""]
        carried = self._carried.get(item.number)
        return (carried and carried.rows.get(item.part)) or [
            with_anchor(item.part, Anchor.of(item))
        ]

    def set_aside(self) -> list[SetAside]:
        """List the pixel sizes and the tiles' labels that fit no present picture."""
        with self._lock:
            self._merged()
            return [one for carried in self._carried.values() for one in carried.set_aside]

    def add(self, files: Iterable[KnownFile], pictures: Pictures) -> None:
        """List new files at once, and leave every other change to `refresh`."""
        with self._lock:
            if entries := list(_entries(files, pictures)):
                self._added += entries
                self._listing = None

    def stored(self) -> Inventory:
        """Return the inventory that the databases hold. It reads only the changed files."""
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
                self._show({}, self._outdated())

    def use_ranges(self, common: Ranges) -> None:
        """Give the layout the ranges that were chosen, for the items and for outside images."""
        with self._refreshing, self._lock:
            self._whole = replace(self._whole, layout=replace(self.layout, common=common))
            self._marks, self._listing = (-1, -1), None

    def relabel(self) -> None:
        """Show the stored labels. They are read under the lock, so the newest always win."""
        with self._lock:
            since = self._last_change
            self._last_change, changed = self._user.labels.changed_since(since)
            if is_about_all := changed.pop(NO_FILE, None) is not None:
                size = optional_length(collection_size(self._user.database.rows))
                if size != self.layout.pixel_size:
                    self._whole = replace(self._whole, layout=replace(self.layout, pixel_size=size))
                    self._listing = None
            plain = {}
            for number, rows in changed.items():
                if any(part or given.pixel_size for part, given in rows.items()):
                    self._bound[number] = rows
                else:
                    plain[number] = rows
                    self._bound.pop(number, None)
            self._show(plain, changed.keys() - plain.keys())
        if is_about_all and self._user.history.has_changed(SETTING, "layout", since):
            self._use_stored_layout()

    def _use_stored_layout(self) -> None:
        """Read files as a project's import has it, or the undoing of one."""
        layout, before = Layout(**self._user.get("layout", {})), self.layout
        if layout.key != before.key:
            self._user.put(previous_layout=before.key)
        with self._refreshing, self._lock:
            layout = replace(layout, common=stored_ranges(self._user, layout))
            self._whole = replace(self._whole, layout=layout, inventory=Inventory.of([]))
            self._marks, self._added, self._listing = (-1, -1), [], None
            self.anchors.layout = layout
        self.refresh()

    def _outdated(self) -> list[int]:
        """List the files with bound work that have come, gone or changed since it was carried."""
        inventory, found = self._whole.inventory, []
        for number in self._bound:
            places, carried = inventory.places_of(number), self._carried.get(number)
            if (inventory.texts[1, places[0]] if places else None) != (carried and carried.key):
                found.append(number)
        return found

    def _show(self, plain: Annotations, to_carry: Iterable[int]) -> None:
        """Put some files' annotations in the listing: as given, or carried to their pictures."""
        whole, shown = self._whole, dict(plain)
        for number in plain:
            self._carried.pop(number, None)
        for number in to_carry:
            if pages := whole.pages_of(number):
                self._carried[number] = carry_file(self.anchors, self._bound[number], pages)
                shown[number] = self._carried[number].annotations
            else:
                self._carried.pop(number, None)
                shown[number] = {p: given for p, given in self._bound[number].items() if not p}
        if not shown:
            return
        sizes = dict(whole.typed_sizes)
        for number in shown:
            sizes.pop(number, None)
            if (carried := self._carried.get(number)) and carried.pixel_size:
                sizes[number] = carried.pixel_size
        excluding = {n for n, rows in shown.items() if any(one.excluded for one in rows.values())}
        if excluding or not self._excluding.isdisjoint(shown):
            self._excluding = self._excluding.difference(shown) | excluding
            self._included = None
        annotations = {**whole.annotations, **shown}
        self._whole = replace(whole, annotations=annotations, typed_sizes=sizes)
        self._listing = None

    def after_change(self, number: int | None) -> Change | None:
        """Show a change that was just recorded, and return it."""
        self.relabel()
        return None if number is None else self._user.history.changes(number=number)[0]
