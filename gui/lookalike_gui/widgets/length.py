"""Typing the size of a pixel."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from lookalike.errors import LookalikeError
from lookalike.lengths import format_length, optional_length
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import column, labelled
from lookalike_gui.widgets.text import Text


class PixelSizeBox(QWidget):
    """A line to type a length in. `metres` is the last that could be understood, or None."""

    edited = Signal()
    entered = Signal(object)

    def __init__(self, title: str) -> None:
        super().__init__()
        self.metres: float | None = None
        self.line = QLineEdit(placeholderText="5 nm, or 2 µm = 400 px")
        self.problem = Text(role="muted")
        self.setLayout(column(labelled(title, self.line), self.problem, spacing=3))
        self.line.textEdited.connect(self._read)
        self.line.editingFinished.connect(self._enter)
        self.show_size(None)

    @property
    def is_valid(self) -> bool:
        return not self.problem.text()

    def show_size(self, metres: float | None) -> None:
        self.metres = metres
        self.line.setText(format_length(metres, 12) if metres else "")
        self.problem.setText("")
        self.problem.hide()

    def _read(self, text: str) -> None:
        try:
            self.metres = optional_length(text)
            self.problem.setText("")
            self.problem.hide()
        except LookalikeError as error:
            self.problem.setText(str(error))  # it shows only once the typing has ended
        self.edited.emit()

    def _enter(self) -> None:
        self.problem.setVisible(not self.is_valid)
        if self.is_valid:
            self.entered.emit(self.metres)


def ask_pixel_size(
    parent: QWidget, prompt: str, metres: float | None, then: Callable[[float | None], object]
) -> None:
    dialog, box = Dialog(parent, "Set the pixel size"), PixelSizeBox(prompt)
    box.show_size(metres)
    box.setMinimumWidth(360)
    dialog.arrange(box, action="Save")
    box.edited.connect(lambda: dialog.confirm.setEnabled(box.is_valid))
    dialog.accepted.connect(lambda: then(box.metres))
    dialog.open()
    box.line.setFocus()
    box.line.selectAll()
