"""Exporting what the window shows: asking where to, and each plot's menu."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from lookalike.errors import LookalikeError
from lookalike.exporting import KEYWORD, provenance, script, stamp
from lookalike.io import check_output
from lookalike.jobs import Progress
from lookalike.writing import writing
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import Workspace, choice, icon_menu, labelled, number, row
from lookalike_gui.widgets.rendering import ExportFormat, as_bytes, as_image

_TARGETS = {
    "png": "A PNG file",
    "svg": "An SVG file",
    "pdf": "A PDF file",
    "clipboard": "The clipboard",
}
_LEAST_SIDE, _MOST_SIDE = 100, 8000
_UNSAFE_IN_NAMES = re.compile(r'[\\/:*?"<>|]')
_UNLIMITED = 2**24 - 1


def _is_among_images(state: State, path: Path) -> bool:
    collection = state.collection
    return collection is not None and Path(os.path.realpath(path)).is_relative_to(collection.folder)


def export_folder(state: State) -> Path:
    """Return the folder to suggest: the last one, but never one that the collection covers."""
    for folder in (Path(state.preferences.get("export_folder") or Path.home()), Path.home()):
        if not _is_among_images(state, folder):
            return folder
    return state.collection.folder.parent if state.collection else Path.home()


def _tell_exported(state: State, path: Path) -> None:
    news = f"Exported to {path}."
    if _is_among_images(state, path):
        news += " That is in the collection's own folder, where any picture counts as one of yours."
    state.told.emit(news, None)


def _call_behind(widget: QObject | None) -> object:
    """Ask the page that holds a widget for the call that gives its result."""
    while widget is not None and not isinstance(widget, Workspace):
        widget = widget.parent()
    return None if widget is None else widget.as_python()


def _provenance(state: State, widget: QWidget) -> str:
    call = None
    with suppress(LookalikeError):  # the version and the settings still hold
        call = _call_behind(widget)
    return provenance(state.settings.now if state.collection else None, call)


def copy_as_python(state: State, widget: QWidget) -> None:
    """Copy a program that gives the result of the page that holds a widget."""
    try:
        if (call := _call_behind(widget)) is None:
            raise LookalikeError("This view has no result that can be copied as Python.")
    except LookalikeError as error:
        state.jobs.failed.emit(str(error))
    else:
        QGuiApplication.clipboard().setText(
            script(call, state.collection.folder if state.collection else None)
        )
        state.told.emit("Copied as Python. Paste it into a notebook or a script.", None)


def ask_file(parent: QWidget, state: State, name: str, suffix: str) -> Path | None:
    """Ask where to write a file. A place that would harm another is refused, with a notice."""
    suggestion = export_folder(state) / f"{_UNSAFE_IN_NAMES.sub(' ', name)}.{suffix}"
    chosen, _ = QFileDialog.getSaveFileName(
        parent, "Export", str(suggestion), f"{suffix.upper()} (*.{suffix})"
    )
    if not chosen:
        return None
    others = [] if state.collection is None else [item.path for item in state.collection.excluded]
    others += [state.contents.items.root / one.path for one in state.contents.problems]
    if state.subject and isinstance(state.subject.source, Path):
        others.append(state.subject.source)
    images = chain(others, (item.path for item in state.contents.items))
    # Not every system's dialog adds the extension.
    is_complete = chosen.lower().endswith(f".{suffix}")
    path = Path(chosen if is_complete else f"{chosen}.{suffix}")
    try:
        check_output(path, images)
        if not is_complete and os.path.exists(path):
            raise LookalikeError(f"{path} exists. To replace it, type its extension too.")
    except LookalikeError as error:
        state.jobs.failed.emit(str(error))
        return None
    state.preferences.put(export_folder=str(path.parent))
    return path


def ask_folder(parent: QWidget, state: State, title: str) -> Path | None:
    if chosen := QFileDialog.getExistingDirectory(parent, title, str(export_folder(state))):
        state.preferences.put(export_folder=chosen)
    return Path(chosen) if chosen else None


def save_as(
    parent: QWidget, state: State, name: str, suffix: str, write: Callable[[Path], object]
) -> None:
    """Ask where, then write at once; a failure becomes a notice."""
    try:
        if path := ask_file(parent, state, name, suffix):
            write(path)
            state.jobs.save(partial(stamp, path, _provenance(state, parent)))
            _tell_exported(state, path)
    except LookalikeError as error:
        state.jobs.failed.emit(str(error))


def export_slowly(state: State, path: Path, write: Callable[[Path, Progress], object]) -> None:
    """Write a file or fill a folder as a job. Only another export to the same place cancels it."""
    state.jobs.start(
        f"export {path}",
        lambda progress: [write(path, progress)],
        lambda _: _tell_exported(state, path),
        if_stopped=f"The export to {path} was stopped before it had finished.",
    )


def _as_on_screen(widget: QWidget) -> ExportFormat:
    """Choose a size with the widget's own shape, and enough pixels for a slide."""
    scale = max(2, 1280 / widget.width())
    across, down = (min(round(scale * s), _MOST_SIDE) for s in (widget.width(), widget.height()))
    return ExportFormat(across, down)


def copy_picture(state: State, widget: QWidget, look: ExportFormat | None = None) -> None:
    image = as_image(state.theme, widget, look or _as_on_screen(widget))
    image.setText(KEYWORD, _provenance(state, widget))
    QGuiApplication.clipboard().setImage(image)
    state.told.emit(f"Copied, at {image.width():,} × {image.height():,} pixels.", None)


class ExportDialog(Dialog):
    """Asks where a picture of a widget is to go, how large, and in which theme."""

    def __init__(self, state: State, widget: QWidget, name: str) -> None:
        super().__init__(widget.window(), "Export as a picture")
        self._state, self._widget, self._name = state, widget, name
        self.target = choice((key, title, "") for key, title in _TARGETS.items())
        last = self.target.findData(state.preferences.get("export_as"))
        self.target.setCurrentIndex(max(last, 0))
        self.across, self.down = (
            number(side, _LEAST_SIDE, _MOST_SIDE, 100) for side in _as_on_screen(widget)[:2]
        )
        self.theme = choice([("light", "Light", ""), ("dark", "Dark", "")])
        tip = "In a PDF, 96 pixels make an inch"
        size = row(
            labelled("Width in pixels", self.across, tip),
            labelled("Height in pixels", self.down, tip),
        )
        self.arrange(
            labelled("To", self.target), size, labelled("Colours", self.theme), action="Export"
        )
        self.setMinimumWidth(320)

    def accept(self) -> None:
        state, widget, name = self._state, self._widget, self._name
        target = self.target.currentData()
        for box in (self.across, self.down):
            box.interpretText()
        look = ExportFormat(self.across.value(), self.down.value(), self.theme.currentData())
        super().accept()
        state.preferences.put(export_as=target)

        def write(path: Path) -> None:
            record = _provenance(state, widget)
            with writing(path) as scratch:
                scratch.write_bytes(as_bytes(state.theme, widget, look, target, record))

        if target == "clipboard":
            copy_picture(state, widget, look)
        else:
            save_as(widget, state, name, target, write)


class _FullScreen(QObject):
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


def _toggle_full_screen(widget: QWidget) -> None:
    """Let one plot or panel fill the screen, or return it to its place."""
    if back := widget.findChild(_FullScreen, options=Qt.FindChildOption.FindDirectChildrenOnly):
        back.put_back()
        return
    _FullScreen(widget)
    widget.setMaximumSize(_UNLIMITED, _UNLIMITED)
    widget.setWindowFlag(Qt.WindowType.Window)
    widget.showFullScreen()
    widget.activateWindow()


def export_button(state: State, widget: QWidget, name: str | Callable[[], str]) -> QToolButton:
    """Make a button whose menu exports a plot or a panel, or lets it fill the screen."""
    title = name if callable(name) else partial(str, name)
    tool = icon_menu("tray-arrow-down", f"Export: {title()}")
    menu = tool.menu()
    menu.addAction("Fill the screen, or return", partial(_toggle_full_screen, widget))
    menu.addSeparator()
    menu.addAction("Copy", partial(copy_picture, state, widget))
    menu.addAction("Copy as Python", partial(copy_as_python, state, widget))
    menu.addAction("Export as a picture…", lambda: ExportDialog(state, widget, title()).open())
    return tool
