"""The chosen point: its basis functions, using it in Search, and the run's evidence."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QPushButton

from lookalike.images import Array
from lookalike.jobs import Progress
from lookalike.search import blended_vector
from lookalike.settings import SearchSettings
from lookalike.tuning import Chart, Place, TuningRun, curve_title, is_supported
from lookalike.validation import Criterion, LabelledSet
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.tune.choice import ApplyButtons, HeldOutEvidence, outcome_in_final
from lookalike_gui.widgets.layout import column, frame, heading, panel
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.relearn_notice import RelearnNotice
from lookalike_gui.widgets.studies import STALE
from lookalike_gui.widgets.text import Text

_KIND = "tuning inputs"
_ACROSS, _TILE, _GAP = 8, 48, 4
_UNUSABLE = "This representation has changed or gone since the run. Run again to use it."


def _features_in_use(settings: SearchSettings) -> str:
    """Name the whole network too, which the settings' own title takes for granted."""
    vector = None if settings.projection else blended_vector(settings)
    return f"{vector.title}, with {settings.title}" if vector else settings.title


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


class PointPanel(QObject):
    inputs_checked = Signal()
    """It has become known whether the runs are of the collection as it is now."""

    def __init__(self, state: State, starter: QPushButton, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._now: tuple[str, int] | None = None  # the collection's fingerprint and size
        self._drawn: object = None
        self.kind, self.title, self.value = heading(""), Text(role="title"), Text(role="muted")
        self.basis = Picture("Basis functions")
        self.basis.setToolTip("The basis functions: the patterns that each patch is measured by")
        self.basis.setFixedHeight(184)
        self.note = Text(role="muted")
        self.buttons = ApplyButtons(state, starter, _features_in_use)
        self.evidence = HeldOutEvidence()
        self._point = frame(column(self.kind, self.title, self.value, self.note, spacing=4))
        self.stale, self.relearn = Text(STALE, "strong"), RelearnNotice(state, links_to_tune=False)
        state.contents_changed.connect(self._forget_inputs)
        self.widget = panel(
            self.stale, self._point, self.buttons, self.relearn, self.evidence, self.basis, None
        )
        self.clear()

    def clear(self) -> None:
        self.buttons.offer(None)
        for part in (self.stale, self._point, self.evidence, self.basis):
            part.hide()

    def _forget_inputs(self) -> None:
        self._state.jobs.cancel(_KIND)
        self._now = None

    def _inputs(self) -> tuple[str, int] | None:
        """Return what the collection is now, or else start to find that out."""
        state, items = self._state, self._state.contents.items
        if self._now is None and state.up_to_date and items and _KIND not in state.jobs.running:

            def work(_: Progress) -> Iterator[tuple[str, int]]:
                yield LabelledSet(items).fingerprint, len(items)

            def keep(now: tuple[str, int]) -> None:
                self._now = now
                self.inputs_checked.emit()

            state.jobs.start(_KIND, work, keep)
        return self._now

    def show_point(
        self, run: TuningRun, chart: Chart, place: Place, criterion: Criterion, recall: float
    ) -> None:
        name, dimension = place
        current = self._state.collection.settings if self._state.collection else run.reference
        settings, curve = run.applied_to(current, place), chart.curves[name]
        if settings and name in run.bases:
            self.title.setText(settings.title)
        elif name in run.projections:
            self.title.setText(run.projections[name].first(dimension).title)
        else:
            self.title.setText(f"{curve_title(name)}, {counted(dimension, 'coordinate')}")
        is_stale = (now := self._inputs()) is not None and run.is_stale(*now)
        self.stale.setVisible(is_stale)
        is_choice = bool(run.held_out) and place == run.chosen
        is_advised = is_choice and not is_stale and is_supported(run, criterion, recall)
        self.buttons.offer(settings, is_supported=is_advised)
        other = "The hull's peak" if place == chart.best.place else "Your point"
        self.kind.setText("The run's choice" if is_choice else other)
        value, error = curve.mean[dimension - 1], curve.error[dimension - 1]
        self.value.setText(
            f"{value:.1%} ± {100 * error:.1f} {criterion}, on {curve.n_queries} searches"
        )
        basis, channels = run.bases.get(name), 3 if run.sizes.has_colour else 1
        self.basis.setVisible(basis is not None)
        self.note.setText(outcome_in_final(run, place) if settings else _UNUSABLE)
        self.note.setVisible(bool(self.note.text()))
        if basis is not None and (basis, channels, dimension) != self._drawn:
            self._drawn = basis, channels, dimension
            self.basis.set_image(_sheet(basis.pictures(channels, dimension)))
        self._point.show()
        self.evidence.show()
