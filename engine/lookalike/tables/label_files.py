"""Labels from a CSV file, as spreadsheets and people write them. docs/files.md gives the rules."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lookalike.errors import LookalikeError
from lookalike.images.decode import SUFFIXES
from lookalike.images.items import Item
from lookalike.tables.spreadsheets import without_guard

MAX_BYTES = 64 * 2**20
_SAMPLED_ROWS = 2000
_FILE_WORDS = {"file", "filename", "filepath", "path", "image", "picture", "photo"}
_HEADINGS = {
    "file": _FILE_WORDS | {"name", "id"},
    "label": {"label", "labels", "class", "classname", "category", "tag"},
    "group": {"group", "groups", "specimen", "sample", "subject", "patient", "batch"},
    "note": {"note", "notes", "comment", "comments", "remark", "remarks"},
}
_FILLERS = {"name", "id", "image", "file", "no", "number", "code"}

Target = tuple[str, str]
"""A file's path in the collection, and a tile's part or nothing."""


class Values(NamedTuple):
    """What a file's rows say of one image. None is an empty cell."""

    label: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class LabelReport:
    """What came of loading a label file."""

    matched: int
    """How many files or tiles the rows named."""
    unmatched: list[str]
    """The names in rows that match no image."""
    notes: list[str]
    change: int | None = None
    """Its number in the history, if it changed anything."""

    @property
    def summary(self) -> str:
        loaded = f"Loaded labels for {self.matched:,} image{'s' * (self.matched != 1)}."
        text = " ".join([loaded, *self.notes])
        if count := len(self.unmatched):
            rows = "1 row matches" if count == 1 else f"{count:,} rows match"
            text += f" {rows} no image: {', '.join(self.unmatched[:3])}{', …' * (count > 3)}"
        return text


class Row(NamedTuple):
    line: int
    cells: list[str]
    typed: list[str]
    """Before tidying, which could make two files' names alike."""

    def name(self, column: int) -> str:
        return without_guard(self.typed[column]) if column < len(self.typed) else ""

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def tidy(cell: str) -> str:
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
            items[0].root.name.casefold(),
        )
        self._has_several_roots = False
        self._whole, self._ends = defaultdict(list), defaultdict(list)
        for name, target in targets.items():
            parts = tidy(name).casefold().split("/")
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
        """Split a cell into any folders above the collection's own, and the images it may name."""
        name = re.sub(r"[\\/]+", "/", tidy(cell)).removeprefix("./")
        if found := self._exact.get(cell) or self._exact.get(name):
            return (), [found]
        if several := self._whole.get(name.casefold()) or self._ends.get(name.casefold()):
            return (), several
        parts = tuple(name.casefold().split("/"))
        splits = ((parts[:n], self._whole.get("/".join(parts[n:]))) for n in range(1, len(parts)))
        return next(((root, named) for root, named in splits if named), ((), []))

    def learn_roots(self, cells: Iterable[str]) -> None:
        """Note whether a file covers several folders, so that only this one's rows count."""
        self._has_several_roots = len({self._split(cell)[0] for cell in cells} - {()}) > 1


def read_labels(path: Path, items: Sequence[Item]) -> tuple[dict[Target, Values], LabelReport]:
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
            if any(tidied := list(map(tidy, cells))):
                rows.append(Row(line, tidied, cells))
            if len(rows) == limit:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if limit is None:
            raise LookalikeError(f"line {line} cannot be read ({error})") from error
    return rows


class Candidate(NamedTuple):
    """A column in which some cells name images."""

    delimiter: str
    column: int
    found: dict[int, list[Target]]  # by line
    is_numbers: bool
    above: list[str]
    """Its cells before the first of those. One may be its heading."""

    @property
    def coverage(self) -> float:
        return sum(1 / len(each) for each in set(map(tuple, self.found.values())))

    @property
    def merit(self) -> tuple[bool, bool, int, float]:
        """How likely it is to name images. Row numbers and numbered labels can look like names."""
        headings = [cell for cell in self.above if cell and not _looks_like_file(cell)]
        words = {word for cell in headings for word in _words(cell)}
        plainness = bool(words) + bool(words & _HEADINGS["file"]) + bool(words & _FILE_WORDS)
        return "label" not in map(_role, headings), not self.is_numbers, plainness, self.coverage


def _candidates(text: str, names: Names, limit: int) -> Iterator[Candidate]:
    for delimiter in ",;\t|":
        rows = [row for row in _rows(text, delimiter, limit) if row.cells[1:]]
        found: dict[int, dict[int, list[Target]]] = defaultdict(dict)
        for row in rows:
            for column in range(len(row.cells)):
                if targets := names.find(row.name(column)):
                    found[column][row.line] = targets
        for column, lines in found.items():
            is_numbers = all(row.at(column).isdigit() for row in rows if row.line in lines)
            first = min(lines)
            above = [row.at(column) for row in rows if row.line < first]
            yield Candidate(delimiter, column, lines, is_numbers, above)


def _find_files(text: str, names: Names) -> tuple[str, int]:
    """The delimiter, and the column that names the images."""
    for limit in (_SAMPLED_ROWS, len(text)):
        if candidates := list(_candidates(text, names, limit)):
            enough = max(one.coverage for one in candidates) / 2
            likely = (one for one in candidates if one.coverage >= enough)
            best, *others = sorted(likely, key=lambda one: one.merit, reverse=True)
            if others and others[0].merit == best.merit and others[0].found != best.found:
                raise LookalikeError(
                    f"columns {best.column + 1} and {others[0].column + 1} could both name the "
                    "images. Head the right one, and only that one, with File"
                )
            return best.delimiter, best.column
    raise LookalikeError(
        "no row names an image of this collection. It needs a column of file names and one of "
        "labels, with commas, semicolons or tabs between them"
    )


def _check_quotes(text: str, rows: list[Row], delimiter: str, files: int, names: Names) -> None:
    """A cell may have several lines, but not because it has swallowed the rows that follow."""
    is_odd = text.count('"') % 2
    for row in rows:
        for line in (line for cell in row.typed for line in re.split(r"[\r\n]", cell)[1:]):
            cells = line.split(delimiter)
            if is_odd or (len(cells) > max(files, 1) and names.find(cells[files])):
                raise LookalikeError(
                    f"line {row.line} cannot be read (a quotation mark is never closed)"
                )


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"\(.*\)|(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def _role(heading: str) -> str | None:
    words = _words(heading)
    for role in ("label", "group", "note"):
        if words & _HEADINGS[role] and words <= _HEADINGS[role] | _FILLERS:
            return role
    return "file" if words & _HEADINGS["file"] else None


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
            others = (c for c in sorted(used) if c not in groups and roles.get(c) != "note")
            labels = [c for c in others if header.at(c)]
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


def _interpret(text: str, names: Names) -> tuple[dict[Target, Values], LabelReport]:
    delimiter, files = _find_files(text, names)
    rows = _rows(text, delimiter)
    _check_quotes(text, rows, delimiter, files, names)
    first = next(place for place, row in enumerate(rows) if names.find(row.name(files)))
    names.learn_roots(row.name(files) for row in rows)
    header, labels, groups = _columns(rows, first, files)
    values: dict[Target, Values] = {}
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
        new, old = (
            Values(row.at(labels) or None, row.at(groups) or None),
            values.get(found[0], Values()),
        )
        for earlier, later in zip(old, new, strict=True):
            if earlier and later and earlier != later:
                raise LookalikeError(
                    f"{name} is {earlier} on line {lines[found[0]]} and {later} on line "
                    f"{row.line}. Keep one"
                )
        if any(new):
            values[found[0]] = Values(new.label or old.label, new.group or old.group)
            lines[found[0]] = row.line
    notes = _case_notes(list(values.values()))
    if labels is None:
        notes.append("It has only groups; for labels, head a column with Label.")
    elif header >= 0 and _role(heading := rows[header].at(labels)) != "label":
        notes.append(f"They are from the column {heading}.")
    return values, LabelReport(len(values), unmatched, notes)


def _case_notes(values: Sequence[Values]) -> list[str]:
    notes = []
    for kind, names in zip(("labels", "groups"), zip(*values, strict=True), strict=False):
        spellings = defaultdict(list)
        for name in dict.fromkeys(filter(None, names)):
            spellings[name.casefold()].append(name)
        if twins := next((each for each in spellings.values() if len(each) > 1), None):
            notes.append(
                f"The {kind} {twins[0]} and {twins[1]} differ only in case; both are kept."
            )
    return notes
