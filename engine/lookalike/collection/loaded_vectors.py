"""Vectors that were made elsewhere, as representations of the collections that hold them.

The registry serves every collection, so one entry stands for all open ones that have a name. Each
collection's feature store serves its own rows for it.
"""

import hashlib
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike

from lookalike.collection.current_items import CurrentItems
from lookalike.errors import LookalikeError, require_name
from lookalike.images.pixels import Array, Pixels
from lookalike.items.item import Item
from lookalike.representations.plugin import MAX_LENGTH
from lookalike.representations.registry import list_representations, register
from lookalike.representations.representation import Representation, Use
from lookalike.store.history import Change
from lookalike.store.loaded_vectors import VectorStore, lacking_message, loaded_key, place_of
from lookalike.store.recording import TYPED
from lookalike.tables.label_files import LabelReport
from lookalike.tables.names import ImageNames
from lookalike.tables.vector_files import read_vectors
from lookalike.wording import counted

GivenVectors = str | os.PathLike[str] | Mapping[Item, ArrayLike]
_open: "WeakSet[VectorSets]" = WeakSet()
_lock = threading.RLock()


class NoVectorError(LookalikeError):
    """Loaded vectors were asked for the code of an image that is not an item as it is."""


class VectorReport(LabelReport):
    """What came of loading vectors."""

    @property
    def summary(self) -> str:
        return " ".join([f"Loaded vectors for {counted(self.matched, 'image')}.", *self.remarks])


def _holders(name: str) -> list["VectorSets"]:
    with _lock:
        return [one for one in _open if name in one.names]


@dataclass(frozen=True, eq=False)
class LoadedVectors(Representation):
    """One row for each item. No other image has one."""

    version: str
    """It changes whenever any open collection's rows of this name do."""

    @property
    def key(self) -> str:
        return loaded_key(self.name, self.version)

    def encode(self, pixels: Pixels) -> Array:
        raise NoVectorError(
            f"The vectors {self.name} were made elsewhere, for the collection's items as they are. "
            "For another image, or a part or a change of one, choose another method."
        )

    @property
    def problem(self) -> str | None:
        problems = [holder.problem(self.name) for holder in _holders(self.name)]
        if not problems:
            return f"No open collection has vectors called {self.name}."
        return problems[0] if all(problems) else None

    @property
    def uses(self) -> set[Use]:
        return super().uses if _holders(self.name) else set()


def _register(name: str) -> None:
    versions = sorted((one.folder, one.version(name)) for one in _holders(name))
    distinct = {version for _, version in versions}
    joint = hashlib.sha256(ascii(versions).encode()).hexdigest()[:24]
    version = distinct.pop() if len(distinct) == 1 else joint
    summary = "Vectors that were made elsewhere"
    register(LoadedVectors(version, name=name, title=name, summary=summary))


def _is_free(name: str) -> bool:
    return all(isinstance(r, LoadedVectors) for r in list_representations() if r.name == name)


class VectorSets:
    """The part of `Collection` that keeps loaded vectors by name."""

    def __init__(self, items: CurrentItems, store: VectorStore) -> None:
        self._items, self._store, self.folder = items, store, items.root
        self._problems: dict[str, tuple[object, str | None]] = {}
        with _lock:
            _open.add(self)
            self.refresh()

    @property
    def names(self) -> list[str]:
        return sorted(self._store.versions)

    def version(self, name: str) -> str:
        return self._store.versions[name]

    def refresh(self) -> None:
        """Serve what is stored now, whichever program has loaded it."""
        with _lock:
            before = self.names
            self._store.refresh()
            for name in filter(_is_free, {*before, *self.names}):
                _register(name)

    def close(self) -> None:
        with _lock:
            _open.discard(self)
            for name in filter(_is_free, self.names):
                _register(name)

    def problem(self, name: str) -> str | None:
        """Say which items have no row, if any."""
        listing = self._items.listing()
        state = listing.inventory, self._store.versions.get(name)
        if self._problems.get(name, (None,))[0] != state:
            lacking = self._store.lacking(name, listing)
            self._problems[name] = state, lacking_message(name, lacking) if lacking else None
        return self._problems[name][1]

    def load(self, name: str, source: GivenVectors) -> VectorReport:
        require_name(name, "vectors")
        if not _is_free(name):
            raise LookalikeError(f"There is a representation called {name}. Choose another name.")
        unmatched, nearest, origin = list[str](), "", TYPED
        if isinstance(source, Mapping):
            given = list(zip(self._items.resolve(source), source.values(), strict=True))
        elif isinstance(source, str | os.PathLike):
            path, names = Path(os.path.expanduser(source)), self._items.names()
            (given, unmatched), origin = self._matched(path, names), f"file {path.name}"
            nearest = names.nearest(unmatched[0]) if unmatched else ""
        else:
            raise LookalikeError("Give the vectors as a file, or as a vector for each item.")
        rows = _checked(given)
        _register(name)  # which refuses one of Lookalike's own names
        self._changed(number := self._store.put(name, rows, origin))
        notes = [problem] if (problem := self.problem(name)) else []
        return VectorReport(len(given), unmatched, notes, number, nearest)

    def delete(self, name: str) -> Change | None:
        return self._changed(self._store.put(name, None, TYPED))

    def _changed(self, number: int | None) -> Change | None:
        self.refresh()
        return self._items.after_change(number)

    def _matched(
        self, path: Path, names: ImageNames
    ) -> tuple[list[tuple[Item, ArrayLike]], list[str]]:
        """Pair a file's rows with the items that they name, and list the names that fit none."""
        ids, vectors = read_vectors(path)
        matches, given = names.match(ids), list[tuple[Item, ArrayLike]]()
        items = {(item.file, item.part): item for item in self._items.everything()}
        for name, vector in zip(ids, vectors, strict=True):
            if len(found := matches.get(name, [])) > 1:
                raise LookalikeError(
                    f"{name} in {path} could be {found[0][0]} or {found[1][0]}. Give its "
                    "sub-folder and its extension."
                )
            if found and found[0] in items:
                given.append((items[found[0]], vector))
        if not given:
            example = self._items.required()[0].id
            raise LookalikeError(f"No row of {path} starts with an item's id, such as {example}.")
        return given, [name for name in ids if matches.get(name, [None])[0] not in items]


def _checked(given: list[tuple[Item, ArrayLike]]) -> dict[str, Array]:
    """Make float32 rows of one length, by their places. Identical files get the first one's."""
    rows, own = dict[str, Array](), dict[tuple[int, str], Array]()
    for item, values in given:
        try:
            with np.errstate(over="ignore"):
                row = np.array(values, np.float32).ravel()
        except (TypeError, ValueError) as error:
            raise LookalikeError(f"The vector of {item.id} is not a list of numbers.") from error
        if not (0 < len(row) <= MAX_LENGTH and np.isfinite(row).all()):
            raise LookalikeError(
                f"The vector of {item.id} needs 1 to {MAX_LENGTH:,} finite numbers."
            )
        if len(row) != len(first := next(iter(rows.values()), row)):
            raise LookalikeError(
                f"The vector of {item.id} has {len(row):,} numbers, and the first {len(first):,}."
            )
        if not np.array_equal(own.setdefault(item.identity, row), row):
            raise LookalikeError(f"{item.id} has two different vectors. Keep one.")
        rows.setdefault(place_of(item), row)
    if not rows:
        raise LookalikeError("Give a vector for at least one item.")
    return rows
