"""Keeps the wheel for scrolling, so that it changes no control that the pointer passes over."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QSlider, QTabBar, QWidget


class _WheelGuard(QObject):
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
