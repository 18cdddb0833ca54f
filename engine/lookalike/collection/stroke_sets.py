"""The user's sets of strokes, from which images are segmented."""

import base64
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lookalike.collection.annotation_transfer import (
    Cause,
    SetAside,
    WorkKind,
    carry_strokes,
    find_page,
)
from lookalike.collection.current_items import CurrentItems
from lookalike.collection.stroke_files import ExportFolder, LabelImage, checked_strokes, read_folder
from lookalike.errors import LookalikeError, require_name
from lookalike.exporting import provenance
from lookalike.images.pixels import Array
from lookalike.io.label_images import MAX_CLASSES, MAX_NUMBER, Strokes
from lookalike.items.anchor import Anchor
from lookalike.items.brush import Dab
from lookalike.items.fields import Field, fields_of
from lookalike.items.item import Item
from lookalike.jobs import Progress
from lookalike.store.history import Change
from lookalike.store.recording import SetRecord
from lookalike.store.strokes import Layer, Repaint
from lookalike.store.user import UserStore
from lookalike.wording import numbered

GivenStrokes: TypeAlias = str | os.PathLike[str] | Mapping[Item, Array]
"""Strokes as callers give them: a folder of files, a saved set's name, or arrays."""


@dataclass(frozen=True)
class StrokeSet:
    """Some classes, and what was painted with them on the fields that are there now."""

    name: str
    classes: Mapping[int, str]
    """By number. Paint of any other number belongs to a class that was removed."""
    strokes: Mapping[Field, Strokes] = field(default_factory=dict)
    rule: str = "best"
    key: str = field(default_factory=lambda: secrets.token_hex(6))
    last_number: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    """What Segment keeps with it, as JSON values."""
    unused: tuple[SetAside, ...] = ()
    """Its strokes that lie on no present picture."""

    @property
    def counts(self) -> dict[int, int]:
        """The painted pixels of each class that has any."""
        total = sum((Counter(one.counts) for one in self.strokes.values()), Counter[int]())
        return {number: total[number] for number in sorted(self.classes) if total[number]}


def _checked_name(name: str, kind: str, taken: Iterable[str]) -> str:
    require_name(name, kind)
    if name.strip() in taken:
        raise LookalikeError(
            f"There is a {kind} called {name.strip()} already. Choose another name."
        )
    return name.strip()


def _record(one: StrokeSet) -> SetRecord:
    last = max([one.last_number, *one.classes])
    return SetRecord(one.name, one.classes, one.rule, last, one.options)


def _from_record(key: str, record: SetRecord) -> StrokeSet:
    return StrokeSet(**record._asdict(), key=key)


def _laid_over(under: Strokes, over: Strokes) -> Strokes:
    top = over.dense(over.shape)
    return Strokes.of(np.where(top, top, under.dense(over.shape)))


class StrokeSets:
    """The part of `Collection` that keeps sets of strokes, and paints in them."""

    def __init__(self, items: CurrentItems, user: UserStore) -> None:
        self._items, self._store, self._files = items, user.strokes, user.files

    def names(self) -> list[str]:
        return [one.name for one in self.unpainted()]

    def save(
        self,
        name: str,
        strokes: GivenStrokes,
        classes: Mapping[int, str],
        progress: Progress,
        **checks: bool,
    ) -> Change | None:
        """Keep some strokes as a new set."""
        name = _checked_name(name, "set of strokes", self.names())
        given, names = self.resolve(strokes, progress, **checks), dict[int, str]()
        for number, own in given.classes.items():
            names[number] = _checked_name(classes.get(number, own), "class", names.values())
        new = replace(given, name=name, classes=names, key=secrets.token_hex(6))
        pages = {(f.number, Anchor.of(f.item)): _adding(paint) for f, paint in new.strokes.items()}
        return self._change(new.key, lambda _: _record(new), pages)

    def delete(self, name: str) -> Change | None:
        key = self._unpainted_named(name).key
        return self._change(key, lambda _: None, {})

    def unpainted(self) -> list[StrokeSet]:
        """List the sets without their strokes. After a merge, namesakes get a number."""
        found: dict[str, StrokeSet] = {}
        for key, record in self._store.all().items():
            name = next(one for one in numbered(record.name) if one not in found)
            found[name] = _from_record(key, record._replace(name=name))
        return list(found.values())

    def with_paint(self, one: StrokeSet) -> StrokeSet:
        """Lay a set's strokes on the present pictures, and list those that fit none."""
        strokes, unused = dict[Field, Strokes](), []
        for layer in self._store.layers(one.key):
            if not (classes := layer.strokes.counts.keys() & one.classes.keys()):
                continue
            found = self._lay(layer)
            if isinstance(found, SetAside):
                unused.append(found)
            elif found is not None:
                own, paint = found
                if classes - paint.counts.keys():
                    unused.append(SetAside(own.id, WorkKind.STROKES, Cause.CROPPED))
                if paint.counts:
                    strokes[own] = _laid_over(strokes[own], paint) if own in strokes else paint
        named = (replace(aside, name=one.name) for aside in dict.fromkeys(unused))
        return replace(one, strokes=strokes, unused=tuple(named))

    def _lay(self, layer: Layer) -> tuple[Field, Strokes] | SetAside | None:
        """Lay a layer on its field, or say why not. None says that its file's heir has it too."""
        everything, listing = self._items.everything(), self._items.listing()
        if not (pages := everything.pages_of(layer.file)):
            if everything.present_pages(layer.file):
                return None
            path = self._files.some([layer.file], [])[layer.file].path
            return SetAside(path, WorkKind.STROKES, Cause.GONE)
        if (found := self._carried(layer.strokes, layer.anchor, pages)) is None:
            return SetAside(pages[0].file, WorkKind.STROKES, Cause.CHANGED)
        page, paint = found
        for place in listing.inventory.places_of(layer.file):
            if listing[place].page == page.page:
                return Field.of(listing[place]), paint
        return SetAside(Field.of(page).id, WorkKind.STROKES, Cause.EXCLUDED)

    def _carried(
        self, strokes: Strokes, old: Anchor, pages: Sequence[Item], jpeg: bytes = b""
    ) -> tuple[Item, Strokes] | None:
        """Find the page that some strokes were painted on, and move them to it as it is now."""
        if (found := find_page(self._items.anchors, old, pages, jpeg)) is None:
            return None
        moved = carry_strokes(strokes, old, found[1], Anchor.of(found[0]))
        return None if moved is None else (found[0], moved)

    def stamp(self, own: Field) -> str:
        """Describe a field's pixels in ASCII, for a file of strokes to be bound by."""
        jpeg = self._items.anchors.jpeg(anchor := Anchor.of(own.item))
        return f"{base64.b64encode(jpeg).decode()} {anchor.text}"

    def carried(self, strokes: Strokes, stamp: str, own: Field) -> Strokes | None:
        """Lay strokes on a field, given the `stamp` of theirs. None says that it is another."""
        jpeg, _, anchor = stamp.partition(" ")
        try:
            found = self._carried(strokes, Anchor.parse(anchor), [own.item], base64.b64decode(jpeg))
        except (ValueError, TypeError, OSError):  # the stamp is damaged
            return None
        return found and found[1]

    def set_aside(self) -> list[SetAside]:
        return [unused for one in self.unpainted() for unused in self.with_paint(one).unused]

    def named(self, name: str) -> StrokeSet:
        """Load a saved set with its strokes."""
        return self.with_paint(self._unpainted_named(name))

    def _unpainted_named(self, name: str) -> StrokeSet:
        if found := [one for one in self.unpainted() if one.name == name]:
            return found[0]
        known = f" The saved sets are: {', '.join(names)}." if (names := self.names()) else ""
        raise LookalikeError(f"There is no folder or saved set of strokes called {name}.{known}")

    def resolve(
        self,
        given: GivenStrokes,
        progress: Progress,
        *,
        zero_is_class: bool = False,
        trust_strokes: bool = False,
    ) -> StrokeSet:
        """Find a saved set, or read and check strokes that are not saved. See `segment`."""
        found: Iterable[LabelImage]
        if isinstance(given, Mapping):
            fields = map(Field.of, self._items.resolve(given))
            found = map(LabelImage.of_array, fields, given.values())
        elif not isinstance(given, str | os.PathLike):
            raise LookalikeError("Give strokes as a folder, a set's name, or arrays by item.")
        elif folder := self.folder_meant(given):
            self._items.required()
            found = read_folder(folder, fields_of(self._items.everything()), progress)
            found = found if trust_strokes else map(self._bound, found)
        else:
            return self.named(os.fspath(given))
        classes, strokes = checked_strokes(found, zero_is_class, trust_strokes)
        return StrokeSet("", classes, strokes, key="files")

    def _bound(self, one: LabelImage) -> LabelImage:
        """Carry an exported file's strokes through any edit of its picture, or else refuse it."""
        if one.is_bound or not one.stamp:
            return one
        if (moved := self.carried(Strokes.of(one.numbers), one.stamp, one.field)) is None:
            raise LookalikeError(
                f"{one.name} was painted on another picture than {one.field.id} is now. "
                "Paint strokes on the images as they are now, or remove the file."
            )
        return one._replace(numbers=moved.dense(one.field.shape), is_bound=True)

    def folder_meant(self, given: GivenStrokes) -> Path | None:
        """Return the folder that is meant, if one is."""
        if isinstance(given, Mapping) or not os.path.isdir(folder := os.path.expanduser(given)):
            return None
        if isinstance(given, str) and given in self.names():
            raise LookalikeError(
                f"{given} is both a saved set of strokes and a folder. For the folder, write "
                f"{os.curdir}{os.sep}{given}. For the set, work from another folder."
            )
        return Path(folder)

    def export(self, one: StrokeSet, folder: Path, progress: Progress) -> None:
        """Write a set as the files that `segment` reads."""
        target = ExportFolder(
            folder, fields_of(self._items.everything()), "indexed", progress, one.key
        )
        for own, painted in one.strokes.items():
            shape = painted.shape if own.fits(painted.shape) else own.shape
            target.write(
                own, painted.dense(shape, one.classes), provenance(None), stamp=self.stamp(own)
            )
        target.remove_outdated(list(one.strokes))

    def change(self, one: StrokeSet, **changes: Any) -> Change | None:
        """Store a new set, or change the name or the rule of a stored one."""
        if "name" in changes:
            taken = [other.name for other in self.unpainted() if other.key != one.key]
            changes["name"] = _checked_name(changes["name"], "set of strokes", taken)
        return self._edit(one, lambda now: replace(now, **changes))

    def name_class(
        self, one: StrokeSet, number: int | None, name: str | None, dab: Dab | None = None
    ) -> Change | None:
        """Rename a class; add one, given no number; or remove one, given no name."""
        own = number or max([one.last_number, *one.classes]) + 1

        def rename(now: StrokeSet) -> StrokeSet:
            if number is None and own <= now.last_number:
                raise LookalikeError("Another class has just been added. Try again.")
            classes = {n: other for n, other in now.classes.items() if n != own}
            if name is not None:
                classes[own] = _checked_name(name, "class", classes.values())
            if len(classes) > MAX_CLASSES or own > MAX_NUMBER:
                raise LookalikeError(f"A set holds at most {MAX_CLASSES} classes. Start another.")
            return replace(now, classes=dict(sorted(classes.items())))

        return self._edit(one, rename, dab, own)

    def paint(self, one: StrokeSet, dab: Dab, number: int, **options: Any) -> Change | None:
        """Store a stroke of a class, and any of the set's options with it. The number 0 erases."""
        return self._edit(
            one, lambda now: replace(now, options={**now.options, **options}), dab, number
        )

    def _edit(
        self,
        one: StrokeSet,
        edit: Callable[[StrokeSet], StrokeSet],
        dab: Dab | None = None,
        number: int = 0,
    ) -> Change | None:
        """Make one change: `edit` a set's record, and paint any `dab` with the class `number`."""

        def record(stored: SetRecord | None) -> SetRecord:
            return _record(edit(_from_record(one.key, stored) if stored else one))

        def paint(layers: Sequence[Layer]) -> tuple[list[Layer], Strokes]:
            assert dab is not None
            numbers, replaced = np.zeros(dab.shape, np.uint8), []
            pages = self._items.everything().pages_of(dab.field.number)
            pages[dab.field.page : dab.field.page + 1] = [dab.field.item]  # as it was painted on
            for layer in layers:
                found = self._carried(layer.strokes, layer.anchor, pages)
                if found and found[0] is dab.field.item:
                    earlier = found[1].dense(dab.shape)
                    np.copyto(numbers, earlier, where=earlier > 0)
                    replaced.append(layer)
            dab.paint(numbers, number)
            return replaced, Strokes.of(numbers)

        pages = {(dab.field.number, Anchor.of(dab.field.item)): paint} if dab else {}
        return self._change(one.key, record, pages)

    def _change(
        self,
        key: str,
        edit: Callable[[SetRecord | None], SetRecord | None],
        pages: Mapping[tuple[int, Anchor], Repaint],
    ) -> Change | None:
        """Store one change of a set, with the fingerprints of the pictures that it paints on."""
        self._items.anchors.keep(anchor for _, anchor in pages)
        return self._items.after_change(self._store.change(key, edit, pages))


def _adding(strokes: Strokes) -> Repaint:
    return lambda _: ([], strokes)
