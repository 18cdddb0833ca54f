"""A label file as it would be read, for the user to check before any label changes."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import LookalikeError, UnclearLabelsError
from lookalike.tables.columns import Columns, LabelFileChoices, find_files, likely_header
from lookalike.tables.label_files import LabelReport, fullest, interpret, open_table
from lookalike.tables.names import ImageNames
from lookalike.tables.sheets import Row, Sheet, Worksheet

_SHOWN_ROWS = 200


@dataclass
class LabelFilePreview:
    """The top of a label file, and what loading it would do. Columns count from 0."""

    rows: list[Row] = field(default_factory=list)
    columns: Columns = field(default=Columns(-1, 0, None, None))
    """Those that would be used, as far as they are known."""
    sheet_names: list[str] = field(default_factory=list)
    sheet: str | None = None
    report: LabelReport | None = None
    problem: str = ""
    """Why there is no report."""
    needs_choices: bool = False
    """Whether the user should choose, or confirm, its columns, its encoding or its sheet."""

    @property
    def headings(self) -> list[str]:
        """One for each column, which is empty if there is no header."""
        header = self.rows[self.columns.header :][:1] if self.columns.header >= 0 else []
        width = max((len(row.cells) for row in self.rows), default=0)
        return [header[0].at(column) if header else "" for column in range(width)]


def preview_labels(path: Path, names: ImageNames, choices: LabelFileChoices) -> LabelFilePreview:
    """Read a label file as far as it can be read. A fault becomes the preview's `problem`."""
    preview, sheets = LabelFilePreview(), []
    try:
        table = open_table(path, choices)
        preview.sheet_names = table.sheet_names
        sheets = table.sheets(choices.sheet)
        reading = interpret(table, names, choices)
        sheet, preview.columns, preview.report = reading.sheet, reading.columns, reading.report
        preview.needs_choices = reading.may_be_garbled
    except LookalikeError as error:
        preview.problem = f"{str(error)[0].upper()}{str(error)[1:]}."
        preview.needs_choices = isinstance(error, UnclearLabelsError)
        if not sheets:
            return preview
        sheet, preview.columns = _best_guess(sheets, names, choices)
    preview.rows = sheet.rows(_SHOWN_ROWS)
    preview.sheet = sheet.name if isinstance(sheet, Worksheet) else None
    return preview


def _best_guess(
    sheets: list[Sheet], names: ImageNames, choices: LabelFileChoices
) -> tuple[Sheet, Columns]:
    """Choose a sheet, a header and a column of files to start from."""
    found = None
    for tried in (sheets, *([sheet] for sheet in sheets)):
        with suppress(UnclearLabelsError):
            found = found or find_files(tried, names, choices.file_column)
    sheet, files = found or (fullest(sheets), 0)
    rows = sheet.rows(_SHOWN_ROWS)
    first = next((n for n, row in enumerate(rows) if any(map(names.resembled, row.cells))), 1)
    return sheet, Columns(likely_header(rows[:first], files), files, None, None)
