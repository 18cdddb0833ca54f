"""CSV files that spreadsheets open safely."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from lookalike.items.item import Item
from lookalike.writing import note_export, writing

Table = Iterable[Sequence[object]]

_FORMULA_STARTS = ("=", "+", "-", "@")


def _as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value


def without_guard(cell: str) -> str:
    """A cell of an exported file, as it was before."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def label_rows(items: Iterable[Item], origins: Mapping[Item, str]) -> Table:
    """Make a table of items' labels and groups, which can be loaded again."""
    rows = ((i.id, i.label or "", i.group or "", origins.get(i, "")) for i in items)
    return [("File", "Label", "Group", "Origin"), *rows]


def write_csv(path: Path, rows: Table) -> None:
    # The byte-order mark is what makes Excel read UTF-8.
    with (
        writing(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file,
    ):
        csv.writer(file).writerows(map(_as_text, row) for row in rows)
    note_export(path)
