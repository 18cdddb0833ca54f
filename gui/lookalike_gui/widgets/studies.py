"""Parts that Tune and Recognise share: a choice of methods, their plot, and stale results."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from lookalike.wording import listed
from lookalike_gui.jobs import Job
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Text, menu_text, plain_tip

STALE = "The images or their labels have changed since this was made."
_WIDEST_TITLE, _SAMPLE, _SHORT_WINDOW = 150, 28, 680  # pixels


class Described(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def problem(self) -> str | None: ...


class Checklist(QWidget):
    """A tick box for each entry of a table that can grow, such as the registry."""

    def __init__(
        self,
        state: State,
        entries: Callable[[], Mapping[str, Described]],
        ticked_at_first: Callable[[], Container[str]],
        n_paired: int = 0,
    ) -> None:
        """The first `n_paired` entries stand in two columns."""
        super().__init__()
        self._entries, self._ticked_at_first, self._n_paired = entries, ticked_at_first, n_paired
        self.boxes: dict[str, QCheckBox] = {}
        self._grid, self.missing = QGridLayout(), Text(role="muted")
        self.setLayout(column(self._grid, self.missing))
        state.models_changed.connect(self.refresh)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def ticked(self) -> list[str]:
        """List the names that are ticked, of those that can run just now."""
        self.refresh()  # another program may have removed a model
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def reset(self) -> None:
        usual = self._ticked_at_first()
        for name, box in self.boxes.items():
            box.setChecked(box.isEnabled() and name in usual)

    def refresh(self) -> None:
        """Follow the table, and say what is missing for those that cannot run."""
        entries, half = self._entries(), self._n_paired // 2
        for name in self.boxes.keys() - entries.keys():
            (gone := self.boxes[name]).hide()
            gone.deleteLater()
        known, self.boxes = self.boxes, {n: self.boxes.get(n) or QCheckBox() for n in entries}
        for place, (name, entry) in enumerate(entries.items()):
            box, problem = self.boxes[name], entry.problem
            if name not in known or box.isEnabled() == bool(problem):
                box.setEnabled(not problem)
                box.setChecked(not problem and name in self._ticked_at_first())
            title = box.fontMetrics().elidedText(
                entry.title, Qt.TextElideMode.ElideRight, _WIDEST_TITLE
            )
            box.setText(menu_text(title))
            box.setToolTip(plain_tip(problem or entry.summary or entry.title))
            self._grid.removeWidget(box)
            if place < self._n_paired:
                self._grid.addWidget(box, place % half, place // half)
            else:
                self._grid.addWidget(box, place - half, 0, 1, 2)
        lacking = {one.title: one.problem for one in entries.values() if one.problem}
        self.missing.setText(f"To add {listed(lacking)}, install the model.")
        self.missing.setToolTip(plain_tip("\n".join(dict.fromkeys(lacking.values()))))
        self.missing.setVisible(bool(lacking))


class _LineSamples(QStyledItemDelegate):
    """Draws, before a row's title, the line that a plot has under that name."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self._plot = plot

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        area, indented = option.rect, QStyleOptionViewItem(option)
        indented.rect = area.adjusted(_SAMPLE, 0, 0, 0)
        super().paint(painter, indented, index)
        for series in self._plot.series:
            if series.name == index.data():
                painter.save()
                painter.setPen(self._plot.pen(series, 1))
                y = area.center().y() + 1
                painter.drawLine(area.left() + 2, y, area.left() + _SAMPLE - 2, y)
                painter.restore()


class MethodsPlot(Plot):
    """A line for each row of a table. In a short window, that table is its only legend."""

    def __init__(
        self, state: State, table: QTableView, title: str, labels: tuple[str, str]
    ) -> None:
        super().__init__(state, title, *labels)
        self._table = table
        self.add_legend(5)
        table.setItemDelegateForColumn(0, _LineSamples(self))

    def set_series(self, series: Sequence[Series]) -> None:
        has_room = self.window().height() >= _SHORT_WINDOW or self.height() >= _SHORT_WINDOW / 2
        super().set_series([replace(one, in_key=has_room) for one in series])
        self._table.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_series(self.series)
        self.item.layout.activate()
        self.view.resizeEvent(None)  # its contents may have been kept larger by the legend


class InputWatch(QObject):
    """Says when the images or labels are no longer those that a study began with."""

    changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = state.jobs
        self._awaited: Job | None = None
        state.contents_changed.connect(self._follow)

    def begin(self) -> None:
        """Note that a study starts. It waits for any indexing, whose changes it therefore sees."""
        self._awaited = self._jobs.running.get("index")

    def _follow(self) -> None:
        if self._awaited is None or self._awaited is not self._jobs.running.get("index"):
            self.changed.emit()
