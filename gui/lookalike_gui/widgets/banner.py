"""Errors and news, shown in the window rather than in dialogs."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from lookalike_gui.widgets.layout import button, icon_button, row
from lookalike_gui.widgets.placeholder import NextStep
from lookalike_gui.widgets.text import Text

_WIDEST, _GAP = 640, 16
_NEWS_MS = 12_000


class Banner(QFrame):
    """One message at a time, floating over the bottom of a widget so that nothing moves."""

    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self._over = over
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self.hide)
        over.installEventFilter(self)
        self.text = Text()
        self._step: NextStep | None = None
        self.button = button("", self._act, "quiet")
        self.dismiss = icon_button("close", "Dismiss", self.hide)
        layout = row(self.text, self.button, self.dismiss)
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 4, 8, 4)
        self.setLayout(layout)
        self.hide()

    def _act(self) -> None:
        if self._step is not None:
            self._step[1]()

    def show_error(self, message: str) -> None:
        self._show(message, None, "error")

    def _show(self, message: str, step: NextStep | None, role: str) -> None:
        self._step = step
        self.text.setText(message)
        self.button.setText(step[0] if step else "")
        self.button.setVisible(step is not None)
        self.setProperty("role", role)
        self.style().polish(self)
        self._expiry.stop()
        self.show()
        self._place()

    def _place(self) -> None:
        room, layout = self._over.size(), self.layout()
        assert layout is not None
        words = self.text.fontMetrics().size(0, self.text.text()).width()
        wanted = layout.sizeHint().width() - self.text.sizeHint().width() + words + 8
        width = min(wanted, _WIDEST, room.width() - 2 * _GAP)
        height = layout.totalHeightForWidth(width)
        self.setGeometry((room.width() - width) // 2, room.height() - height - _GAP, width, height)
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def hide_unless_offering(self) -> None:
        """Hide a message that offers no next step, as when the user turns to another image."""
        if self._step is None:
            self.hide()

    def show_news(self, message: str, step: NextStep | None = None) -> None:
        """Show news that is no error. Unless it offers a next step, it goes by itself."""
        self._show(message, step, "news")
        if step is None:
            self._expiry.start()
