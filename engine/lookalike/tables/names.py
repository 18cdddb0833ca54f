"""Which images a cell of a label file names."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from lookalike.io.decode import SUFFIXES
from lookalike.items.item import Item
from lookalike.tables.sheets import tidy

Target = tuple[str, str]
"""A file's path in the collection, and a tile's part or nothing."""
Folders = tuple[str, ...]

# A tile's place may follow an extension. A file may be converted from a format that is not read.
_EXTENSION = re.compile(r"(\.ome)?\.[a-z][a-z0-9]{2,3}(?=(#\d+,\d+)?$)")
_LEADING_ZEROS = re.compile(r"(?<!\d)(?<!\d[.,])0+(?=\d)")
_MOST_COMPARED = 500


def looks_like_file(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in SUFFIXES


def _path(cell: str) -> str:
    return re.sub(r"[\\/]+", "/", tidy(cell)).removeprefix("./")


def _spellings(name: str) -> tuple[str, str, str]:
    """Spell a file's name ever more loosely: whole, with no extension, with no leading zeros."""
    stem = _EXTENSION.sub("", name)
    number = re.sub(r"^(\d+)\.0$", r"\1", name)  # as a column of floats holds it
    return name, stem, _LEADING_ZEROS.sub("", stem if number == name else number)


class _Likeness(NamedTuple):
    """The images that a cell resembles most."""

    targets: list[Target]
    root: Folders
    """The cell's folders above those that it shares with them."""
    n_shared: int


class ImageNames:
    """What cells may call a collection's images.

    A cell names an image by its path, the end of that, or either without its extension. It only
    resembles one if the folders, the extension or the leading zeros differ.

    Args:
        items: All of them, the excluded too, or a name of theirs would be taken for another's.
        unusable: The paths of the images that cannot be read, for the same reason.
    """

    def __init__(self, items: Sequence[Item], unusable: Iterable[str] = ()) -> None:
        self._exact = {item.file: (item.file, "") for item in items}
        self._unusable = {(path, "") for path in unusable if path not in self._exact}
        self._exact |= {target[0]: target for target in self._unusable}
        self._exact |= {item.id: (item.file, item.part) for item in items}
        self._folder = items[0].root.name.casefold()
        self._whole, self._ends = defaultdict(list), defaultdict(list)
        for name, target in self._exact.items():
            parts = tidy(name).casefold().split("/")
            self._whole["/".join(parts)].append(target)
            stems = [] if target[1] else [PurePosixPath(parts[-1]).stem]
            for last in dict.fromkeys([parts[-1], *stems]):
                for start in range(len(parts)):
                    self._ends["/".join([*parts[start:-1], last])].append(target)

    def named(self, cell: str) -> list[Target]:
        return self._split(cell)[1]

    def usable(self, matches: dict[str, list[Target]]) -> dict[str, list[Target]]:
        """Leave out the cells that name only images which cannot be read."""
        return {cell: found for cell, found in matches.items() if set(found) - self._unusable}

    def resembled(self, cell: str) -> list[Target]:
        return self._likeness(cell).targets

    def nearest(self, cell: str) -> str:
        """Give a real name to show beside a cell that matched nothing."""
        if found := self.resembled(cell):
            return " and ".join(file for file, _ in found[:2])
        names = list(self._exact)
        some = names[:: len(names) // _MOST_COMPARED + 1]
        return difflib.get_close_matches(cell[-100:], some, 1, 0)[0]

    def match(self, cells: Iterable[str]) -> dict[str, list[Target]]:
        """Find what a column's cells name. Of several folders' rows, only this one's count."""
        splits = {cell: self._split(cell) for cell in cells}
        has_several_roots = len({root for root, _ in splits.values()} - {()}) > 1
        return {
            cell: found
            for cell, (root, found) in splits.items()
            if found and not (has_several_roots and root and root[-1] != self._folder)
        }

    def match_loosely(
        self, cells: Iterable[str], named: dict[str, list[Target]]
    ) -> dict[str, list[Target]]:
        """Match the other cells of a column to the images that they resemble, where that is safe.

        Args:
            cells: The whole column.
            named: What `match` found. These cells keep their images, and show which folders and
                extensions the file uses for this collection.
        """
        likes = {cell: self._likeness(cell) for cell in cells if cell not in named}
        likes = {cell: like for cell, like in likes.items() if like.targets}
        if not likes:
            return {}
        roots = {self._split(cell)[0] for cell in named} or self._likely_roots(likes.values())
        in_use = set(map(_extension, named)) - {""}
        taken = {target for found in named.values() for target in found}
        claims = defaultdict(list)
        for cell, like in likes.items():
            (file, part), *others = like.targets
            is_here = not like.root or like.root in roots
            is_other_file = _extension(cell) in in_use - {_extension(file)}
            is_taken = (file, part) in taken or (file, "") in taken
            if is_here and not (others or is_other_file or is_taken):
                claims[file, part].append(cell)
        return {
            cell: [target]
            for target, claimants in claims.items()
            if len({_path(cell).casefold() for cell in claimants}) == 1
            for cell in claimants
        }

    def _split(self, cell: str) -> tuple[Folders, list[Target]]:
        """Split a cell into any folders above the collection's own, and the images it may name."""
        name = _path(cell)
        if found := self._exact.get(cell) or self._exact.get(name):
            return (), [found]
        if several := self._whole.get(name.casefold()) or self._ends.get(name.casefold()):
            return (), several
        parts = tuple(name.casefold().split("/"))
        splits = ((parts[:n], self._whole.get("/".join(parts[n:]))) for n in range(1, len(parts)))
        return next(((root, named) for root, named in splits if named), ((), []))

    @cached_property
    def _loose_ends(self) -> dict[tuple[Folders, int, str], list[Target]]:
        """The images by the last of their folders, a degree of looseness, and that spelling."""
        ends = defaultdict(list)
        for name, target in self._exact.items():
            *folders, last = tidy(name).casefold().split("/")
            for looseness, spelling in enumerate(_spellings(last)):
                for start in range(len(folders) + 1):
                    ends[tuple(folders[start:]), looseness, spelling].append(target)
        return ends

    def _likeness(self, cell: str) -> _Likeness:
        """The images that share most folders with a cell, and of those the nearest in spelling."""
        *folders, last = _path(cell).casefold().split("/")
        spellings = _spellings(last)
        for start in range(len(folders) + 1):
            for looseness, spelling in enumerate(spellings):
                if found := self._loose_ends.get((tuple(folders[start:]), looseness, spelling)):
                    root = tuple(folders[:start])
                    return _Likeness(found, root, len(folders) - start)
        return _Likeness([], (), 0)

    def _likely_roots(self, likes: Iterable[_Likeness]) -> set[Folders]:
        """Choose the old folders whose rows are this collection's; none if their names clash."""
        likes = list(likes)
        likely = (
            [like for like in likes if like.root[-1:] in ((), (self._folder,))]
            or [like for like in likes if like.n_shared]
            or likes
        )
        roots = defaultdict(set)
        for like in likely:
            roots[like.targets[0]].add(like.root)
        return set() if any(len(each) > 1 for each in roots.values()) else {x.root for x in likely}


def _extension(name: str) -> str:
    found = _EXTENSION.search(tidy(name).casefold())
    return found[0] if found else ""
