"""Naming a folder of new pictures, which stays outside the collection."""

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, QStringListModel, Qt
from PySide6.QtGui import QPixmap, QPixmapCache
from PySide6.QtWidgets import QFileDialog, QFrame, QListView

from lookalike.organising import (
    SuggestedLabels,
    Suggestion,
    percent,
    report,
    suggest_and_list_problems,
    suggestion_rows,
    unknowns_first,
)
from lookalike.tables import write_csv
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Showing
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import Workspace, button, column, frame, panel
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Text, displayable, plain_tip

_ABOUT = (
    "Choose a folder of new pictures, and they are named by this collection's labels, with the "
    "unknown ones first. They do not join the collection."
)
_SIDE, _MOST_COUNTED = 128, 12


class _ArrivalsModel(QStringListModel):
    found: list[Suggestion]

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> object:
        one, pixmap = self.found[index.row()], QPixmap()
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(f"{one.name}\nNearest to {one.label}")
        if role != Qt.ItemDataRole.DecorationRole:
            return super().data(index, role)
        if not QPixmapCache.find(key := f"arrival {hash(one.thumbnail)}", pixmap):
            pixmap.loadFromData(one.thumbnail)
            modes = (
                Qt.AspectRatioMode.KeepAspectRatioByExpanding,
                Qt.TransformationMode.SmoothTransformation,
            )
            pixmap = pixmap.scaled(_SIDE, _SIDE, *modes)
            pixmap = pixmap.copy(
                (pixmap.width() - _SIDE) // 2, (pixmap.height() - _SIDE) // 2, _SIDE, _SIDE
            )
            QPixmapCache.insert(key, pixmap)
        return pixmap


def _caption(one: Suggestion) -> str:
    return "Unknown" if one.unknown else f"{one.label}, {percent(one.confidence)}"


class ArrivalsPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._model, self.named = state, _ArrivalsModel(self), SuggestedLabels([], [])
        self.list = QListView()
        self.list.setAccessibleName("New arrivals. Enter shows one large")
        self.list.setModel(self._model)
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setUniformItemSizes(True)
        self.list.setGridSize(QSize(_SIDE + 20, _SIDE + 3 * self.fontMetrics().height() + 8))
        self.list.activated.connect(self._view_large)
        self.view = Placeholder(frame(column(self.list, margin=10), "canvas"))
        self.button = RunButton(state, "arrivals", "Name a folder…", self._start, self.view)
        self.button.invite("What has come in?", _ABOUT)
        self.summary, self.counts = Text(role="strong"), Text(role="muted")
        self.report = button("Export a report…", self._report)
        self.export = button("Export CSV…", self._export)
        self._results = frame(column(self.summary, self.counts, self.report, self.export))
        self.arrange(panel(self.button, self._results, None), self.view)
        state.collection_changed.connect(lambda: self._show(SuggestedLabels([], [])))
        self._show(self.named)

    def _start(self) -> None:
        collection = self._state.collection
        if collection and (folder := QFileDialog.getExistingDirectory(self, "Name the images in")):
            self.button.run(
                lambda p: [suggest_and_list_problems(collection, Path(folder), "best", p)],
                self._show,
            )

    def _show(self, named: SuggestedLabels) -> None:
        self._model.setStringList([])
        self._model.found = found = unknowns_first(named.suggestions)
        self.named = SuggestedLabels(found, named.problems)
        self._model.setStringList(
            [displayable(f"{_caption(s)}\n{Path(s.name).name}") for s in found]
        )
        counts = Counter(one.label for one in found if not one.unknown)
        self.summary.setText(
            f"{counted(len(found), 'image')}, {len(found) - counts.total():,} unknown"
        )
        lines = [f"{count:,}  {label}" for label, count in counts.most_common(_MOST_COUNTED)]
        if named.problems:
            count = counted(len(named.problems), "file")
            lines.append(f"{count} could not be read; the report says why.")
        self.counts.setText("\n".join(lines))
        self._results.setVisible(bool(found or named.problems))
        self.button.set_empty(not found)

    def _view_large(self, index: QModelIndex) -> None:
        subjects = [Subject.of(one.image) for one in self.named.suggestions]
        self._state.requests.open_viewer.emit(Showing(subjects, index.row()))

    def _report(self) -> None:
        if (collection := self._state.collection) is not None:
            write = partial(
                report, collection, self.named.suggestions, problems=self.named.problems
            )
            save_as(self, self._state, "New arrivals", "html", write)

    def _export(self) -> None:
        rows = suggestion_rows(self.named.suggestions)
        save_as(self, self._state, "New arrivals", "csv", lambda path: write_csv(path, rows))
