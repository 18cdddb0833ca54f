"""Folders and images that come from outside: chosen in a dialog, dropped or pasted."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.images.decode import SUFFIXES
from lookalike_gui.state import State, Subject
from lookalike_gui.widgets.pictures import from_qimage


def local_path(data: QMimeData) -> Path | None:
    """Only files on this machine: a web address is never fetched."""
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)


def can_take(data: QMimeData) -> bool:
    return data.hasImage() or local_path(data) is not None


class Intake(QObject):
    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        state.folder_wanted.connect(self.choose_folder)
        state.image_wanted.connect(self.choose_image)

    def choose_folder(self) -> None:
        start = self._state.preferences.get("browse_folder") or str(Path.home())
        if chosen := QFileDialog.getExistingDirectory(self._window, "Open a folder", start):
            self._state.preferences.put(browse_folder=str(Path(chosen).parent))
            self.take_path(Path(chosen))

    def choose_image(self) -> None:
        start = self._state.preferences.get("image_folder") or str(Path.home())
        kinds = f"Images ({' '.join('*' + suffix for suffix in sorted(SUFFIXES))});;All files (*)"
        chosen, _ = QFileDialog.getOpenFileName(self._window, "Search with an image", start, kinds)
        if chosen:
            self._state.preferences.put(image_folder=str(Path(chosen).parent))
            self.take_path(Path(chosen))

    def paste(self) -> None:
        data = QGuiApplication.clipboard().mimeData()
        if data is not None and can_take(data):
            self.take(data, "Pasted image")
        else:
            self._state.jobs.failed.emit("The clipboard holds no image. Copy one, and paste again.")

    def take(self, data: QMimeData, name: str) -> None:
        if path := local_path(data):
            self.take_path(path)
        elif (image := QImage(data.imageData())).isNull():
            self._state.jobs.failed.emit(
                "That image cannot be read. Save it as a file, and open it."
            )
        else:
            self._state.show(Subject(from_qimage(image), name))

    def take_path(self, path: Path) -> None:
        if path.is_dir():
            self._state.open_folder(path)
            self._state.workspace_wanted.emit("Search")
        else:
            self._state.show(Subject.of(path))
