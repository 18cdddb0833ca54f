"""The collection's kept runs: one is shown, and any others can be overlaid."""

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from lookalike.collection import Collection
from lookalike.tuning import TuningRun, delete_run, keep_run, kept_runs
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, heading, icon_button, row


class RunList(QWidget):
    changed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.runs: list[TuningRun] = []  # newest first
        self.is_loaded = False
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setFixedHeight(4 * (self.fontMetrics().height() + 9))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.delete = icon_button("trash-can-outline", "Delete this run", self._delete)
        title = heading("Runs (tick to overlay)")
        title.setWordWrap(False)
        self.setLayout(column(row(title, None, self.delete), self.list, spacing=2))
        self.list.currentRowChanged.connect(self.changed)
        self.list.itemChanged.connect(self.changed)
        state.collection_changed.connect(self._load)
        state.merged.connect(self._load)
        self._load()

    @property
    def current(self) -> TuningRun | None:
        row = self.list.currentRow()
        return self.runs[row] if row >= 0 else None

    @property
    def ticked(self) -> list[TuningRun]:
        states = (self.list.item(row).checkState() for row in range(len(self.runs)))
        return [r for r, s in zip(self.runs, states, strict=True) if s == Qt.CheckState.Checked]

    def put_newest(self, run: TuningRun) -> None:
        """Show a run in progress, in place of its earlier state."""
        if self.runs and self.runs[0].number is None and self.runs[0].options is run.options:
            self.runs[0] = run
            with QSignalBlocker(self.list):
                self.list.item(0).setText(run.title)
                self.list.item(0).setToolTip(run.title)
            self.changed.emit()
        else:
            self._fill([run, *(kept for kept in self.runs if kept.number is not None)])

    def _fill(self, runs: list[TuningRun]) -> None:
        ticked, self.runs = self.ticked, runs
        with QSignalBlocker(self.list):
            self.list.clear()
            for run in runs:
                entry = QListWidgetItem(run.title, self.list)
                entry.setToolTip(run.title)
                states = Qt.CheckState
                entry.setCheckState(states.Checked if run in ticked else states.Unchecked)
            self.list.setCurrentRow(0)
        self.setVisible(bool(runs))
        self.changed.emit()

    def _load(self) -> None:
        def show(kept: list[TuningRun]) -> None:
            self.is_loaded = True
            self._fill([*self.runs, *reversed(kept)])

        self.is_loaded = False
        self._fill([])
        if (collection := self._state.collection) is not None:
            self._state.jobs.start("runs", lambda _: [kept_runs(collection)], show)

    def _delete(self) -> None:
        run, collection = self.current, self._state.collection
        if run is None or collection is None:
            return
        if (number := run.number) is None:
            self._state.jobs.cancel("tune")
            self._fill([other for other in self.runs if other is not run])
        else:
            remove = partial(self._remove, collection, number)
            self._state.undo.record(
                f"deleting {run.name}", partial(self._restore, collection, run), remove
            )
            self._state.told.emit(f"Deleted {run.name}. Edit > Undo brings it back.", None)
            remove()

    def _remove(self, collection: Collection, number: int) -> None:
        self._state.jobs.save(partial(delete_run, collection, number))
        self._fill([other for other in self.runs if other.number != number])

    def _restore(self, collection: Collection, run: TuningRun) -> None:
        self._state.jobs.save(partial(keep_run, collection, run))
        self._fill(sorted([*self.runs, run], key=lambda one: -(one.number or math.inf)))
