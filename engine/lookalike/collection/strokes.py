"""The user's sets of strokes, from which images are segmented."""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lookalike.collection.item_list import ItemList
from lookalike.collection.stroke_files import output_paths, outside, read_folder, write_file
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.label_images import MAX_CLASSES, MAX_NUMBER, Strokes, class_numbers, encode_mask
from lookalike.items.dabs import Dab
from lookalike.items.fields import Field, fields_of
from lookalike.items.item import Item
from lookalike.jobs import Progress
from lookalike.store.history import Change
from lookalike.store.strokes import Facts
from lookalike.store.user import UserStore

Given: TypeAlias = str | os.PathLike[str] | Mapping[Item, Array]
"""Strokes as callers give them: a folder of files, a saved set's name, or arrays."""
_PAINTED = "painted"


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
    misfits: tuple[str, ...] = ()
    """The ids of painted images that have been cropped since, so that their strokes are unused."""

    @property
    def counts(self) -> dict[int, int]:
        """The painted pixels of each class that has any."""
        total = sum((Counter(one.counts) for one in self.strokes.values()), Counter[int]())
        return {number: total[number] for number in sorted(self.classes) if total[number]}


def _checked_name(name: object, kind: str, taken: Iterable[str] = ()) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise LookalikeError(f"Give the {kind} a name on one line, not {name!r}.")
    if name.strip() in taken:
        raise LookalikeError(
            f"There is a {kind} called {name.strip()} already. Choose another name."
        )
    return name.strip()


def _facts(one: StrokeSet) -> Facts:
    names = {str(number): name for number, name in one.classes.items()}
    last = max([one.last_number, *one.classes])
    return {"name": one.name, "classes": names, "rule": one.rule, "last_number": last}


def _from_facts(key: str, facts: Facts) -> StrokeSet:
    classes = {int(number): name for number, name in facts["classes"].items()}
    return StrokeSet(facts["name"], classes, {}, facts["rule"], key, facts["last_number"])


class StrokeSets:
    """The part of `Collection` that keeps sets of strokes, and paints in them."""

    def __init__(self, items: ItemList, user: UserStore) -> None:
        self._items, self._store = items, user.strokes

    def names(self) -> list[str]:
        return [one.name for one in self.unpainted()]

    def save(
        self, name: str, strokes: Given, classes: Mapping[int, str], progress: Progress
    ) -> Change | None:
        """Keep some strokes as a new set."""
        name = _checked_name(name, "set of strokes", self.names())
        given, names = self.resolve(strokes, progress), dict[int, str]()
        for number, own in given.classes.items():
            names[number] = _checked_name(classes.get(number, own), "class", names.values())
        new = StrokeSet(name, names, rule=given.rule, last_number=given.last_number)
        pages = {
            (one.number, one.page): _replacing(painted) for one, painted in given.strokes.items()
        }
        return self._items.after_change(
            self._store.change(new.key, lambda _: _facts(new), pages, _PAINTED)
        )

    def delete(self, name: str) -> Change | None:
        key = self.named(name).key
        return self._items.after_change(self._store.change(key, lambda _: None, {}, _PAINTED))

    def unpainted(self) -> list[StrokeSet]:
        """List the sets without their strokes. After a merge, namesakes get a number."""
        found: dict[str, StrokeSet] = {}
        for key, facts in self._store.all().items():
            names = chain([facts["name"]], (f"{facts['name']} ({n})" for n in count(2)))
            name = next(one for one in names if one not in found)
            found[name] = _from_facts(key, facts | {"name": name})
        return list(found.values())

    def with_paint(self, one: StrokeSet) -> StrokeSet:
        listing, strokes, misfits = self._items.listing(), {}, []
        for (number, page), painted in self._store.painted(one.key).items():
            if item := next((i for i in listing.of_file(number) if i.page == page), None):
                if (own := Field.of(item)).resembles(painted.shape):
                    strokes[own] = painted
                else:
                    misfits.append(own.id)
        return replace(one, strokes=strokes, misfits=tuple(misfits))

    def named(self, name: str) -> StrokeSet:
        if found := [one for one in self.unpainted() if one.name == name]:
            return self.with_paint(found[0])
        known = f" The saved sets are: {', '.join(names)}." if (names := self.names()) else ""
        raise LookalikeError(f"There is no folder or saved set of strokes called {name}.{known}")

    def resolve(self, given: Given, progress: Progress) -> StrokeSet:
        """Find a saved set, or read and check strokes that are not saved."""
        found: Iterable[tuple[Field, Array, str]]
        if isinstance(given, Mapping):
            fields = list(map(Field.of, self._items.resolve(given)))
            names = [f"The array for {one.id}" for one in fields]
            arrays = map(class_numbers, map(np.asarray, given.values()), names)
            found = zip(fields, arrays, names, strict=True)
        elif not isinstance(given, str | os.PathLike):
            raise LookalikeError("Give strokes as a folder, a set's name, or arrays by item.")
        elif folder := self.folder_meant(given):
            found = read_folder(
                folder, outside(fields_of(self._items.required()), folder), progress
            )
        else:
            return self.named(os.fspath(given))
        strokes = {}
        for own, numbers, name in found:
            if not own.fits(shape := (numbers.shape[0], numbers.shape[1])):
                raise LookalikeError(
                    f"{name} is the wrong size: it is {shape[1]}x{shape[0]} pixels, and "
                    f"{own.id} is {own.shape[1]}x{own.shape[0]}. Paint strokes at their image's "
                    "own size."
                )
            strokes[own] = Strokes.of(numbers)
        if len(used := sorted({n for one in strokes.values() for n in one.counts})) > MAX_CLASSES:
            raise LookalikeError(
                f"The strokes hold {len(used)} different values, and the limit is {MAX_CLASSES} "
                "classes. Paint with a hard brush, without anti-aliasing."
            )
        return StrokeSet("", {number: str(number) for number in used}, strokes, key="files")

    def folder_meant(self, given: Given) -> Path | None:
        """Return the folder that is meant, if one is. A saved set's name comes first."""
        if isinstance(given, Mapping) or (isinstance(given, str) and given in self.names()):
            return None
        return Path(folder) if os.path.isdir(folder := os.path.expanduser(given)) else None

    def export(self, one: StrokeSet, folder: Path) -> None:
        """Write a set as the files that `segment` reads."""
        paths = output_paths(fields_of(self._items.required()), folder, ".png")
        for own, painted in one.strokes.items():
            shape = painted.shape if own.fits(painted.shape) else own.shape
            write_file(paths[own], encode_mask(painted.dense(shape, one.classes), "indexed"))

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

    def paint(self, one: StrokeSet, dab: Dab, number: int) -> Change | None:
        """Add a stroke of a class to what is stored. The number 0 erases."""
        return self._edit(one, lambda now: now, dab, number)

    def _edit(
        self,
        one: StrokeSet,
        edit: Callable[[StrokeSet], StrokeSet],
        dab: Dab | None = None,
        number: int = 0,
    ) -> Change | None:
        def facts(stored: Facts | None) -> Facts:
            return _facts(edit(_from_facts(one.key, stored) if stored else one))

        def paint(before: Strokes | None) -> Strokes:
            assert dab is not None
            numbers = np.zeros(dab.shape, np.uint8)
            if before and dab.field.resembles(before.shape):
                numbers = before.dense(dab.shape)
            dab.paint(numbers, number)
            return Strokes.of(numbers)

        pages = {(dab.field.number, dab.field.page): paint} if dab else {}
        return self._items.after_change(self._store.change(one.key, facts, pages, _PAINTED))


def _replacing(strokes: Strokes) -> Callable[[Strokes | None], Strokes]:
    return lambda _: strokes
