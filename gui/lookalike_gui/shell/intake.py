"""Folders, images and labels that come from outside: chosen in a dialog, dropped or pasted."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.collection import copy_by_label
from lookalike.io import SUFFIXES
from lookalike.tables import (
    TABLE_SUFFIXES,
    Choices,
    LabelReport,
    Preview,
    label_rows,
    write_csv,
)
from lookalike_gui.contents import Subject
from lookalike_gui.shell.label_preview import LabelPreview
from lookalike_gui.state import State
from lookalike_gui.widgets.export import ask_folder, save_as
from lookalike_gui.widgets.pictures import from_qimage
from lookalike_gui.widgets.table import show_table


def local_path(data: QMimeData) -> Path | None:
    """Return the first file on this machine. A web address is never fetched."""
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)


def can_take(data: QMimeData) -> bool:
    return data.hasImage() or local_path(data) is not None


class Intake(QObject):
    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        state.requests.choose_folder.connect(self.choose_folder)
        state.requests.choose_labels.connect(self.choose_labels)
        state.requests.choose_image.connect(self.choose_image)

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

    def choose_moved_folder(self) -> None:
        title = "Where is the collection's folder now?"
        if self._state.collection and (
            chosen := QFileDialog.getExistingDirectory(self._window, title)
        ):
            self._state.relink(Path(chosen))

    def choose_labels(self, *, previewed: bool = False) -> None:
        if (collection := self._state.collection) is not None:
            tables = " ".join(f"*{suffix}" for suffix in (*TABLE_SUFFIXES, ".txt"))
            start, kinds = str(collection.folder), f"Tables ({tables});;All files (*)"
            if chosen := QFileDialog.getOpenFileName(self._window, "Load labels", start, kinds)[0]:
                self._take_labels(Path(chosen), previewed)

    def _take_labels(self, path: Path, previewed: bool = False) -> None:
        """Load a label file at once, unless it is unclear or the user wants to see it first."""
        load = partial(self._load_labels, path)

        def decide(preview: Preview) -> None:
            if preview.needs_choices or (previewed and preview.rows):
                LabelPreview(self._window, self._state, path, preview, load).open()
            else:
                load(Choices())

        if self._state.contents.items and (collection := self._state.collection):
            self._state.jobs.start(
                "label file", lambda _: [collection.labels.preview(path, Choices())], decide
            )
        else:
            load(Choices())  # which says what is missing

    def _load_labels(self, path: Path, choices: Choices) -> None:
        def tell(report: LabelReport) -> None:
            rows = [(name,) for name in report.unmatched]
            show = partial(
                show_table, self._window, self._state, "Rows that match no image", ["File"], rows
            )
            self._state.told.emit(report.summary, ("Show them", show) if rows else None)

        self._state.change_work(
            "loading labels", lambda opened: opened.load_labels(path, **asdict(choices)), tell
        )

    def export_labels(self) -> None:
        origins = self._state.collection.label_origins() if self._state.collection else {}
        rows = label_rows(self._state.contents.items, origins)
        save_as(self._window, self._state, "Labels", "csv", lambda path: write_csv(path, rows))

    def copy_by_label(self) -> None:
        state, title = self._state, "Copy the images, in a folder for each label, to"
        if not (collection := state.collection):
            return
        if not (chosen := ask_folder(self._window, state, title)):
            return
        state.jobs.start(
            "copy by label",
            lambda progress: [copy_by_label(collection, chosen, progress=progress)],
            lambda count: state.told.emit(f"Copied {count:,} files to {chosen}.", None),
            if_stopped=f"Copying to {chosen} was stopped before every file was there.",
        )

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
            self._state.requests.show_workspace.emit("Search")
        elif path.suffix.lower() in TABLE_SUFFIXES:
            self._take_labels(path)
        else:
            self._state.show(Subject.of(path))
