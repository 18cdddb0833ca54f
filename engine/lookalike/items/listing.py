"""A collection's items at one moment. Each is made only when it is asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, overload

import numpy as np

from lookalike.images.pixels import Array
from lookalike.items.inventory import Inventory, Rows, picture_of
from lookalike.items.item import (
    Annotation,
    Annotations,
    Item,
    PixelSize,
    id_suffix,
    parse_part,
    part_name,
)
from lookalike.items.layout import Layout

_MOST_KEPT, _CHUNK = 20_000, 4096
_NOTHING = Annotation()


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Sequence[Item]):
    """An immutable sequence of items: an `Inventory`, with the user's work laid on it.

    An item's *place* is its index here. Its *row* is that of its content in feature matrices, which
    copies share.
    """

    root: Path
    layout: Layout
    inventory: Inventory
    annotations: Annotations
    heirs: Mapping[int, int]
    """The numbers of the files that stand in for others."""
    typed_sizes: Mapping[int, PixelSize] = field(default_factory=dict)
    """By the file's number."""
    _kept: dict[int, Item] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.inventory)

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice | Array) -> list[Item]: ...
    def __getitem__(self, place: int | slice | Array) -> Item | list[Item]:
        facts, texts = self.inventory.facts, self.inventory.texts
        if isinstance(place, slice | np.ndarray):
            columns = facts[place].tolist(), *texts[:, place].tolist()
            return list(starmap(self._item, zip(*columns, strict=True)))
        if (item := self._kept.get(place)) is None:
            if len(self._kept) > _MOST_KEPT:
                self._kept.clear()
            item = self._kept[place] = self._item(facts[place].item(), *texts[:, place])
        return item

    def __iter__(self) -> Iterator[Item]:
        for start in range(0, len(self), _CHUNK):
            yield from self[start : start + _CHUNK]

    @cached_property
    def _all(self) -> list[Item]:
        return self[:]

    def as_list(self) -> list[Item]:
        """Make every item, once. That is for scripts: it takes 5 µs and 700 bytes an item."""
        return self._all.copy()

    @cached_property
    def _layout_key(self) -> str:
        return self.layout.key

    def _item(self, facts: tuple[Any, ...], path: str, key: str, details: str) -> Item:
        layout, picture = self.layout, picture_of(facts, key, details, self._layout_key)
        part = part_name(layout.tiles, layout.n_pages(picture.frames), picture.tile)
        given = self.annotation(number := facts[0], part)
        if (label := given.label) is None and layout.folder_labels:
            label = path.rpartition("/")[0] or (part and PurePosixPath(path).stem)
        own = given.group or None, number, self.typed_sizes.get(number), bool(given.excluded)
        return Item(path + id_suffix(part), label or None, self.root, layout, picture, *own)

    def annotation(self, number: int, part: str) -> Annotation:
        """Return what the user gave a part, or else its file."""
        if (parts := self.annotations.get(number)) is None:
            return _NOTHING
        return parts.get("", _NOTHING).under(parts.get(part) if part else None)

    def given(self, what: str) -> Array:
        """Find the places of the items in files that have this field of an `Annotation`."""
        numbers = [
            number
            for number, parts in self.annotations.items()
            if any(getattr(one, what) is not None for one in parts.values())
        ]
        return np.flatnonzero(np.isin(self.inventory.facts["number"], numbers))

    def only(self, items: Iterable[Item]) -> "Listing":
        """List those of some items that are still here, in its own order."""
        places = sorted({place for place in map(self.place, items) if place is not None})
        return replace(self, inventory=self.inventory.take(np.array(places, int)))

    @property
    def rows(self) -> Rows:
        return self.inventory.rows

    def item_at(self, row: int) -> Item:
        """Return the first item that has a row of the feature matrices."""
        return self[int(self.rows.first_items[row])]

    @cached_property
    def ids(self) -> list[str]:
        layout, facts = self.layout, self.inventory.facts
        if layout.n_tiles == 1 and layout.plane != "each":
            return list(self.inventory.paths)
        tiles = zip(
            map(layout.n_pages, facts["frames"].tolist()), facts["tile"].tolist(), strict=True
        )
        suffixes = [id_suffix(part_name(layout.tiles, *one)) for one in tiles]
        return list(self.inventory.paths + np.array(suffixes, object))

    def with_id(self, name: str) -> Item | None:
        try:
            return self[self.ids.index(name)]
        except ValueError:
            return None

    @cached_property
    def labels(self) -> Array:
        """Each item's, or None."""
        names, codes = self.inventory.folders
        labels = np.array([(self.layout.folder_labels and name) or None for name in names], object)
        is_cut = self.layout.n_tiles > 1 or self.layout.plane == "each"
        places, labels = self.given("label"), labels[codes]
        if is_cut and "" in names:  # such tiles take their file's name
            places = np.union1d(places, np.flatnonzero(codes == names.index("")))
        labels[places] = [item.label for item in self[places]]
        return np.asarray(labels)

    def within(self, label: str | None, folder: str | None) -> Array:
        """Say which items have this label and lie under this sub-folder. None asks for neither."""
        passing = np.ones(len(self), bool) if label is None else self.labels == label
        if prefix := f"{PurePath(folder or '').as_posix()}/".removeprefix("./"):
            names, codes = self.inventory.folders
            passing &= np.array([f"{name}/".startswith(prefix) for name in names], bool)[codes]
        return np.asarray(passing)

    @cached_property
    def pixel_sizes(self) -> Array:
        """Each item's `pixel_size`, or NaN."""
        stated, typed = self.inventory.facts["pixel_size"], self.given("pixel_size")
        sizes = np.where(np.isnan(stated), self.layout.pixel_size or np.nan, stated)
        sizes[typed] = [item.pixel_size or np.nan for item in self[typed]]
        return sizes

    @cached_property
    def working_pixel_sizes(self) -> Array:
        """For each row, the metres across a pixel as it is modelled, or NaN."""
        facts = self.inventory.facts
        reductions = np.sqrt(1.0 * facts["height"] * facts["width"] / self.layout.max_pixels).clip(
            1
        )
        return np.asarray((self.pixel_sizes * reductions)[self.rows.first_items])

    def unusual_files(self) -> list[Item]:
        """List the first item of each file that is not read as an ordinary photograph is."""
        return self[
            np.flatnonzero((self.inventory.facts["tile"] == 0) & (self.inventory.texts[2] != ""))
        ]

    @property
    def field_places(self) -> Array:
        """The place of the first item of each file, or of each page."""
        facts = self.inventory.facts
        pages = np.diff(facts["tile"] // self.layout.n_tiles, prepend=-1)
        return np.flatnonzero(pages | np.diff(facts["number"], prepend=-1))

    def pages_of(self, number: int) -> list[Item]:
        """List the first item of each of a file's pages. An heir does not stand in for it."""
        places = self.inventory.places_of(number)
        return self[places.start : places.stop : self.layout.n_tiles]

    def present_pages(self, number: int) -> list[Item]:
        """List the pages of a file, or else of the heir that stands in for it."""
        return next(filter(None, map(self.pages_of, lineage(number, self.heirs))), [])

    def _place_of(self, number: int, part: str) -> int | None:
        page, _, index = parse_part(part)
        tiles, tile = self.inventory.facts["tile"], (page or 0) * self.layout.n_tiles + index
        for one in lineage(number, self.heirs):
            places = self.inventory.places_of(one)
            found = places.start + np.flatnonzero(tiles[places.start : places.stop] == tile)
            if len(found) and self[int(found[0])].part == part:
                return int(found[0])
        return None

    def with_identity(self, number: int, part: str) -> Item | None:
        """Find an item by its file's number and its part, or else that part of the file's heir."""
        return None if (place := self._place_of(number, part)) is None else self[place]

    def place(self, given: object) -> int | None:
        """Find where an item stands now, though its file has been renamed or edited since."""
        if not isinstance(given, Item) or (place := self._place_of(*given.identity)) is None:
            return None
        # Format 1 numbered every collection's files from 1.
        return place if self.root == given.root or self[place].picture == given.picture else None

    def find(self, given: object) -> Item | None:
        return None if (place := self.place(given)) is None else self[place]


NO_ITEMS = Listing(Path(), Layout(), Inventory.of([]), {}, {})


def lineage(number: int, heirs: Mapping[int, int]) -> list[int]:
    """List a file's number, its heir's, that one's heir's, and so on."""
    numbers = [number]
    while (heir := heirs.get(numbers[-1])) and heir not in numbers:
        numbers.append(heir)
    return numbers
