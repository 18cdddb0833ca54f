"""The half of a collection that the user makes: labels, their history, and saved searches."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from lookalike.collection import library
from lookalike.collection.catalogue import Catalogue
from lookalike.collection.library import Stored
from lookalike.collection.saved_searches import LAST_SEARCH, pack_search, unpack_search
from lookalike.errors import LookalikeError, require_count
from lookalike.items.item import Item, natural_key
from lookalike.items.layout import Layout
from lookalike.items.listing import Listing
from lookalike.items.sources import Source
from lookalike.lengths import format_length, optional_length
from lookalike.search.query import Query
from lookalike.store.history import ACCEPTED, TYPED, Assignment, Change
from lookalike.store.index import IndexStore
from lookalike.store.user import UserStore
from lookalike.tables.columns import Choices
from lookalike.tables.label_files import LabelReport, read_labels
from lookalike.tables.sheets import tidy


@dataclass(frozen=True)
class Doubt:
    """A file with labels or marks has gone, and another may or may not be the same picture."""

    number: int = field(repr=False)
    was: str
    """The path of the file that has gone."""
    label: str | None
    """The label that it had been given, if any."""
    item: Item
    """The file that may be it."""


class Work:
    """`Collection` is made of this, and of indexing and searching."""

    def __init__(self, folder: Path, layout: Layout, user: UserStore, index: IndexStore) -> None:
        self.folder, self.user = folder, user
        self._catalogue = Catalogue(folder, layout, user, index)

    @property
    def layout(self) -> Layout:
        return self._catalogue.layout

    @property
    def items(self) -> list[Item]:
        """What can be searched now, in natural order."""
        return self.listing.as_list()

    def _listing(self) -> Listing:
        """Return the items, or raise if there are none."""
        if listing := self.listing:
            return listing
        raise LookalikeError(
            f"No images in {self.folder} are indexed. Check that it holds some, and update it."
        )

    def find(self, item: Item) -> Item | None:
        """Return an item as it is now, or None if its picture has left the collection.

        Args:
            item: An item that was fetched before its file was renamed, edited or labelled.
        """
        return self.listing.find(item)

    def set_labels(self, labels: Mapping[Item, str | None]) -> Change | None:
        """Label items, in place of their sub-folders' names. Fetch `items` again afterwards.

        Args:
            labels: A label for each item; None is no label. It goes to the item's picture, even if
                the file has been renamed since the item was fetched.

        Returns:
            The change, or None if every item had that label already.
        """
        return self._label(labels, TYPED)

    def accept_labels(self, labels: Mapping[Item, str]) -> Change | None:
        """Do the same with suggested labels, but only for items that still have none.

        Args:
            labels: A label for each item.
        """
        self._catalogue.relabel()
        wanted = {i: label for i, label in labels.items() if not (self.find(i) or i).label}
        return self._label(wanted, ACCEPTED)

    def set_pixel_size(
        self, items: Item | Iterable[Item], size: str | float | None
    ) -> Change | None:
        """Give some items' files a pixel size, in place of any that they state.

        Args:
            items: One item or several. The tiles and pages of a file share one size.
            size: Metres, or a text such as "5 nm". None takes back a size that was given.

        Returns:
            The change, which can be undone; or None if nothing changed.
        """
        metres = optional_length(size)
        text = None if metres is None else format_length(metres, 12)
        numbers = [item.number for item in self._found(items)]
        assignments = [Assignment(number, "", "pixel size", text) for number in numbers]
        return self._changed(self.user.labels.assign(assignments, TYPED))

    def _found(self, items: Item | Iterable[Item]) -> list[Item]:
        return list(map(self._finder(), [items] if isinstance(items, Item | str) else items))

    def _finder(self) -> Callable[[object], Item]:
        """Make a function that says which of the present items a caller means."""
        listing = self.listing
        by_content = cache(lambda: {item.picture.place: item for item in listing})
        by_name = cache(lambda: {(item.id, item.picture.place): item for item in listing})

        def present(given: object) -> Item:
            if not isinstance(given, Item):
                raise LookalikeError(f"Give an item, as from `items`, not {given!r}.")
            item = listing.find(given) or by_name().get((given.id, given.picture.place))
            if item is None:  # only another program has indexed it yet, or it is from a copy
                item = given if given.root == self.folder else by_content().get(given.picture.place)
            if item is None:
                raise LookalikeError(f"{given!r} is not one of this collection's items now.")
            return item

        return present

    def _label(self, labels: Mapping[Item, str | None], source: str) -> Change | None:
        present, assignments = self._finder(), []
        for given, label in labels.items():
            item = present(given)
            is_missing = label is None or label != label  # NaN, as from a table's empty cell
            text = "" if is_missing else str(label).strip()
            assignments.append(Assignment(*item.identity, "label", text))
        return self._changed(self.user.labels.assign(assignments, source))

    def load_labels(
        self,
        path: str | os.PathLike[str],
        *,
        file_column: str | int | None = None,
        label_column: str | int | None = None,
        group_column: str | int | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
    ) -> LabelReport:
        """Load labels and groups from a CSV file or a workbook. If it is refused, none changes.

        Args:
            path: A file with a column of file names, and one of labels or of groups.
            file_column: The heading of the column of names, or its number from 1. Any option that
                is None is found from the file.
            label_column: The same for labels; 0 loads none.
            group_column: The same for groups; 0 loads none.
            encoding: That of a CSV file, such as "Windows-1251".
            sheet: The name of a workbook's sheet, or its number from 1.
        """
        choices = Choices(file_column, label_column, group_column, encoding, sheet)
        rows, report, *_ = read_labels(Path(path), items := self._listing(), choices)
        named = defaultdict(list)
        for item in items:
            for part in {"", item.part}:
                named[item.file, part].append(item)
        assignments = []
        for (file, part), values in sorted(rows.items()):  # a file comes before its tiles
            first, *_ = tiles = named[file, part]
            for name, value in zip(("label", "group"), values, strict=True):
                if value is not None:
                    # A value that the file only tidied, as an export's, keeps its own spelling.
                    shown = getattr(first, name) or ""
                    kept = shown if tidy(shown) == value else value
                    assignments.append(Assignment(first.number, part, name, kept))
            if values.label and not part:  # it replaces those of the tiles that can be seen now
                assignments += [Assignment(*i.identity, "label", None) for i in tiles if i.part]
        change = self._changed(self.user.labels.assign(assignments, f"file {Path(path).name}"))
        return replace(report, change=change.number if change else None)

    def _changed(self, number: int | None) -> Change | None:
        self._catalogue.relabel()
        return None if number is None else self.user.history.changes(number=number)[0]

    def history(self, count: int | None = None) -> list[Change]:
        """List the changes to labels and groups, newest first, whichever program made them.

        Args:
            count: How many to list. None lists them all.
        """
        if count is not None:
            require_count("number of changes", count, 0, 2**62)
        return self.user.history.changes(-1 if count is None else int(count))

    def undo(self, change: Change | int | None = None) -> Change:
        """Revert one change of labels, wherever no later change has replaced its values.

        Args:
            change: One from `history`, or its number. None takes the last that still stands.

        Returns:
            The reverting change. Undoing that one does the first again.
        """
        number = change.number if isinstance(change, Change) else change
        if number is not None:
            require_count("number of a change", number, 1, 2**62)
        made = self._changed(self.user.history.undo(number and int(number)))
        assert made is not None
        return made

    @property
    def doubts(self) -> list[Doubt]:
        """The files whose past an update could not tell. They have no work until `settle`."""
        if not (rows := self.user.files.doubts()):
            return []
        listing = self.listing
        first = {new: item for _, _, new in rows for item in listing.of_file(new)[:1]}
        labels = {
            number: next(filter(None, (one.label for one in parts.values())), None)
            for number, parts in self.user.labels.all().items()
        }
        found = [Doubt(n, was, labels.get(n), first[new]) for n, was, new in rows if new in first]
        return sorted(found, key=lambda doubt: (natural_key(doubt.item.id), doubt.was))

    def settle(self, doubts: Doubt | Iterable[Doubt], *, same: bool) -> Change | None:
        """Say whether doubtful files are the pictures that went.

        Args:
            doubts: One or some of `doubts`.
            same: If true, each file gets the labels, groups and marks of the one that has gone.
        """
        pairs = [
            (d.number, d.item.number) for d in ([doubts] if isinstance(doubts, Doubt) else doubts)
        ]
        number = self.user.files.settle(pairs, same=same)
        self._catalogue.refresh()
        return self._changed(number)

    @property
    def other_stores(self) -> list[Stored]:
        """Collections whose folders are missing, with these pictures and work that this lacks."""
        return library.other_stores(self.folder, self.user)

    def merge(self, folder: str | os.PathLike[str]) -> Change | None:
        """Bring in another collection's labels, saved searches and runs. That one is not changed.

        Args:
            folder: The other collection's folder, as in `other_stores`. It need not exist.

        Returns:
            The change to the labels, if any. Of two labels for a picture, the later one wins.
        """
        return self._changed(library.merge_into(self.user, folder))

    @property
    def saved_searches(self) -> list[str]:
        """The names of the saved searches."""
        return sorted(filter(None, self.user.search_names()), key=natural_key)

    def save_search(self, name: str, query: Source | Query, **options: Any) -> None:
        """Keep a search with its marks, in place of any of that name.

        Args:
            name: One line of text.
            query: An image or a `Query`, as for `search`.
            **options: Fields of `Query`.
        """
        if not name.strip() or not name.isprintable():
            raise LookalikeError(f"Give the search a name on one line, not {name!r}.")
        self._save_search(name, Query.of(query, options))

    def saved_search(self, name: str) -> Query:
        """Return a saved search, ready for `search`.

        Args:
            name: One of `saved_searches`.
        """
        if (stored := self.user.search(name)) is None:
            raise LookalikeError(f"There is no saved search {name!r}.")
        return unpack_search(stored, self._listing())

    def delete_search(self, name: str) -> None:
        """Delete a saved search.

        Args:
            name: One of `saved_searches`.
        """
        self.user.delete_search(name)

    # What follows serves the window, and is not part of the public API.

    @property
    def listing(self) -> Listing:
        """The same as `items`, at no cost however many there are."""
        return self._catalogue.listing()

    def _save_search(self, name: str, query: Query) -> None:
        self.user.put_search(name, *pack_search(query, self._listing(), self.user.search(name)))

    def keep_last_search(self, query: Query | None) -> None:
        if query is None:
            self.delete_search(LAST_SEARCH)
        else:
            self._save_search(LAST_SEARCH, query)

    def search_restorer(self, name: str) -> Callable[[], None]:
        """Return a function that puts a saved search back exactly as it is now."""
        if (stored := self.user.search(name)) is None:
            return partial(self.delete_search, name)
        return partial(self.user.put_search, name, *stored)
