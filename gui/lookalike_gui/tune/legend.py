"""The hull's legend: each entry reads out its curve, highlights it, and hides it when clicked."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from lookalike_gui.theme import Theme
from lookalike_gui.tune.overlay import paint_marker
from lookalike_gui.widgets.text import Text, displayable, plain_tip

_LINE, _GAP = 24, 5
_NAME_WIDTHS = (200, 110, 70)  # names shrink to these in turn, to fit two rows, while they differ
_WIDEST_VALUE = "100.0"
_ARRIVALS = {QEvent.Type.Enter: True, QEvent.Type.FocusIn: True}
_ARRIVALS |= {QEvent.Type.Leave: False, QEvent.Type.FocusOut: False}


class LegendEntry(QAbstractButton):
    pointed = Signal(bool)
    """Whether the pointer or the keyboard's focus is on it."""

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme, self._is_pointed = theme, False
        self.pen, self.value = QPen(), ""
        self.marker: int | None = None
        self.name_width = _NAME_WIDTHS[0]
        self.setCheckable(True)
        self.setChecked(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def name(self, width: int) -> str:
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, width)

    def width_with(self, name_width: int) -> int:
        """There is room for any value, so that nothing moves as the crosshair does."""
        text = f"{self.name(name_width)} {_WIDEST_VALUE}"
        return _LINE + 3 * _GAP + self.fontMetrics().horizontalAdvance(text)

    def event(self, event: QEvent) -> bool:
        if event.type() in _ARRIVALS:
            self._is_pointed = _ARRIVALS[event.type()]
            self.pointed.emit(self._is_pointed)
            self.update()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, middle = self._theme.colour, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._is_pointed:
                painter.setPen(colour("accent") if self.hasFocus() else Qt.PenStyle.NoPen)
                painter.setBrush(colour("hover"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            painter.setOpacity(1 if self.isChecked() else 0.35)
            painter.setPen(self.pen)
            painter.drawLine(QPointF(_GAP, middle), QPointF(_GAP + _LINE, middle))
            if self.marker is not None:
                at = QPointF(_GAP + _LINE / 2, middle)
                paint_marker(painter, at, self.marker, 4.5, self.pen.color(), colour("canvas"))
            area, align = self.rect().adjusted(_LINE + 2 * _GAP, 0, 0, 0), Qt.AlignmentFlag
            painter.setPen(colour("muted"))
            painter.drawText(area, align.AlignVCenter, name := self.name(self.name_width))
            area.adjust(self.fontMetrics().horizontalAdvance(f"{name} "), 0, 0, 0)
            painter.setPen(colour("text"))
            painter.drawText(area, align.AlignVCenter, self.value)


class Legend(QWidget):
    """Entries flow in rows above the plot, after the dimension that they read out."""

    toggled = Signal(str)
    highlighted = Signal(object)
    """The key of the entry that is pointed at, or None."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.entries: dict[str, LegendEntry] = {}
        self.widest_place = "64"
        self.place = Text(role="strong", wrap=False)
        self.place.setParent(self)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    @property
    def hidden(self) -> set[str]:
        return {key for key, entry in self.entries.items() if not entry.isChecked()}

    def set_entries(self, looks: Mapping[str, tuple[str, QPen, int | None]]) -> None:
        """Take each one's title, pen and marker. An entry that stays also stays hidden or shown."""
        for key in self.entries.keys() - looks.keys():
            (gone := self.entries.pop(key)).hide()
            gone.deleteLater()
        self.entries = {key: self.entries.get(key) or self._new_entry(key) for key in looks}
        for key, (title, pen, marker) in looks.items():
            entry = self.entries[key]
            entry.setText(displayable(title))
            entry.setToolTip(plain_tip(f"{title}: click to hide or show"))
            entry.pen, entry.marker = pen, marker
        self.updateGeometry()
        self._place_entries()
        self.update()

    def _new_entry(self, key: str) -> LegendEntry:
        entry = LegendEntry(self._theme, self)
        entry.clicked.connect(partial(self._announce_click, key))
        entry.pointed.connect(partial(self._announce_pointer, key))
        entry.show()
        return entry

    def _announce_click(self, key: str) -> None:
        self.toggled.emit(key)

    def _announce_pointer(self, key: str, is_pointed: bool) -> None:
        self.highlighted.emit(key if is_pointed else None)

    def read_out(self, where: str, values: Mapping[str, float]) -> None:
        self.place.setText(f"At {where}")
        for key, entry in self.entries.items():
            entry.value = f"{values[key]:.1f}" if key in values else ""
            entry.setAccessibleName(f"{entry.text()} {entry.value}")
        self.update()

    def _flow(self, width: int) -> tuple[int, list[QRect]]:
        """Return the width of a name, and the areas of the place and then of each entry."""
        step = self.fontMetrics().height() + 6
        indent = self.fontMetrics().horizontalAdvance(f"At {self.widest_place}") + 3 * _GAP
        entries = self.entries.values()
        legible = [w for w in _NAME_WIDTHS if len({one.name(w) for one in entries}) == len(entries)]
        for name_width in legible or _NAME_WIDTHS[:1]:
            areas = [QRect(0, 0, indent, step)]
            for entry in entries:
                last = areas[-1]
                area = QRect(last.right() + 1, last.y(), entry.width_with(name_width), step)
                if area.right() >= width and len(areas) > 1:
                    area.moveTo(0, area.y() + step)
                areas.append(area)
            if areas[-1].y() <= step:
                break
        return name_width, areas

    def _place_entries(self) -> None:
        name_width, (first, *areas) = self._flow(self.width())
        self.place.setGeometry(first)
        for entry, area in zip(self.entries.values(), areas, strict=True):
            entry.name_width = name_width
            entry.setGeometry(area)

    def heightForWidth(self, width: int) -> int:
        return self._flow(width)[1][-1].bottom() + 1

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_entries()
