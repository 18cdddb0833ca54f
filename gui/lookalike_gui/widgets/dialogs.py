"""Small dialogs. Only `warn` blocks, and each is deleted when it closes."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QDialog, QMessageBox, QWidget

from lookalike_gui.widgets.input_rules import guard_wheel
from lookalike_gui.widgets.layout import Part, button, column, labelled, row
from lookalike_gui.widgets.text import displayable


class Dialog(QDialog):
    """The base of the window's dialogs."""

    outlasts_collection = False
    """Whether it stays open when the window goes on to another collection."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def arrange(self, *parts: Part, action: str = "") -> None:
        """Lay parts out above the buttons: `action` and Cancel, or else Close."""
        self.cancel = button("Cancel" if action else "Close", self.reject)
        self.confirm = button(action, self.accept, "primary")
        (self.confirm if action else self.cancel).setDefault(True)
        buttons = row(None, self.cancel, self.confirm) if action else row(None, self.cancel)
        self.setLayout(column(*parts, 4, buttons, margin=16, spacing=10))
        for control in vars(self).values():
            if isinstance(control, QWidget) and control.parent() is None:
                control.setParent(self)  # one that is not needed would keep the dialog in memory
                control.hide()
        guard_wheel(self)


class NameBox(QComboBox):
    """Choose one of some names, or type another."""

    def __init__(self) -> None:
        super().__init__()
        self._names: dict[str, str] = {}
        self.setEditable(True)
        if completer := self.completer():  # inline, it would turn a typed "iron" into "ironwood"
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseSensitive)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, names: Sequence[str], current: str) -> None:
        self._names = {displayable(name): name for name in names}
        self.clear()
        self.addItems(list(self._names))
        self.setEditText(displayable(current))

    @property
    def name(self) -> str:
        return self._names.get(self.currentText(), self.currentText().strip())


def ask_name(
    parent: QWidget,
    title: str,
    prompt: str,
    names: Sequence[str],
    current: str,
    then: Callable[[str], object],
) -> None:
    """Ask for one of some `names`, or a new one, and give it to `then`."""
    dialog, box = Dialog(parent, title), NameBox()
    box.offer(names, current)
    box.setMinimumWidth(320)
    dialog.arrange(labelled(prompt, box), action="Save")
    dialog.accepted.connect(lambda: then(box.name))
    dialog.open()
    box.setFocus()
    if line := box.lineEdit():
        line.selectAll()


def _message(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def inform(parent: QWidget, title: str, text: str) -> None:
    _message(parent, title, text).open()


def warn(parent: QWidget, title: str, text: str) -> None:
    """Show a message and wait, for when the window is closing."""
    _message(parent, title, text).exec()
