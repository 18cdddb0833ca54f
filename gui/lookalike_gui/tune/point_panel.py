"""The chosen point: its basis functions, using it in Search, and the run's evidence."""

from dataclasses import replace

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QPushButton

from lookalike.images import Array
from lookalike.settings import SearchSettings
from lookalike.tuning import Chart, Measure, Place, Run, blended, curve_title
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.tune.evidence import Evidence, fate
from lookalike_gui.widgets.layout import button, column, frame, heading, panel, row
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.text import Text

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


def set_primary(widget: QPushButton, is_primary: bool) -> None:
    if (role := "primary" if is_primary else "") != widget.property("role"):
        widget.setProperty("role", role)
        widget.style().polish(widget)


class PointPanel(QObject):
    recommending = Signal(bool)
    """Whether Use this is the step to take next."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.settings: SearchSettings | None = None
        self._drawn: object = None
        self._is_supported = False
        self.kind, self.title, self.value = heading(""), Text(role="title"), Text(role="muted")
        self.basis = Picture("Basis functions")
        self.basis.setToolTip("The basis functions: the patterns that each patch is measured by")
        self.basis.setFixedHeight(184)
        self.note = Text(role="muted")
        self.use = button("Use this", self._use)
        self.undo = button("Undo", state.settings.undo)
        self.in_use, self.evidence = Text(role="muted"), Evidence()
        self._point = frame(column(self.kind, self.title, self.value, self.note, spacing=4))
        buttons = row(self.use, self.undo)
        self.widget = panel(self._point, buttons, self.in_use, self.evidence, self.basis, None)
        state.settings_changed.connect(self._show_use)
        state.jobs.changed.connect(self._show_use)
        self.clear()

    def clear(self) -> None:
        self.settings = None
        for part in (self._point, self.evidence, self.basis):
            part.hide()
        self._show_use()

    def show_point(
        self, run: Run, chart: Chart, place: Place, measure: Measure, recall: float
    ) -> None:
        transform, dimension = place
        current = self._state.collection.settings if self._state.collection else run.reference
        if transform in run.bases:  # the blend may have changed since the run
            self.settings = replace(run.settings_at(transform, dimension), blend=current.blend)
            self.title.setText(self.settings.title)
        else:
            self.settings = blended(current, transform)
            self.title.setText(f"{curve_title(transform)}, {counted(dimension, 'coordinate')}")
        curve = chart.curves[transform]
        is_choice = bool(run.held_out) and place == run.chosen.place
        self._is_supported = is_choice and run.supports_choice(measure, recall)
        other = "The hull's peak" if place == chart.best.place else "Your point"
        self.kind.setText("The run's choice" if is_choice else other)
        value, error = curve.mean[dimension - 1], curve.error[dimension - 1]
        self.value.setText(
            f"{value:.1%} ± {100 * error:.1f} {measure}, on {curve.n_queries} searches"
        )
        basis, channels = run.bases.get(transform), 3 if run.census.has_colour else 1
        self.basis.setVisible(basis is not None)
        about_vector = _BLENDED if self.settings else _OWN_METHOD
        self.note.setText(about_vector if basis is None else fate(run, place))
        self.note.setVisible(bool(self.note.text()))
        if basis is not None and (basis, channels, dimension) != self._drawn:
            self._drawn = basis, channels, dimension
            self.basis.set_image(_sheet(basis.pictures(channels, dimension)))
        self._point.show()
        self.evidence.show()
        self._show_use()

    def _use(self) -> None:
        if self.settings is not None:
            self._state.settings.apply(self.settings)

    def _show_use(self) -> None:
        collection, busy = self._state.collection, "apply" in self._state.jobs.running
        current = collection and collection.settings
        previous = collection and collection.previous_settings
        self.use.setEnabled(self.settings not in (None, current) and not busy)
        is_next = self._is_supported and self.use.isEnabled()
        set_primary(self.use, is_next)
        self.recommending.emit(is_next)
        self.undo.setEnabled(previous is not None and not busy)
        self.undo.setToolTip(f"Go back to {previous.title}" if previous else "")
        in_use = f"Search uses {current.title}." if current else ""
        self.in_use.setText("Refitting the models…" if busy else in_use)
