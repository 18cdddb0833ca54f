"""A CSV file or a workbook as rows of text."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from lookalike.errors import LookalikeError, UnclearLabelsError
from lookalike.tables.spreadsheets import without_guard

MAX_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 20_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The encodings that ftfy falls back on when bytes are not Unicode, by their usual names.
_ASSUMED = {"sloppy-windows-1252": "Windows-1252", "macroman": "MacRoman"}
# Spreadsheets translate their error values. All but #N/A keep the shape of #REF! or #NAME?.
_ERROR_VALUE = re.compile(
    r"#[¡¿]?[^\W\d][\w/.]{2,15}[!?]|#N/[ABD]|#N\.A\.|#NV|#I/T|#YOK|#HIÁNYZIK|#NENÍ_K_DISPOZICI"
    r"|#\u041d/\u0414|#\u0394/\u03a5"  # in Russian and in Greek
)


def tidy(cell: str) -> str:
    """Normalise a cell: its Unicode form, its spaces, and any apostrophe that an export added."""
    text = (
        unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "").strip("\0")
    )
    return without_guard(" ".join(text.split()))


def is_error_value(cell: str) -> bool:
    """Whether a cell is what a spreadsheet shows for a formula that failed."""
    if cell.startswith("#"):
        return cell.isupper() and bool(_ERROR_VALUE.fullmatch(cell))
    return cell.startswith("Err:5") and cell[4:].isdigit() and len(cell) == 7  # LibreOffice


class Row(NamedTuple):
    """One row of a sheet, with its line number."""

    line: int
    cells: list[str]
    typed: list[str]
    """Before tidying, which could make two files' names alike."""

    def name(self, column: int) -> str:
        """Return a cell as it was typed, to be matched with the names of files."""
        return without_guard(self.typed[column]) if column < len(self.typed) else ""

    def at(self, column: int | None) -> str:
        """Return a tidied cell, which is empty if there is no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class DelimitedText(NamedTuple):
    """Text, as it reads with one of the delimiters that it might have."""

    text: str
    delimiter: str

    def rows(self, limit: int | None = None) -> list[Row]:
        """List the rows that are not blank. With a limit, stop quietly at a faulty one."""
        lines = io.StringIO(self.text, newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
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


class Worksheet:
    """One sheet of a workbook. Its lines are the spreadsheet's row numbers."""

    def __init__(self, workbook: CalamineWorkbook, name: str) -> None:
        self.name = name
        with _explained():
            try:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:  # an .ods file
                sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
            last_row, last_column = sheet.end or (0, 0)
            if (last_row + 1) * (last_column + 1) > MAX_CELLS:
                raise LookalikeError(
                    f"its sheet {name} reaches row {last_row + 1:,} and column "
                    f"{last_column + 1:,}, which is past the limit of {MAX_CELLS:,} cells"
                )
            self._values = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in merged:  # a label that spans rows belongs to them all
            for values in self._values[top + 1 : bottom + 1] if left <= last_column else []:
                values[left] = self._values[top][left]

    def rows(self, limit: int | None = None) -> list[Row]:
        """List the rows that are not blank."""
        typed = (list(map(_as_shown, values)) for values in self._values)
        rows = (Row(line, list(map(tidy, cells)), cells) for line, cells in enumerate(typed, 1))
        return list(islice((row for row in rows if any(row.cells)), limit))


def _as_shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return str(value)


@contextmanager
def _explained() -> Iterator[None]:
    """Turn calamine's errors into ones that name a remedy."""
    try:
        yield
    except PasswordError as error:
        raise LookalikeError("it has a password. Save a copy without one") from error
    except (LookalikeError, KeyboardInterrupt):
        raise
    except BaseException as error:  # calamine's panics are not `Exception`s
        raise LookalikeError(
            f"it cannot be read as a workbook ({error}). Save it as CSV"
        ) from error


Sheet = DelimitedText | Worksheet


class TableFile:
    """The contents of a CSV file or of a workbook.

    Args:
        data: The file's bytes.
        encoding: That of a CSV file, if the user has named one.
    """

    def __init__(self, data: bytes, encoding: str | None) -> None:
        self._text, self._workbook = "", None
        self.sheet_names: list[str] = []
        self.assumed_encoding: str | None = None
        """What the text was read as, if it is not Unicode and no encoding was named."""
        if data.startswith(_WORKBOOK_STARTS):
            _check_unpacked_size(data)
            with _explained():
                self._workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
            self.sheet_names = self._workbook.sheet_names
        else:
            text, self.assumed_encoding = _decode(data, encoding)
            self._text = text.removeprefix("\ufeff")

    def sheets(self, wanted: str | int | None) -> list[Sheet]:
        """List where the labels may be: the wanted or visible sheets, or each way to split text."""
        if self._workbook is None:
            return [DelimitedText(self._text, delimiter) for delimiter in ",;\t|"]
        if wanted is None:
            listed = self._workbook.sheets_metadata
            names = [one.name for one in listed if one.visible == SheetVisibleEnum.Visible]
        elif (place := place_among(self.sheet_names, wanted)) is not None:
            names = [self.sheet_names[place]]
        else:
            raise UnclearLabelsError(
                f"it has no sheet {wanted}. Choose from {', '.join(self.sheet_names)}"
            )
        return [Worksheet(self._workbook, name) for name in names or self.sheet_names]


def place_among(names: list[str], wanted: str | int) -> int | None:
    """Find the one name that is wanted, in any letter case, or else take a number from 1."""
    if isinstance(wanted, str):
        places = [n for n, name in enumerate(names) if tidy(name) == tidy(wanted)] or [
            n for n, name in enumerate(names) if tidy(name).casefold() == tidy(wanted).casefold()
        ]
        if len(places) == 1 or not re.fullmatch(r"\d{1,9}", wanted.strip()):
            return places[0] if len(places) == 1 else None
    return int(wanted) - 1 if 1 <= int(wanted) <= len(names) else None


def _check_unpacked_size(data: bytes) -> None:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):  # calamine judges those
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise LookalikeError(
                f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB"
            )


def _decode(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """Return the text, and the name of its encoding if that was only assumed."""
    import ftfy  # slow to import, and seldom needed

    try:
        text, used = (data.decode(encoding), "") if encoding else ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnclearLabelsError(
            f"line {line} is not {encoding or error.encoding} text. Name another encoding"
        ) from error
    except (LookupError, ValueError) as error:
        raise UnclearLabelsError(
            f"there is no encoding {encoding}. Name one such as UTF-8, Windows-1251 or Shift-JIS"
        ) from error
    return text, _ASSUMED.get(used)
