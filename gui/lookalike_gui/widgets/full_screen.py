"""Lets one plot or panel fill the screen, and then return to its place."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_UNLIMITED = 2**24 - 1


class _Return(QObject):
    """Puts its widget back on Esc, or when the widget's window is closed."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._limits = widget.minimumSize(), widget.maximumSize()
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if event.type() == QEvent.Type.ShortcutOverride and is_escape:
            event.accept()
        elif event.type() == QEvent.Type.Close or (
            is_escape and event.type() == event.Type.KeyPress
        ):
            event.ignore()
            self.put_back()
            return True
        return False

    def put_back(self) -> None:
        widget = self.parent()
        assert isinstance(widget, QWidget)
        widget.removeEventFilter(self)
        self.setParent(None)
        widget.setWindowState(Qt.WindowState.WindowNoState)
        widget.setWindowFlag(Qt.WindowType.Window, False)
        widget.setMinimumSize(self._limits[0])
        widget.setMaximumSize(self._limits[1])
        widget.show()
        widget.window().activateWindow()


def toggle_full_screen(widget: QWidget) -> None:
    if back := widget.findChild(_Return, options=Qt.FindChildOption.FindDirectChildrenOnly):
        back.put_back()
        return
    _Return(widget)
    widget.setMaximumSize(_UNLIMITED, _UNLIMITED)
    widget.setWindowFlag(Qt.WindowType.Window)
    widget.showFullScreen()
    widget.activateWindow()
