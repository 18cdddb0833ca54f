"""What Tab and the wheel do among controls, where Qt's defaults would surprise."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QScrollArea,
    QSlider,
    QSplitter,
    QTabBar,
    QTabWidget,
    QWidget,
)


def controls_of(widget: QWidget) -> Iterator[QWidget]:
    """List a page's controls in reading order: panel by panel, and down each."""
    if isinstance(widget, QTabWidget | QSplitter):
        if isinstance(widget, QTabWidget):
            # As its bar's stand-in, it would send Tab back there from wherever it is in the order.
            widget.setFocusProxy(None)  # type: ignore[arg-type]
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            yield widget.tabBar()
        for page in filter(None, map(widget.widget, range(widget.count()))):
            yield from controls_of(page)
    elif isinstance(widget, QScrollArea) and (content := widget.widget()):
        yield from controls_of(content)
    elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
    else:
        # A layout adopts its widgets in order. PySide's wrappers of its items would outlive them.
        for child in widget.children():
            if isinstance(child, QWidget) and not child.isWindow():
                yield from controls_of(child)


def order_tabs(widget: QWidget) -> None:
    """Make Tab visit a widget's controls in reading order."""
    for first, second in pairwise(controls_of(widget)):
        QWidget.setTabOrder(first, second)


class _WheelGuard(QObject):
    """Makes the wheel scroll a panel, and not change the control that is under the pointer."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()  # which hands it on to the panel
        return True


def guard_wheel(parent: QWidget) -> None:
    """Guard every control in a widget. One filter on the application would slow every event."""
    guard = parent.findChild(_WheelGuard) or _WheelGuard(parent)
    for control in parent.findChildren(QWidget):
        if isinstance(control, QComboBox | QAbstractSpinBox | QSlider | QTabBar):
            control.installEventFilter(guard)
            if control.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
