"""A folder of new pictures, which stays outside the collection: to be named, or inspected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QIcon, QPainter, QPixmap, QPixmapCache
from PySide6.QtWidgets import QFileDialog, QFrame, QListView

from lookalike import Problem
from lookalike.exporting import (
    COLLECTION,
    Call,
    Expression,
)
from lookalike.organising import (
    FALSE_ALARMS,
    Inspection,
    InspectionBatch,
    SuggestedLabels,
    Suggestion,
    inspect_and_list_problems,
    inspection_rows,
    percent,
    report,
    suggest_and_list_problems,
    suggestion_rows,
    unknowns_first,
    worst_first,
)
from lookalike.tables import write_csv
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import ViewerRequest
from lookalike_gui.widgets.export import save_as
from lookalike_gui.widgets.layout import Workspace, button, column, frame, labelled, panel, slider
from lookalike_gui.widgets.pictures import Picture, heat_overlay, load_picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.text import Text, displayable, plain_tip

_ABOUT_NAMING = (
    "Choose a folder of new pictures, and they are named by this collection's labels, with the "
    "unknown ones first. They do not join the collection."
)
_ABOUT_INSPECTING = (
    "With one label or none, all of this collection counts as good. Choose a folder of new "
    "pictures, and whatever is unlike the good ones is outlined, the worst first."
)
_SIDE, _MOST_COUNTED = 128, 12
_STEPS = 100  # of the slider, in one unit of score
_DARKNESS = 0.25  # around a defect, where the sound surface must stay visible


class _ArrivalsModel(QStringListModel):
    found: Sequence[Suggestion] | Sequence[Inspection] = ()

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> object:
        one = self.found[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            nearest = f"\nNearest to {one.label}" if isinstance(one, Suggestion) else ""
            return plain_tip(one.name + nearest)
        if role == Qt.ItemDataRole.DisplayRole:
            return displayable(f"{_caption(one)}\n{Path(one.name).name}")
        return _icon(one) if role == Qt.ItemDataRole.DecorationRole else super().data(index, role)


def _caption(one: Suggestion | Inspection) -> str:
    if isinstance(one, Inspection):
        return f"{'Abnormal' if one.abnormal else 'Good'}, {one.score:.1f}".replace("-", "−")
    return "Unknown" if one.unknown else f"{one.label}, {percent(one.confidence)}"


def _icon(one: Suggestion | Inspection) -> QIcon:
    """Fit a whole thumbnail into a square, since a defect may lie at its edge."""
    boxes, pixmap = one.boxes if isinstance(one, Inspection) else [], QPixmap()
    if not QPixmapCache.find(key := f"arrival {hash(one.thumbnail)} {boxes}", pixmap):
        if isinstance(one, Inspection):
            pixmap = QPixmap.fromImage(to_qimage(one.outlined()))
        else:
            pixmap.loadFromData(one.thumbnail)
        modes = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        fitted, pixmap = pixmap.scaled(_SIDE, _SIDE, *modes), QPixmap(_SIDE, _SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.drawPixmap(
                (_SIDE - fitted.width()) // 2, (_SIDE - fitted.height()) // 2, fitted
            )
        QPixmapCache.insert(key, pixmap)
    (icon := QIcon(pixmap)).addPixmap(pixmap, QIcon.Mode.Selected)  # which Qt would tint
    return icon


class ArrivalsPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._model = state, _ArrivalsModel(self)
        self._problems: list[Problem] = []
        self._folder = self._asked_folder = Path()
        self._batch: InspectionBatch | None = None
        self.list = QListView()
        self.list.setAccessibleName("New arrivals. Enter shows one large")
        self.list.setModel(self._model)
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setUniformItemSizes(True)
        self.list.setIconSize(QSize(_SIDE, _SIDE))
        self.list.setGridSize(QSize(_SIDE + 20, _SIDE + 3 * self.fontMetrics().height() + 8))
        self.view = Placeholder(frame(column(self.list, margin=10), "canvas"))
        self.button = RunButton(state, "arrivals", "Choose a folder…", self._start, self.view)
        self.summary, self.counts = Text(role="strong"), Text(role="muted")
        self.threshold, self.preview = slider("Threshold", 0, 0, 0), Picture("Where it is abnormal")
        self.preview.fill_width()
        self.report = button("Export a report…", self._report)
        self.export = button("Export CSV…", self._export)
        tip = f"It begins where {FALSE_ALARMS:.0%} of good pictures would be called abnormal"
        self._inspecting = frame(column(labelled("Threshold", self.threshold, tip), self.preview))
        parts = self.summary, self.counts, self._inspecting, self.report, self.export
        self._results = frame(column(*parts))
        self.arrange(panel(self.button, self._results, None), self.view)
        self.list.activated.connect(self._view_large)
        self.list.selectionModel().currentChanged.connect(self._show_current)
        self.threshold.valueChanged.connect(self._move_threshold)
        state.contents_changed.connect(self._invite)
        state.collection_changed.connect(lambda: self._show_named(SuggestedLabels([], [])))
        self._invite()
        self._show_named(SuggestedLabels([], []))

    @property
    def _inspects(self) -> bool:
        return len(self._state.contents.labels) < 2

    def _invite(self) -> None:
        about = _ABOUT_INSPECTING if self._inspects else _ABOUT_NAMING
        self.button.invite("What has come in?", about)

    def _start(self) -> None:
        collection = self._state.collection
        if not collection or not (chosen := QFileDialog.getExistingDirectory(self, "New pictures")):
            return
        self._asked_folder = Path(chosen)
        asked = collection, self._asked_folder, "best"
        if self._inspects:
            inspect = partial(inspect_and_list_problems, *asked, FALSE_ALARMS)
            self.button.run(lambda progress: [inspect(progress)], self._show_batch)
        else:
            self.button.run(lambda p: [suggest_and_list_problems(*asked, p)], self._show_named)

    def _list(
        self, found: Sequence[Suggestion] | Sequence[Inspection], problems: list[Problem]
    ) -> None:
        self._folder = self._asked_folder
        self._model.setStringList([])
        self._model.found, self._problems = found, problems
        self._model.setStringList([one.name for one in found])
        self._inspecting.setVisible(self._batch is not None and bool(found))
        self._results.setVisible(bool(found or problems))
        self.button.set_empty(not found)

    def _summarise(self, flagged: str, lines: list[str]) -> None:
        self.summary.setText(f"{counted(len(self._model.found), 'image')}, {flagged}")
        if self._problems:
            count = counted(len(self._problems), "file")
            lines.append(f"{count} could not be read; the report says why.")
        self.counts.setText("\n".join(lines))

    def _show_named(self, named: SuggestedLabels) -> None:
        self._batch = None
        self._list(found := unknowns_first(named.suggestions), named.problems)
        counts = Counter(one.label for one in found if not one.unknown)
        lines = [f"{count:,}  {label}" for label, count in counts.most_common(_MOST_COUNTED)]
        self._summarise(f"{len(found) - counts.total():,} unknown", lines)

    def _show_batch(self, batch: InspectionBatch) -> None:
        found = worst_first(batch.inspections)
        self._batch = batch._replace(inspections=found)
        # The slider's 0 is exactly the threshold that the good pictures set.
        gaps = [one.score - batch.threshold for one in found]
        with QSignalBlocker(self.threshold):
            low, high = (round(_STEPS * pick([0, *gaps])) for pick in (min, max))
            self.threshold.setRange(low - 1, high + 1)
            self.threshold.setSingleStep(_STEPS // 10)
            self.threshold.setPageStep(_STEPS // 2)
            self.threshold.setValue(0)
        self._list(found, batch.problems)
        self._move_threshold()
        self.list.setCurrentIndex(self._model.index(0))

    def _move_threshold(self) -> None:
        if (batch := self._batch) is None:
            return
        threshold = batch.threshold + self.threshold.value() / _STEPS
        found = [replace(one, threshold=threshold) for one in batch.inspections]
        self._model.found, good = found, batch.good_scores
        flagged = f"{(good > threshold).sum():,} of {counted(len(good), 'good picture')}"
        line = f"The threshold of {threshold:.1f} would flag {flagged}."
        self._summarise(f"{sum(one.abnormal for one in found):,} abnormal", [line])
        self.list.viewport().update()
        self._show_heat()

    @property
    def _current(self) -> Inspection | None:
        index = self.list.currentIndex()
        one = self._model.found[index.row()] if index.isValid() else None
        return one if isinstance(one, Inspection) else None

    def _show_current(self) -> None:
        if (one := self._current) is not None:
            state = self._state
            load = partial(load_picture, one.image, state.collection, 640, state.contrast)
            state.jobs.start("arrival", lambda _: load(), self.preview.set_image)
            self._show_heat()

    def _show_heat(self) -> None:
        one = self._current
        self.preview.set_overlay(
            heat_overlay(one.heat, _DARKNESS) if one and one.abnormal else None
        )

    def _view_large(self, index: QModelIndex) -> None:
        subjects = [Subject.of(one.image) for one in self._model.found]
        self._state.requests.open_viewer.emit(ViewerRequest(subjects, index.row()))

    def _report(self) -> None:
        if (collection := self._state.collection) is not None:
            write = partial(report, collection, self._model.found, problems=self._problems)
            save_as(self, self._state, "New arrivals", "html", write)

    def _export(self) -> None:
        found = self._model.found
        if self._batch is None:
            rows = suggestion_rows([one for one in found if isinstance(one, Suggestion)])
        else:
            rows = inspection_rows(one for one in found if isinstance(one, Inspection))
        save_as(self, self._state, "New arrivals", "csv", lambda path: write_csv(path, rows))

    def as_python(self) -> object:
        if not (found := self._model.found):
            return None
        if not isinstance(found[0], Inspection):
            return Call("lookalike.suggest_labels", COLLECTION, self._folder)
        call = Call("lookalike.inspect", COLLECTION, self._folder)
        moved = "[dataclasses.replace(one, threshold={}) for one in {}]"
        return Expression(moved, found[0].threshold, call) if self.threshold.value() else call
