"""A label file's rows, under which the user picks its columns, its encoding and its sheet."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from lookalike.tables import LabelFileChoices, LabelFilePreview
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import choice, frame, labelled, row
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Text, displayable

_ENCODINGS = {
    "UTF-8": "Unicode",
    "UTF-16-LE": "Unicode",
    "Windows-1252": "Western",
    "MacRoman": "Western",
    "CP850": "Western",
    "Windows-1250": "Central European",
    "ISO-8859-2": "Central European",
    "Windows-1257": "Baltic",
    "Windows-1251": "Cyrillic",
    "KOI8-R": "Cyrillic",
    "CP866": "Cyrillic",
    "Windows-1253": "Greek",
    "Windows-1254": "Turkish",
    "Windows-1255": "Hebrew",
    "Windows-1256": "Arabic",
    "CP874": "Thai",
    "Windows-1258": "Vietnamese",
    "GB18030": "Simplified Chinese",
    "CP950": "Traditional Chinese",
    "CP932": "Japanese",
    "EUC-JP": "Japanese",
    "CP949": "Korean",
}
_USES = {"file_column": "Files", "label_column": "Labels", "group_column": "Groups"}
_TIPS = {"group_column": "Images of one specimen, which no split separates"}
_WIDEST_COLUMN = 260
_JOB = "label preview"


class LabelPreview(Dialog):
    """A dialog that shows a label file's rows. If it is accepted, `load` gets the choices."""

    def __init__(
        self,
        parent: QWidget,
        state: State,
        path: Path,
        preview: LabelFilePreview,
        load: Callable[[LabelFileChoices], object],
    ) -> None:
        super().__init__(parent, f"Labels in {displayable(path.name)}")
        self._state, self._path, self._choices = state, path, LabelFileChoices()
        self.table, self.outcome = TableView(state, "The file's first rows", []), Text()
        self.columns = {use: choice() for use in _USES}
        self.sheet = choice((name, displayable(name), "") for name in preview.sheet_names)
        self.encoding = choice(
            [("", "Automatic", "Unicode if it can be, and otherwise Western")]
            + [(name, f"{script} ({name})", "") for name, script in _ENCODINGS.items()]
        )
        self.encoding.setMinimumContentsLength(20)
        source = ("Sheet", self.sheet) if preview.sheet_names else ("Encoding", self.encoding)
        boxes = (labelled(_USES[use], box, _TIPS.get(use, "")) for use, box in self.columns.items())
        controls = frame(row(labelled(*source), 8, *boxes))
        self.arrange(controls, self.table, self.outcome, action="Load labels")
        self.resize(760, 460)
        for box in self.columns.values():
            box.activated.connect(self._follow_columns)
        self.encoding.activated.connect(self._follow_encoding)
        self.sheet.activated.connect(lambda n: self._read(LabelFileChoices(sheet=n + 1)))
        self.accepted.connect(lambda: load(self._choices))
        self.finished.connect(lambda: state.jobs.cancel(_JOB))
        if preview.sheet is not None and preview.report is None and preview.sheet_names[1:]:
            self._choices = LabelFileChoices(sheet=preview.sheet)  # the one that is shown
            self._read(self._choices)
        self._show(preview)

    def _follow_encoding(self) -> None:
        self._read(replace(self._choices, encoding=self.encoding.currentData() or None))

    def _follow_columns(self) -> None:
        files, labels, groups = (box.currentData() for box in self.columns.values())
        self._read(
            replace(self._choices, file_column=files, label_column=labels, group_column=groups)
        )

    def _read(self, choices: LabelFileChoices) -> None:
        if (collection := self._state.collection) is None:
            return
        self._choices = choices
        self.confirm.setEnabled(False)
        self._state.jobs.start(
            _JOB,
            lambda _: [collection.labels.preview(self._path, choices)],
            self._show,
            on_error=self.outcome.setText,
        )

    def _show(self, preview: LabelFilePreview) -> None:
        titles = [heading or f"Column {n}" for n, heading in enumerate(preview.headings, 1)]
        marked = list(titles)
        for (use, box), found in zip(self.columns.items(), preview.columns[1:], strict=True):
            chosen = getattr(self._choices, use)
            number = chosen if chosen is not None else 0 if found is None else found + 1
            _offer(box, titles, number, may_be_none=use != "file_column")
            if 0 < number <= len(titles):
                marked[number - 1] = f"{_USES[use]}: {marked[number - 1]}"
        shown = preview.rows[preview.columns.header + 1 :]
        rows = [[str(one.line), *map(one.at, range(len(titles)))] for one in shown]
        self.table.set_rows(rows, ["Line", *map(displayable, marked)])
        for column in range(len(titles)):  # the last one takes what is left
            self.table.resizeColumnToContents(column)
            self.table.setColumnWidth(
                column, min(self.table.columnWidth(column) + 24, _WIDEST_COLUMN)
            )
        self.sheet.setCurrentIndex(self.sheet.findData(preview.sheet))
        if (report := preview.report) is not None:
            source = "This sheet" if preview.sheet_names[1:] else "This file"
            matched = f"{source} gives labels to {counted(report.matched, 'image')}."
            others = [name for name in preview.sheet_names if name != preview.sheet]
            also = [f"The workbook also has {', '.join(others[:5])}."] if others else []
            self.outcome.setText(" ".join([matched, *also, *report.remarks]))
        else:
            self.outcome.setText(preview.problem)
        self.confirm.setEnabled(report is not None and report.matched > 0)


def _offer(box: QComboBox, titles: list[str], current: int, *, may_be_none: bool) -> None:
    """Fill a box with columns, whose data are their numbers from 1."""
    box.clear()
    for number, title in list(enumerate(["None", *titles]))[not may_be_none :]:
        box.addItem(displayable(title), number)
    box.setCurrentIndex(box.findData(current))
    box.setEnabled(bool(titles))
