"""The chosen point: its basis functions, using it in Search, and the run's evidence."""

from dataclasses import replace

from PySide6.QtCore import QObject, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from lookalike.images.pixels import Array
from lookalike.ranking.settings import SearchSettings
from lookalike.studies.tuning.curves import Chart, Measure
from lookalike.studies.tuning.runs import Run, blended
from lookalike.studies.tuning.vectors import curve_title
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, frame, heading, panel, row
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.text import Text, counted

_ACROSS, _TILE, _GAP = 8, 48, 4
_BLENDED = "These are principal coordinates. Best match blends in all of them, unless that is off."
_OWN_METHOD = "These are principal coordinates. To search with them all, choose it under Rank by."


def _sheet(functions: Array) -> QImage:
    side = _ACROSS * (_TILE + _GAP) - _GAP
    sheet = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sheet) as painter:
        painter.setPen(QColor(128, 128, 128))
        for place in range(_ACROSS**2):
            y, x = ((_TILE + _GAP) * index for index in divmod(place, _ACROSS))
            if place < len(functions):
                painter.drawImage(QRect(x, y, _TILE, _TILE), to_qimage(functions[place]))
                painter.drawRect(x, y, _TILE - 1, _TILE - 1)  # a flat tile can match the panel
            else:
                painter.fillRect(x, y, _TILE, _TILE, QColor(128, 128, 128, 28))
    return sheet


class PointPanel(QObject):
    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.settings: SearchSettings | None = None
        self._drawn: object = None
        self.kind, self.title, self.value = heading(""), Text(role="title"), Text(role="muted")
        self.basis = Picture("Basis functions")
        self.basis.setToolTip("The basis functions: the patterns that each patch is measured by")
        self.basis.setFixedHeight(184)
        self.note = Text(role="muted")
        self.use = button("Use this", self._use, "primary")
        self.undo = button("Undo", state.undo_settings)
        self.in_use, self.evidence, self.census = Text(role="muted"), Text(), Text(role="muted")
        self._point = frame(
            column(self.kind, self.title, self.value, self.basis, self.note, spacing=5)
        )
        self._evidence = frame(column(heading("Evidence"), self.evidence, self.census, spacing=5))
        buttons = row(self.use, self.undo)
        self.widget = panel(self._point, buttons, self.in_use, 2, self._evidence, None)
        state.settings_changed.connect(self._show_use)
        state.jobs.changed.connect(self._show_use)
        self.clear()

    def clear(self) -> None:
        self.settings = None
        self._point.hide()
        self._evidence.hide()
        self._show_use()

    def show_point(self, run: Run, chart: Chart, transform: str, dimension: int, what: str) -> None:
        current = self._state.collection.settings if self._state.collection else run.reference
        if transform in run.bases:  # the blend may have changed since the run
            self.settings = replace(run.settings_at(transform, dimension), blend=current.blend)
            self.title.setText(self.settings.title)
        else:
            self.settings = blended(current, transform)
            self.title.setText(f"{curve_title(transform)}, {counted(dimension, 'coordinate')}")
        curve = chart.curves[transform]
        is_best = (transform, dimension) == (chart.best.transform, chart.best.dimension)
        self.kind.setText("Best point" if is_best else "Chosen point")
        value, error = curve.mean[dimension - 1], curve.error[dimension - 1]
        self.value.setText(f"{value:.1%} ± {100 * error:.1f} {what}, on {curve.n_queries} searches")
        basis, channels = run.bases.get(transform), 3 if run.census.has_colour else 1
        self.basis.setVisible(basis is not None)
        self.note.setVisible(basis is None)
        self.note.setText(_BLENDED if self.settings else _OWN_METHOD)
        if basis is not None and (basis, channels, dimension) != self._drawn:
            self._drawn = basis, channels, dimension
            self.basis.set_image(_sheet(basis.pictures(channels, dimension)))
        self._point.show()
        self._show_use()

    def show_evidence(self, run: Run, measure: Measure, recall: float, *, running: bool) -> None:
        if run.held_out:
            chosen, default = (
                run.held_out_value(w, measure, recall) for w in ("chosen", "default")
            )
            self.evidence.setText(
                f"At {run.options.recall:.0%} recall, the run chose {run.choice.title}. "
                f"On images that took no part, that has {chosen[0]:.1%} ± {100 * chosen[1]:.1f} "
                f"{measure}, and the default {default[0]:.1%}. {run.verdict(measure, recall)}"
            )
        elif running:
            self.evidence.setText(
                "At the end, the best point is tested on images that took no part."
            )
        else:
            self.evidence.setText("This run was stopped, so it was neither tested nor kept.")
        self.census.setText(run.census.describe())
        self._evidence.show()

    def _use(self) -> None:
        if self.settings is not None:
            self._state.apply_settings(self.settings)

    def _show_use(self) -> None:
        collection, busy = self._state.collection, "apply" in self._state.jobs.running
        current = collection and collection.settings
        previous = collection and collection.previous_settings
        self.use.setEnabled(self.settings not in (None, current) and not busy)
        self.undo.setEnabled(previous is not None and not busy)
        self.undo.setToolTip(f"Go back to {previous.title}" if previous else "")
        in_use = f"Search uses {current.title}." if current else ""
        self.in_use.setText("Refitting the models…" if busy else in_use)
