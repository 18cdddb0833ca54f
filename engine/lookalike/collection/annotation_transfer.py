"""Laying work that has coordinates on the present pictures, or setting it aside.

`Anchors.placement` decides which. This applies its answer to each kind of work.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from functools import lru_cache

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.placement import PixelMap, Placement
from lookalike.images.regions import Area
from lookalike.io.label_images import Strokes
from lookalike.items.anchor import Anchor, split_anchor
from lookalike.items.item import Annotation, Item, PixelSize, id_suffix, parse_part, part_name
from lookalike.lengths import parse_length
from lookalike.store.anchors import Anchors

_SAME_TILE = 0.8  # the area that an old tile and a present one share, over what either covers
_MOST_OF_A_REGION = 0.9  # which must be left, for it to be the same region
_N_SAMPLED = 4096  # of a class's painted pixels, to see if the picture has changed under them


class WorkKind(StrEnum):
    """The kinds of work that have coordinates."""

    STROKES = "strokes"
    PIXEL_SIZE = "pixel size"
    TILE = "tile"
    SEARCH = "saved search"


class Cause(Enum):
    """Why work is not in use."""

    CHANGED = "its picture has changed, or is read in another way"
    CROPPED = "a painted class has been cropped off it"
    EXCLUDED = "it is excluded"
    GONE = "it has left the collection"


@dataclass(frozen=True)
class SetAside:
    """Work that is kept, but is not in use until the pixels that it was made on return."""

    id: str
    """Of the image or the tile that it was made on."""
    kind: WorkKind
    cause: Cause = Cause.CHANGED
    name: str = ""
    """Of its set of strokes, or its saved search."""

    @property
    def reason(self) -> str:
        some = "some of " if self.cause is Cause.CROPPED else ""
        what = {
            WorkKind.STROKES: f"{some}its strokes are",
            WorkKind.PIXEL_SIZE: "its typed pixel size is",
            WorkKind.TILE: "what was said of it is",
            WorkKind.SEARCH: "the search that starts from it is",
        }
        return f"{what[self.kind]} set aside, since {self.cause.value}"

    @property
    def sentence(self) -> str:
        return f"{self.id}: {self.reason}{f' ({self.name})' if self.name else ''}."


def find_page(
    anchors: Anchors, old: Anchor, pages: Sequence[Item], jpeg: bytes = b""
) -> tuple[Item, Placement] | None:
    """Find which of a file's pages shows what an anchor did. Each is given by its first item."""
    if len(pages) > 1 and (old.plane.startswith("each") or not any(old.shape)):
        pages = pages[old.page : old.page + 1]
    for page in pages:
        if (found := anchors.placement(old, Anchor.of(page), jpeg=jpeg)) and found.is_certain:
            return page, found
    return None


def _grid_in(box: Array) -> Array:
    """Return (64, 2) places that are spread evenly over a box."""
    shares = (np.indices((8, 8)).reshape(2, -1).T + 0.5) / 8
    return np.asarray(box[0] + shares * (box[1] - box[0]))


def _area(box: Array) -> float:
    return float((box[1] - box[0]).clip(0).prod())


def _shared(one: Array, other: Array) -> float:
    """Return the area in which two (2, 2) boxes overlap."""
    return _area(np.array([np.maximum(one[0], other[0]), np.minimum(one[1], other[1])]))


def suits(part: str, pages: Sequence[Item]) -> bool:
    """Say whether a file is cut into tiles and pages as it was when one got this name."""
    page, tiles, _ = parse_part(part)
    return tiles == pages[0].layout.tiles and (page is not None) == (len(pages) > 1)


def carry_part(anchors: Anchors, part: str, old: Anchor, pages: Sequence[Item]) -> str | None:
    """Name the present tile or page that shows what an earlier one did."""
    if not suits(part, pages):
        return None
    if old.page < len(pages) and old == Anchor.of(pages[old.page]):
        return part
    if (found := find_page(anchors, old, pages)) is None:
        return None
    (page, placement), (_, tiles, index) = found, parse_part(part)
    new = Anchor.of(page)
    if tiles != (1, 1):
        box = old.completed(new).box(tiles, index)
        moved, first = placement.map.box(box), new.box(tiles)
        place = ((moved.mean(axis=0) - first[0]) // (first[1] - first[0])).astype(int)
        index = int(np.ravel_multi_index(tuple(place), tiles, mode="clip"))
        shared = _shared(moved, new.box(tiles, index))
        covered = _area(moved) + _area(first) - shared
        if shared < _SAME_TILE * covered or not placement.keeps(_grid_in(box)):
            return None
    return part_name(tiles, len(pages), page.page * page.layout.n_tiles + index)


def carry_size(anchors: Anchors, metres: float, old: Anchor, item: Item) -> PixelSize | None:
    """Scale the width of a pixel by as much as its picture has been resized."""
    new = Anchor.of(item)
    if not (found := anchors.placement(old, new, any_plane=True)) or not found.is_certain:
        return None
    if found.map == PixelMap():
        return PixelSize(metres, new.pixel_aspect)
    sides = np.array([old.pixel_aspect * metres, metres])[:: -1 if found.map.swaps else 1]
    height, width = (sides / np.abs(found.map.scale)).tolist()
    is_square = abs(height / width - 1) < 1 / min(new.shape)  # as a resize rounds its sides
    return PixelSize(float(f"{width:.12g}"), 1 if is_square else height / width)


def carry_area(anchors: Anchors, area: Area, part: str, old: Anchor, item: Item) -> Area | None:
    """Move a region of an image or of a tile to the item that shows it now."""
    old = old.completed(new := Anchor.of(item))
    if old == new:
        return area
    if (placement := anchors.placement(old, new)) is None:
        return None
    before, now = old.box(*parse_part(part)[1:]), new.box(*parse_part(item.part)[1:])
    box = before[0] + np.reshape(area.box, (2, 2))[:, ::-1] * (before[1] - before[0])
    moved = placement.map.box(box)
    if not placement.keeps(_grid_in(box)) or _shared(moved, now) < _MOST_OF_A_REGION * _area(moved):
        return None
    if area.mask is None:
        shares = ((moved - now[0]) / (now[1] - now[0])).clip(0, 1)
        return Area(tuple(shares[:, ::-1].ravel().tolist()))
    # The mask's own pixels are mapped to those of a mask that is as fine.
    cell = (before[1] - before[0]) / area.mask.shape
    origin, far = placement.map(np.array([before[0], before[0] + cell]))
    shape = np.rint((now[1] - now[0]) / np.abs(far - origin)).astype(int).clip(1)
    fineness = shape / (now[1] - now[0])
    cells = PixelMap.of(
        placement.map.swaps, (far - origin) * fineness, (origin - now[0]) * fineness
    )
    mask = cells.moved(area.mask, tuple(shape))
    return Area.painted(mask) if mask.any() else None


def carry_strokes(
    strokes: Strokes, old: Anchor, placement: Placement, new: Anchor
) -> Strokes | None:
    """Move strokes to the present picture. None says that it has changed under them."""
    painted = old._replace(shape=strokes.shape)
    if placement == Placement() and painted.has_size_of(new):
        return strokes
    old = old.completed(new)
    if not painted.has_size_of(old):  # format 2 stretched strokes over a picture that was resized
        stretch = np.divide(old.shape, strokes.shape)
        if abs(stretch[0] / stretch[1] - 1) > 0.01:
            return None
        strokes = Strokes.of(strokes.dense(old.shape))
    return _moved_strokes(strokes, placement, new.shape)


@lru_cache(maxsize=64)  # the window reads a whole set after every stroke
def _moved_strokes(
    strokes: Strokes, placement: Placement, shape: tuple[int, int]
) -> Strokes | None:
    numbers = strokes.dense(strokes.shape)
    for number in strokes.counts if placement.changed else ():
        places = np.argwhere(numbers == number)
        if not placement.keeps(places[:: len(places) // _N_SAMPLED + 1] + 0.5):
            return None
    return Strokes.of(placement.map.moved(numbers, shape))


@dataclass
class CarriedFile:
    """What the user said of a file and its tiles, laid on its present picture."""

    key: str
    """Of its first picture, which changes whenever any of this could."""
    annotations: dict[str, Annotation] = field(default_factory=dict)
    pixel_size: PixelSize | None = None
    rows: dict[str, list[str]] = field(default_factory=dict)
    """For a present part, the stored parts that hold what was said of its pixels."""
    set_aside: list[SetAside] = field(default_factory=list)


def carry_file(
    anchors: Anchors, stored: Mapping[str, Annotation], pages: Sequence[Item]
) -> CarriedFile:
    """Carry a file's typed pixel size and its tiles' labels. Later rows overrule earlier ones."""
    carried, path = CarriedFile(pages[0].picture.key), pages[0].file
    for row, given in stored.items():
        if not row:
            if given.pixel_size:
                text, old = split_anchor(given.pixel_size)
                carried.pixel_size = carry_size(anchors, parse_length(text), old, pages[0])
                if carried.pixel_size is None:
                    carried.set_aside.append(SetAside(path, WorkKind.PIXEL_SIZE))
            carried.annotations[""] = given
            continue
        part, old = split_anchor(row)
        if (now := carry_part(anchors, part, old, pages)) is not None:
            carried.annotations[now] = carried.annotations.get(now, Annotation()).under(given)
            carried.rows.setdefault(now, []).append(row)
        elif suits(part, pages) and (given.label or given.group or given.excluded):
            carried.set_aside.append(SetAside(path + id_suffix(part), WorkKind.TILE))
    return carried
