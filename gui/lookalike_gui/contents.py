"""The values that the window's state is made of."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from statistics import median

from lookalike.collection.collection import Collection
from lookalike.collection.scan import Problem
from lookalike.collection.work import Doubt
from lookalike.images.items import Item, natural_key
from lookalike.images.sources import Source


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

    items: list[Item] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    by_id: dict[str, Item] = field(default_factory=dict)
    typical_shape: float = 1.0  # height over width
    folders: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    has_pixel_sizes: bool = False

    @classmethod
    def of(cls, collection: Collection) -> "Contents":
        items = collection.items
        labels = sorted({item.label for item in items if item.label}, key=natural_key)
        some = items[:: len(items) // 1000 + 1]
        shape = median([item.picture.height / item.picture.width for item in some] or [1.0])
        by_id = {item.id: item for item in items}
        inner = {PurePosixPath(folder) for folder in {name.rpartition("/")[0] for name in by_id}}
        folders = {str(folder) for path in inner for folder in (path, *path.parents)} - {"."}
        ordered = sorted(folders, key=natural_key)
        problems, doubts = collection.problems, collection.doubts
        is_sized = any(item.pixel_size for item in items)
        return cls(items, labels, problems, by_id, shape, ordered, doubts, is_sized)
