"""Which columns of a label file hold the images' names, their labels and their groups."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lookalike.errors import LookalikeError, UnclearLabelsError
from lookalike.tables.names import ImageNames, Target, looks_like_file
from lookalike.tables.sheets import Row, Sheet, Worksheet, place_among

SAMPLED_ROWS = 2000
_FILE_WORDS = {"file", "filename", "filepath", "path", "image", "picture", "photo"}
_HEADINGS = {
    "file": _FILE_WORDS | {"name", "id"},
    "label": {"label", "labels", "class", "classname", "category", "tag"},
    "group": {"group", "groups", "specimen", "sample", "subject", "patient", "batch"},
    "note": {"note", "notes", "comment", "comments", "remark", "remarks"},
}
_FILLERS = {"name", "id", "image", "file", "no", "number", "code"}
_NO_COLUMN = (0, "0")


@dataclass(frozen=True)
class LabelFileChoices:
    """What the user says of a label file. Whatever is None is found from the file.

    A column is given by its heading or its number from 1, and 0 is no column.
    """

    file_column: str | int | None = None
    label_column: str | int | None = None
    group_column: str | int | None = None
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, str | None if name == "encoding" else str | int | None):
                raise LookalikeError(f"The {name.replace('_', ' ')} cannot be {value!r}.")


class Columns(NamedTuple):
    """Where a sheet has its header and each column, counted from 0."""

    header: int
    """The header's place among the rows, or -1 if there is none."""
    files: int
    labels: int | None
    groups: int | None


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"\(.*\)|(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def role(heading: str) -> str | None:
    """Say what a heading announces: a file, a label, a group, a note, or nothing that is known."""
    words = _words(heading)
    for name in ("label", "group", "note"):
        if words & _HEADINGS[name] and words <= _HEADINGS[name] | _FILLERS:
            return name
    return "file" if words & _HEADINGS["file"] else None


# The column of files


class _Candidate(NamedTuple):
    """A column in which some cells name images."""

    sheet: Sheet
    column: int
    found: dict[int, list[Target]]  # by line
    is_numbers: bool
    above: list[str]
    """Its cells before the first of those. One may be its heading."""
    beside: list[str]
    """The other columns' cells, down to that row."""

    @property
    def coverage(self) -> float:
        return sum(1 / len(each) for each in set(map(tuple, self.found.values())))

    @property
    def merit(self) -> tuple[bool, bool, int, float]:
        """How likely it is to name images. Row numbers and numbered labels can look like names."""
        headings = [cell for cell in self.above if cell and not looks_like_file(cell)]
        words = {word for cell in headings for word in _words(cell)}
        plainness = bool(words) + bool(words & _HEADINGS["file"]) + bool(words & _FILE_WORDS)
        return "label" not in map(role, headings), not self.is_numbers, plainness, self.coverage

    @property
    def is_chance(self) -> bool:
        """Whether it holds labels or counts that happen to resemble the images' numbers."""
        is_headed = any(_words(cell) & _FILE_WORDS for cell in self.above)
        has_rival = any(looks_like_file(c) or _words(c) & _FILE_WORDS for c in self.beside)
        return not self.merit[0] or (self.is_numbers and has_rival and not is_headed)


def _candidates(
    sheets: list[Sheet], find: Callable[[str], list[Target]], limit: int, wanted: str | int | None
) -> Iterator[_Candidate]:
    """Yield each column in whose first `limit` rows `find` finds some images."""
    for sheet in sheets:
        rows = [row for row in sheet.rows(limit) if row.cells[1:]]
        found: dict[int, dict[int, list[Target]]] = defaultdict(dict)
        for row in rows:
            for column in range(len(row.cells)):
                if targets := find(row.name(column)):
                    found[column][row.line] = targets
        for column, lines in found.items():
            is_numbers = all(row.at(column).isdigit() for row in rows if row.line in lines)
            first = min(lines)
            top = [row for row in rows if row.line <= first]
            if wanted is None or _locate(wanted, top)[1] == column:
                beside = [cell for row in top for c, cell in enumerate(row.cells) if c != column]
                above = [row.at(column) for row in top[:-1]]
                yield _Candidate(sheet, column, lines, is_numbers, above, beside)


def find_files(
    sheets: list[Sheet], names: ImageNames, wanted: str | int | None
) -> tuple[Sheet, int] | None:
    """Find the sheet and the column that name the images, or else that resemble their names."""
    for find in (names.named, names.resembled):
        for limit in (SAMPLED_ROWS, sys.maxsize):
            candidates = list(_candidates(sheets, find, limit, wanted))
            if find == names.resembled and wanted is None:
                candidates = [one for one in candidates if not one.is_chance]
            if candidates:
                return _best(candidates)
    return None


def _best(candidates: list[_Candidate]) -> tuple[Sheet, int]:
    """Choose among the columns that name images, or raise an error if two are as likely."""
    enough = max(one.coverage for one in candidates) / 2
    likely = (one for one in candidates if one.coverage >= enough)
    best, *others = sorted(likely, key=lambda one: one.merit, reverse=True)
    alike = (one.sheet for one in [best, *candidates] if one.merit[:2] == best.merit[:2])
    titles = list(dict.fromkeys(sheet.name for sheet in alike if isinstance(sheet, Worksheet)))
    if len(titles) > 1:
        raise UnclearLabelsError(f"the sheets {', '.join(titles)} all name images. Choose one")
    if others and others[0].merit == best.merit and others[0].found != best.found:
        raise UnclearLabelsError(
            f"columns {best.column + 1} and {others[0].column + 1} could both name the images. "
            "Choose the file column, or head the right one, and only that one, with File"
        )
    return best.sheet, best.column


# The columns of labels and groups


def _locate(wanted: str | int, top: list[Row]) -> tuple[int | None, int | None]:
    """Find a column that the user gave, and its header's place if it was given by its heading.

    `top` is the rows down to the first that names an image.
    """
    if isinstance(wanted, str) and not wanted.strip().isdecimal():
        for place in reversed(range(len(top) - 1)):
            if (column := place_among(top[place].cells, wanted)) is not None:
                return place, column
        return None, None
    return None, place_among([""] * max(len(row.cells) for row in top), wanted)


def likely_header(above: list[Row], files: int) -> int:
    """Take the fullest of these rows that is not an image's for the header. None gives -1."""
    places = (
        place
        for place, row in enumerate(above)
        if not (looks_like_file(row.at(files)) or row.at(files).isdigit())
        and sum(map(bool, row.cells)) > 1
    )
    return max(places, key=lambda place: sum(map(bool, above[place].cells)), default=-1)


def quote_header(header: Row) -> str:
    return f"line {header.line} ({', '.join(filter(None, header.cells))})"


def _by_heading(
    header: Row, files: int, used: set[int], chosen: dict[str, list[int]]
) -> tuple[list[int], list[int]]:
    """List the columns that could hold labels, and groups, if this row is the header."""
    taken = {files}.union(*chosen.values())
    roles = {c: role(cell) for c, cell in enumerate(header.cells) if c not in taken}
    labels, groups = ([c for c in roles if roles[c] == name] for name in ("label", "group"))
    groups = chosen.get("group", [c for c in groups if "group" in header.at(c).lower()] or groups)
    if not labels and (groups or chosen or role(header.at(files))):
        others = (c for c in sorted(used - taken) if c not in groups and roles.get(c) != "note")
        labels = [c for c in others if header.at(c)]
    return chosen.get("label", labels), groups


def _chosen(
    rows: list[Row], first: int, files: int, choices: LabelFileChoices
) -> tuple[int, dict[str, list[int]]]:
    """Return the header's place, and the column or none for each role that the user gave."""
    header, taken = likely_header(rows[:first], files), {files}
    chosen: dict[str, list[int]] = {}
    width = max(len(row.cells) for row in rows)
    for name, wanted in (("label", choices.label_column), ("group", choices.group_column)):
        if wanted in _NO_COLUMN:
            chosen[name] = []
        elif wanted is not None:
            place, column = _locate(wanted, [*rows[:first], Row(0, [""] * width, [])])
            if column is None:
                remedy = f"Choose from 1 to {width}"
                if header >= 0:
                    remedy = f"The headings are on {quote_header(rows[header])}"
                raise UnclearLabelsError(f"it has no single column {wanted}. {remedy}")
            if column in taken:
                raise UnclearLabelsError(f"column {column + 1} has two uses. Choose another")
            header, chosen[name] = header if place is None else place, [column]
            taken.add(column)
    return header, chosen


def find_columns(rows: list[Row], first: int, files: int, choices: LabelFileChoices) -> Columns:
    """Find the header, and the columns of labels and groups.

    Args:
        rows: All of the sheet's.
        first: The place of the first that names an image.
        files: The column of names.
        choices: What the user has said.
    """
    used = {c for row in rows[first:] for c, cell in enumerate(row.cells) if cell and c != files}
    header, chosen = _chosen(rows, first, files, choices)
    for place in [header] if any(chosen.values()) else reversed(range(first)):
        row = rows[place] if place >= 0 else Row(0, [], [])
        is_header = not looks_like_file(row.at(files)) and any(row.at(c) for c in used)
        labels, groups = _by_heading(row, files, used, chosen)
        if not (labels or groups) or not (is_header or any(chosen.values())):
            continue
        if len(labels) > 1 or len(groups) > 1:
            raise UnclearLabelsError(
                f"it is not clear which of the columns on {quote_header(row)} to use. Head one "
                "with Label, and perhaps one with Group, or choose the columns"
            )
        return Columns(place, files, next(iter(labels), None), next(iter(groups), None))
    if "label" in chosen or not used:
        raise UnclearLabelsError("it has no column of labels or of groups")
    if len(used) == 1:
        return Columns(-1, files, used.pop(), None)
    if header >= 0:
        raise UnclearLabelsError(
            f"the headings on {quote_header(rows[header])} do not say which column has the "
            "labels. Choose the label column, and perhaps a group column, or head them with Label "
            "and Group"
        )
    raise UnclearLabelsError(
        "it has no header. Choose the label column, or add a first row with File, Label and "
        "perhaps Group"
    )
