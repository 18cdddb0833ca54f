"""Labels from a CSV file or a workbook, as people keep them. docs/labels.md gives the rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import LookalikeError, UnclearLabelsError
from lookalike.tables.columns import (
    SAMPLED_ROWS,
    Columns,
    LabelFileChoices,
    find_columns,
    find_files,
    likely_header,
    quote_header,
    role,
)
from lookalike.tables.names import ImageNames, Target, looks_like_file
from lookalike.tables.sheets import (
    MAX_BYTES,
    DelimitedText,
    Row,
    Sheet,
    TableFile,
    Worksheet,
    is_error_value,
)
from lookalike.wording import counted, first_few

_LONGEST_QUOTED = 100


class LabelAndGroup(NamedTuple):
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
    nearest: str = ""
    """A real name that is like the first of the unmatched ones."""

    @property
    def remarks(self) -> list[str]:
        """The notes, and then a sentence on the rows that match no image."""
        if not (count := len(self.unmatched)):
            return self.notes
        rows = counted(count, "row matches", "rows match")
        names = first_few(self.unmatched)
        return [*self.notes, f"{rows} no image: {names} (the collection has {self.nearest})."]

    @property
    def summary(self) -> str:
        loaded = f"Loaded labels for {counted(self.matched, 'image')}."
        return " ".join([loaded, *self.remarks])


class LabelTable(NamedTuple):
    """What a label file says, and where."""

    values: dict[Target, LabelAndGroup]
    report: LabelReport
    sheet: Sheet
    columns: Columns
    may_be_garbled: bool
    """Whether any of it would differ under another encoding than the one that was assumed."""


def read_labels(path: Path, names: ImageNames, choices: LabelFileChoices) -> LabelTable:
    """Read what a label file says of some images, or raise an error that names the file."""
    try:
        return interpret(open_table(path, choices), names, choices)
    except LookalikeError as error:
        raise type(error)(f"Cannot use the labels in {path}: {error}.") from error


def open_table(path: Path, choices: LabelFileChoices) -> TableFile:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LookalikeError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")
        return TableFile(path.read_bytes(), choices.encoding)
    except OSError as error:
        raise LookalikeError(f"it cannot be read ({error.strerror})") from error


def interpret(table: TableFile, names: ImageNames, choices: LabelFileChoices) -> LabelTable:
    """Find a table's sheet and columns, and read what its rows say of the images."""
    sheets = table.sheets(choices.sheet)
    if not (found := find_files(sheets, names, choices.file_column)):
        raise _no_match(table, fullest(sheets), names, choices)
    sheet, files = found
    rows = sheet.rows()
    if isinstance(sheet, DelimitedText):
        _check_quotes(sheet, rows, files, names)
    cells = [row.name(files) for row in rows]
    named = names.match(cells)
    alike = names.match_loosely(cells, named)

    def read(alike: dict[str, list[Target]]) -> LabelTable:
        matches = names.usable(named | alike)
        first = next(
            (n for n, cell in enumerate(cells) if cell in alike or names.named(cell)), None
        )
        if first is None:
            raise _no_match(table, sheet, names, choices)
        columns = find_columns(rows, first, files, choices)
        body = [row for row in rows[columns.header + 1 :] if row.name(files) in matches]
        values = _values(body, matches, columns, sheet, rows)
        unmatched = _unmatched(rows, first, matches, columns)
        doubtful = _encoding_notes(table, body, columns, unmatched)
        notes = [
            *_case_notes(list(values.values())),
            *_column_notes(table, sheet, rows, columns, choices),
            *_likeness_notes(body, alike, files),
            *_error_notes(sheet, body, columns),
            *doubtful,
        ]
        nearest = names.nearest(unmatched[0]) if unmatched else ""
        report = LabelReport(len(values), unmatched, notes, nearest=nearest)
        return LabelTable(values, report, sheet, columns, bool(doubtful))

    if named and alike:
        with suppress(LookalikeError):  # a row that only resembles a name never spoils the rest
            return read(alike)
    return read({} if named else alike)


def fullest(sheets: list[Sheet]) -> Sheet:
    """Choose the sheet to show when none names an image: that with most rows of several cells."""
    return max(sheets, key=lambda one: sum(len(r.cells) > 1 for r in one.rows(SAMPLED_ROWS)))


def _no_match(
    table: TableFile, sheet: Sheet, names: ImageNames, choices: LabelFileChoices
) -> LookalikeError:
    """Make the error that shows a row beside a real name."""
    column = "" if choices.file_column is None else f" in column {choices.file_column}"
    cause = f"no row names an image of this collection{column}"
    if not (rows := sheet.rows(SAMPLED_ROWS)):
        return LookalikeError(f"{cause}, since it is empty")
    if all(len(row.cells) == 1 for row in rows) and any(names.named(row.at(0)) for row in rows):
        return LookalikeError("it has only one column. Put a label beside each name")
    cells = [(row, cell) for row in rows[1:] + rows[:1] for cell in row.cells if cell]
    row, cell = max(cells, key=lambda at: (looks_like_file(at[1]), bool(names.resembled(at[1]))))
    shown = ", ".join(filter(None, row.cells))
    shown = shown if len(shown) <= _LONGEST_QUOTED else f"{cell[-_LONGEST_QUOTED:]}, …"
    remedy = "It needs a column of file names and one of labels"
    if column and (header := likely_header(rows[: rows.index(row)], 0)) >= 0:
        remedy = f"The headings are on {quote_header(rows[header])}"
    if isinstance(sheet, DelimitedText) and len(row.cells) < 2:
        remedy += ", with commas, semicolons or tabs between them"
    if table.assumed_encoding:
        remedy += f". It was read as {table.assumed_encoding}; if that is wrong, name its encoding"
    elif "\0" in shown:
        remedy = "If it is UTF-16 with no byte-order mark, name its encoding: UTF-16-LE"
    shown = shown.replace("\0", "")
    return UnclearLabelsError(
        f"{cause}. Line {row.line} has “{shown}”, and the collection has {names.nearest(cell)}. "
        f"{remedy}"
    )


def _check_quotes(sheet: DelimitedText, rows: list[Row], files: int, names: ImageNames) -> None:
    """A cell may have several lines, but not because it has swallowed the rows that follow."""
    is_odd = sheet.text.count('"') % 2
    for row in rows:
        for line in (line for cell in row.typed for line in re.split(r"[\r\n]", cell)[1:]):
            cells = line.split(sheet.delimiter)
            if is_odd or (len(cells) > max(files, 1) and names.named(cells[files])):
                raise LookalikeError(
                    f"line {row.line} cannot be read (a quotation mark is never closed)"
                )


def _values(
    body: list[Row],
    matches: dict[str, list[Target]],
    columns: Columns,
    sheet: Sheet,
    rows: list[Row],
) -> dict[Target, LabelAndGroup]:
    """Gather what the rows that name images say of each, and refuse any contradiction."""
    values: dict[Target, LabelAndGroup] = {}
    lines: dict[Target, int] = {}
    for row in body:
        name, (target, *others) = row.at(columns.files), matches[row.name(columns.files)]
        if others:
            raise LookalikeError(
                f"{name} on line {row.line} could be {target[0]} or {others[0][0]}. Give its "
                "sub-folder and its extension"
            )
        is_long = columns.header >= 0 and any(row.cells[len(rows[columns.header].cells) :])
        if is_long and isinstance(sheet, DelimitedText):
            raise LookalikeError(
                f"line {row.line} has more cells than the header. Put quotation marks round a "
                f"label that holds a {sheet.delimiter!r}"
            )
        cells = row.at(columns.labels), row.at(columns.groups)
        new = LabelAndGroup(*(None if is_error_value(cell) else cell or None for cell in cells))
        old = values.get(target, LabelAndGroup())
        for earlier, later in zip(old, new, strict=True):
            if earlier and later and earlier != later:
                raise LookalikeError(
                    f"{name} is {earlier} on line {lines[target]} and {later} on line "
                    f"{row.line}. Keep one"
                )
        if any(new):
            values[target] = LabelAndGroup(new.label or old.label, new.group or old.group)
            lines[target] = row.line
    return values


def _unmatched(
    rows: list[Row], first: int, matches: dict[str, list[Target]], columns: Columns
) -> list[str]:
    """List the names that match no image, but for titles and repeats of the header."""
    header, files = columns.header, columns.files
    unmatched = []
    for place, row in enumerate(rows[header + 1 :], header + 1):
        name = row.at(files)
        is_title = header < 0 and place < first and not looks_like_file(name)
        is_header = header >= 0 and name.casefold() == rows[header].at(files).casefold()
        if name and not (row.name(files) in matches or is_title or is_header):
            unmatched.append(name)
    return unmatched


# Notes on whatever was assumed


def _case_notes(values: Sequence[LabelAndGroup]) -> Iterator[str]:
    for kind, names in zip(("labels", "groups"), zip(*values, strict=True), strict=False):
        spellings = defaultdict(list)
        for name in dict.fromkeys(filter(None, names)):
            spellings[name.casefold()].append(name)
        if twins := next((each for each in spellings.values() if len(each) > 1), None):
            yield f"The {kind} {twins[0]} and {twins[1]} differ only in case; both are kept."


def _column_notes(
    table: TableFile, sheet: Sheet, rows: list[Row], columns: Columns, choices: LabelFileChoices
) -> Iterator[str]:
    if choices.label_column is None:
        heading = rows[columns.header].at(columns.labels)
        if columns.labels is None:
            yield "It has only groups; for labels, head a column with Label."
        elif columns.header >= 0 and role(heading) != "label":
            yield f"They are from the column {heading}."
    if isinstance(sheet, Worksheet) and table.sheet_names[1:] and choices.sheet is None:
        yield f"The sheet {sheet.name} was read."


def _likeness_notes(body: list[Row], alike: dict[str, list[Target]], files: int) -> Iterator[str]:
    if rows := [row for row in body if row.name(files) in alike]:
        [(file, _)] = alike[rows[0].name(files)]
        yield (
            f"{counted(len(rows), 'row differs', 'rows differ')} from an image's name in zeros, "
            f"folders or extension: “{rows[0].at(files)}” is taken for {file}."
        )


def _error_notes(sheet: Sheet, body: list[Row], columns: Columns) -> Iterator[str]:
    used = [column for column in (columns.labels, columns.groups) if column is not None]
    if errors := {r.line: r.at(c) for r in body for c in used if is_error_value(r.at(c))}:
        line, value = next(iter(errors.items()))
        yield (
            f"{counted(len(errors), 'row has', 'rows have')} a spreadsheet's error value, which "
            f"counts as an empty cell: {value} on line {line}."
        )
    # calamine gives a workbook's error values as empty cells.
    empty = [row.line for row in body if not all(map(row.at, used))]
    if empty and isinstance(sheet, Worksheet):
        yield (
            f"{counted(len(empty), 'row has', 'rows have')} an empty cell or an error value "
            f"such as #N/A, which changes nothing: see line {empty[0]}."
        )


def _encoding_notes(
    table: TableFile, body: list[Row], columns: Columns, unmatched: list[str]
) -> list[str]:
    if not table.assumed_encoding:
        return []
    samples = [
        *(("label", row.at(columns.labels)) for row in body),
        *(("group", row.at(columns.groups)) for row in body),
        *(("name", name) for name in unmatched),
    ]
    return [
        f"The file is not Unicode, so {table.assumed_encoding} was assumed, which gives the "
        f"{kind} “{text}”. If that is wrong, name its encoding."
        for kind, text in samples
        if not text.isascii()
    ][:1]
