"""The values that the window's state is made of."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from statistics import median

from lookalike.collection import Collection, Doubt, Problem
from lookalike.items import NO_ITEMS, Item, Listing, Source, natural_key


@dataclass(frozen=True, eq=False)
class Subject:
    """The current image: an item, an outside file, or pixels."""

    source: Source
    name: str

    @property
    def item(self) -> Item | None:
        return self.source if isinstance(self.source, Item) else None

    def same_as(self, other: "Subject | None") -> bool:
        if other and self.item and other.item:
            return self.item.identity == other.item.identity
        return self is other

    @classmethod
    def of(cls, source: Source, name: str = "") -> "Subject":
        if isinstance(source, Item):
            return cls(source, file_name(source))
        return cls(source, source.name if isinstance(source, Path) else name or "Outside image")


def file_name(item: Item) -> str:
    return item.id.rpartition("/")[2]


@dataclass(frozen=True)
class Contents:
    """A collection's items at one moment."""

    items: Listing = NO_ITEMS
    labels: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    typical_shape: float = 1.0  # height over width
    folders: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    has_pixel_sizes: bool = False

    @classmethod
    def of(cls, collection: Collection) -> "Contents":
        items = collection.listing
        labels = sorted(filter(None, set(items.labels.tolist())), key=natural_key)
        some = items[:: len(items) // 200 + 1]
        shape = median([item.picture.height / item.picture.width for item in some] or [1.0])
        inner = map(PurePosixPath, items.inventory.folders[0])
        folders = {str(folder) for path in inner for folder in (path, *path.parents)} - {"."}
        ordered = sorted(folders, key=natural_key)
        problems, doubts = collection.problems, collection.doubts
        is_sized = bool((items.pixel_sizes > 0).any())
        return cls(items, labels, problems, shape, ordered, doubts, is_sized)
