"""The chosen point: its basis functions, using it in Search, and the run's evidence."""

from dataclasses import replace

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QPushButton

from lookalike.images import Array
from lookalike.settings import SearchSettings
from lookalike.tuning import Chart, Place, TuningRun, blended, curve_title
from lookalike.validation import Criterion
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.tune.choice import ApplyButtons, HeldOutEvidence, fate
from lookalike_gui.widgets.layout import column, frame, heading, panel
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.text import Text

_ACROSS, _TILE, _GAP = 8, 48, 4
_BLENDED = "These are principal coordinates. Best match blends in all of them, unless that is off."
_OWN_METHOD = "These are principal coordinates. To search with them all, choose it under Rank by."


def _sheet(functions: Array) -> QImage:
    """Draw (n_functions, 8, 8, 3) basis functions in a grid that has room for all 64."""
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


class PointPanel:
    def __init__(self, state: State, starter: QPushButton) -> None:
        self._state = state
        self._drawn: object = None
        self.kind, self.title, self.value = heading(""), Text(role="title"), Text(role="muted")
        self.basis = Picture("Basis functions")
        self.basis.setToolTip("The basis functions: the patterns that each patch is measured by")
        self.basis.setFixedHeight(184)
        self.note = Text(role="muted")
        self.buttons = ApplyButtons(state, starter, lambda settings: settings.title)
        self.evidence = HeldOutEvidence()
        self._point = frame(column(self.kind, self.title, self.value, self.note, spacing=4))
        self.widget = panel(self._point, self.buttons, self.evidence, self.basis, None)
        self.clear()

    def clear(self) -> None:
        self.buttons.offer(None)
        for part in (self._point, self.evidence, self.basis):
            part.hide()

    def show_point(
        self, run: TuningRun, chart: Chart, place: Place, criterion: Criterion, recall: float
    ) -> None:
        transform, dimension = place
        current = self._state.collection.settings if self._state.collection else run.reference
        settings: SearchSettings | None
        if transform in run.bases:  # the blend may have changed since the run
            settings = replace(run.settings_at(transform, dimension), blend=current.blend)
            self.title.setText(settings.title)
        else:
            settings = blended(current, transform)
            self.title.setText(f"{curve_title(transform)}, {counted(dimension, 'coordinate')}")
        curve = chart.curves[transform]
        is_choice = bool(run.held_out) and place == run.chosen.place
        self.buttons.offer(
            settings, is_supported=is_choice and run.supports_choice(criterion, recall)
        )
        other = "The hull's peak" if place == chart.best.place else "Your point"
        self.kind.setText("The run's choice" if is_choice else other)
        value, error = curve.mean[dimension - 1], curve.error[dimension - 1]
        self.value.setText(
            f"{value:.1%} ± {100 * error:.1f} {criterion}, on {curve.n_queries} searches"
        )
        basis, channels = run.bases.get(transform), 3 if run.sizes.has_colour else 1
        self.basis.setVisible(basis is not None)
        about_vector = _BLENDED if settings else _OWN_METHOD
        self.note.setText(about_vector if basis is None else fate(run, place))
        self.note.setVisible(bool(self.note.text()))
        if basis is not None and (basis, channels, dimension) != self._drawn:
            self._drawn = basis, channels, dimension
            self.basis.set_image(_sheet(basis.pictures(channels, dimension)))
        self._point.show()
        self.evidence.show()
