"""Labels from a CSV file, as spreadsheets and people write them. docs/files.md gives the rules."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lookalike.collection.items import Item
from lookalike.collection.spreadsheets import without_guard
from lookalike.errors import LookalikeError
from lookalike.images.decode import SUFFIXES
from lookalike.store.labels import Said

MAX_BYTES = 64 * 2**20
_SAMPLED_ROWS = 2000
_HEADINGS = {
    "file": {"file", "filename", "filepath", "path", "image", "picture", "photo", "name", "id"},
    "label": {"label", "labels", "class", "classname", "category", "tag"},
    "group": {"group", "groups", "specimen", "sample", "subject", "patient", "batch"},
}
_FILLERS = {"name", "id", "image", "file", "no", "number"}

Target = tuple[str, str]
"""A file's path in the collection, and a tile's part or nothing."""


@dataclass(frozen=True)
class LabelReport:
    matched: int
    """How many files or tiles the rows named."""
    unmatched: list[str]
    """The names in rows that match no image."""
    notes: list[str]

    @property
    def summary(self) -> str:
        text = f"Loaded labels for {self.matched:,} image{'s' * (self.matched != 1)}."
        if count := len(self.unmatched):
            rows = "1 row matches" if count == 1 else f"{count:,} rows match"
            text += f" {rows} no image: {', '.join(self.unmatched[:3])}{', …' * (count > 3)}"
        return " ".join([text, *self.notes])


class Row(NamedTuple):
    line: int
    cells: list[str]
    typed: list[str]
    """Before tidying, which could make two files' names alike."""

    def name(self, column: int) -> str:
        return without_guard(self.typed[column]) if column < len(self.typed) else ""

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def _tidy(cell: str) -> str:
    text = (
        unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "").strip("\0")
    )
    return without_guard(" ".join(text.split()))


class Names:
    """What a cell may call an image: its path, the end of that, or either without its extension."""

    def __init__(self, items: Sequence[Item]) -> None:
        targets = {item.file: (item.file, "") for item in items}
        targets |= {item.id: (item.file, item.part) for item in items}
        self._exact, self._folder = (
            targets,
            items[0].path.parents[items[0].file.count("/")].name.casefold(),
        )
        self._has_several_roots = False
        self._whole, self._ends = defaultdict(list), defaultdict(list)
        for name, target in targets.items():
            parts = _tidy(name).casefold().split("/")
            self._whole["/".join(parts)].append(target)
            stems = [] if target[1] else [PurePosixPath(parts[-1]).stem]
            for last in dict.fromkeys([parts[-1], *stems]):
                for start in range(len(parts)):
                    self._ends["/".join([*parts[start:-1], last])].append(target)

    def find(self, cell: str) -> list[Target]:
        root, found = self._split(cell)
        is_elsewhere = self._has_several_roots and root and root[-1] != self._folder
        return [] if is_elsewhere else found

    def _split(self, cell: str) -> tuple[tuple[str, ...], list[Target]]:
        """Any folders that it starts with, above the collection's own, and what it may name."""
        name = re.sub(r"[\\/]+", "/", _tidy(cell)).removeprefix("./")
        if found := self._exact.get(cell) or self._exact.get(name):
            return (), [found]
        if several := self._whole.get(name.casefold()) or self._ends.get(name.casefold()):
            return (), several
        parts = tuple(name.casefold().split("/"))
        splits = ((parts[:n], self._whole.get("/".join(parts[n:]))) for n in range(1, len(parts)))
        return next(((root, named) for root, named in splits if named), ((), []))

    def learn_roots(self, cells: Iterable[str]) -> None:
        """Of a file that covers several folders, only the rows for this one count."""
        self._has_several_roots = len({self._split(cell)[0] for cell in cells} - {()}) > 1


def read_labels(path: Path, items: Sequence[Item]) -> tuple[dict[Target, Said], LabelReport]:
    import ftfy  # slow to import, and seldom needed

    try:
        if path.stat().st_size > MAX_BYTES:
            raise LookalikeError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")
        if (data := path.read_bytes()).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise LookalikeError("it is a workbook. Save it as CSV")
        return _interpret(ftfy.guess_bytes(data)[0].removeprefix("\ufeff"), Names(items))
    except OSError as error:
        raise LookalikeError(f"Cannot read {path}: {error.strerror}.") from error
    except (LookalikeError, UnicodeError) as error:
        raise LookalikeError(f"Cannot use the labels in {path}: {error}.") from error


def _rows(text: str, delimiter: str, limit: int | None = None) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(tidy := list(map(_tidy, cells))):
                rows.append(Row(line, tidy, cells))
            if limit is None and reader.line_num > line and cells[-1].count(delimiter):
                raise csv.Error("a quotation mark is never closed")
            if len(rows) == limit:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if limit is None:
            raise LookalikeError(f"line {line} cannot be read ({error})") from error
    return rows


def _find_files(text: str, names: Names) -> tuple[str, int]:
    """The delimiter and the column under which most cells name images."""
    for limit in (_SAMPLED_ROWS, len(text)):
        votes: dict[tuple[str, int], float] = defaultdict(float)
        for delimiter in ",;\t|":
            for row in _rows(text, delimiter, limit):
                for column, cell in enumerate(
                    map(row.name, range(len(row.cells))) if row.cells[1:] else ()
                ):
                    if found := names.find(cell):
                        # A column of row numbers can look like names without their extensions.
                        votes[delimiter, column] += (
                            1 + (not cell.isdigit()) + ("." in cell)
                        ) / len(found)
        if votes:
            return max(votes, key=votes.__getitem__)
    raise LookalikeError(
        "no row names an image of this collection. It needs a column of file names and one of "
        "labels, with commas, semicolons or tabs between them"
    )


def _role(heading: str) -> str | None:
    words = re.findall(r"[a-z]+", re.sub(r"\(.*\)|(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    for role in ("label", "group"):
        if set(words) & _HEADINGS[role] and set(words) <= _HEADINGS[role] | _FILLERS:
            return role
    return "file" if set(words) & _HEADINGS["file"] else None


def _columns(rows: list[Row], first: int, files: int) -> tuple[int, int | None, int | None]:
    """The header's place, or -1 if there is none; the labels' column; and the groups'."""
    used = {c for row in rows[first:] for c, cell in enumerate(row.cells) if cell and c != files}
    for place in reversed(range(first)):
        header = rows[place]
        roles = {c: _role(cell) for c, cell in enumerate(header.cells) if c != files}
        labels, groups = ([c for c in roles if roles[c] == role] for role in ("label", "group"))
        if _looks_like_file(header.at(files)) or not any(header.at(c) for c in used):
            continue
        groups = [c for c in groups if "group" in header.at(c).lower()] or groups
        if not labels and (groups or _role(header.at(files))):
            labels = [c for c in sorted(used) if c not in groups and header.at(c)]
        if (labels or groups) and len(labels) < 2 and len(groups) < 2:
            return place, labels[0] if labels else None, groups[0] if groups else None
        if labels or groups:
            raise LookalikeError(
                f"it is not clear which of the columns on line {header.line} "
                f"({', '.join(filter(None, header.cells))}) to use. Head one with Label, and "
                "perhaps one with Group"
            )
    if len(used) != 1:
        raise LookalikeError("it has no header. Add a first row with File, Label and perhaps Group")
    return -1, used.pop(), None


def _looks_like_file(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in SUFFIXES


def _interpret(text: str, names: Names) -> tuple[dict[Target, Said], LabelReport]:
    delimiter, files = _find_files(text, names)
    rows = _rows(text, delimiter)
    first = next(place for place, row in enumerate(rows) if names.find(row.name(files)))
    names.learn_roots(row.name(files) for row in rows)
    header, labels, groups = _columns(rows, first, files)
    said: dict[Target, Said] = {}
    lines: dict[Target, int] = {}
    unmatched = []
    for place, row in enumerate(rows[header + 1 :], header + 1):
        name, found = row.at(files), names.find(row.name(files))
        if not found:
            is_title = header < 0 and place < first and not _looks_like_file(name)
            is_header = name.casefold() == rows[header].at(files).casefold() and header >= 0
            unmatched += [name] * bool(name and not is_title and not is_header)
            continue
        if len(found) > 1:
            raise LookalikeError(
                f"{name} on line {row.line} could be {found[0][0]} or {found[1][0]}. Give its "
                "sub-folder and its extension"
            )
        if header >= 0 and any(row.cells[len(rows[header].cells) :]):
            raise LookalikeError(
                f"line {row.line} has more cells than the header. Put quotation marks round a "
                f"label that holds a {delimiter!r}"
            )
        new, old = Said(row.at(labels) or None, row.at(groups) or None), said.get(found[0], Said())
        for earlier, later in zip(old, new, strict=True):
            if earlier and later and earlier != later:
                raise LookalikeError(
                    f"{name} is {earlier} on line {lines[found[0]]} and {later} on line "
                    f"{row.line}. Keep one"
                )
        if any(new):
            said[found[0]] = Said(new.label or old.label, new.group or old.group)
            lines[found[0]] = row.line
    return said, LabelReport(len(said), unmatched, _case_notes(list(said.values())))


def _case_notes(said: Sequence[Said]) -> list[str]:
    notes = []
    for kind, names in zip(("labels", "groups"), zip(*said, strict=True), strict=False):
        spellings = defaultdict(list)
        for name in dict.fromkeys(filter(None, names)):
            spellings[name.casefold()].append(name)
        if twins := next((each for each in spellings.values() if len(each) > 1), None):
            notes.append(
                f"The {kind} {twins[0]} and {twins[1]} differ only in case; both are kept."
            )
    return notes
