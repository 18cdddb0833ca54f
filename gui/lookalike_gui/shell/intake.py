"""Folders, images, labels and models that come from outside: chosen, dropped or pasted."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.collection import PROJECT_SUFFIX, copy_by_label
from lookalike.io import SUFFIXES
from lookalike.jobs import Progress
from lookalike.tables import (
    TABLE_SUFFIXES,
    LabelFileChoices,
    LabelFilePreview,
    LabelReport,
    label_rows,
    write_csv,
)
from lookalike_gui.contents import Subject
from lookalike_gui.shell.label_preview import LabelPreview
from lookalike_gui.shell.own_models import MODEL_SUFFIX, add_model
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.export import ask_file, ask_folder, export_slowly, save_as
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
        self._vectors: list[str] = []
        for signal in (state.collection_changed, state.work_changed):
            signal.connect(self._announce_vectors)

    def _announce_vectors(self) -> None:
        """Have every chooser of methods list the open collection's loaded vectors."""
        names = self._state.collection.vectors.names if self._state.collection else []
        if names != self._vectors:
            self._vectors = names
            self._state.models_changed.emit()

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
        tables = " ".join(f"*{suffix}" for suffix in (*TABLE_SUFFIXES, ".txt"))
        if path := self._choose_file("Load labels", f"Tables ({tables})"):
            self._take_labels(path, previewed)

    def _take_labels(self, path: Path, previewed: bool = False) -> None:
        """Load a label file at once, unless it is unclear or the user wants to see it first."""
        load = partial(self._load_labels, path)

        def decide(preview: LabelFilePreview) -> None:
            if preview.needs_choices or (previewed and preview.rows):
                LabelPreview(self._window, self._state, path, preview, load).open()
            else:
                load(LabelFileChoices())

        if self._state.contents.items and (collection := self._state.collection):
            self._state.jobs.start(
                "label file",
                lambda _: [collection.labels.preview(path, LabelFileChoices())],
                decide,
            )
        else:
            load(LabelFileChoices())  # which says what is missing

    def _load_labels(self, path: Path, choices: LabelFileChoices) -> None:
        self._state.change_work(
            "loading labels", lambda one: one.load_labels(path, **asdict(choices)), self._tell
        )

    def _tell(self, report: LabelReport) -> None:
        rows = [(name,) for name in report.unmatched]
        show = partial(
            show_table, self._window, self._state, "Names that match no image", ["File"], rows
        )
        self._state.told.emit(report.summary, ("Show them", show) if rows else None)

    def _choose_file(self, title: str, kinds: str) -> Path | None:
        if (collection := self._state.collection) is None:
            return None
        start, kinds = str(collection.folder), f"{kinds};;All files (*)"
        chosen, _ = QFileDialog.getOpenFileName(self._window, title, start, kinds)
        return Path(chosen) if chosen else None

    def choose_vectors(self) -> None:
        def load(source: Path, name: str) -> None:
            self._state.change_work(
                "loading vectors", lambda one: one.load_vectors(name, source), self._tell
            )

        if path := self._choose_file("Load vectors", "Vectors (*.npz *.csv)"):
            then = partial(load, path)
            ask_name(self._window, "Load vectors", "Name", self._vectors, path.stem, then)

    def export_project(self) -> None:
        if (collection := self._state.collection) is None:
            return
        saved = self._state.jobs.saved_so_far()

        def write(path: Path, _: Progress) -> None:
            saved.result()
            collection.export_project(path)

        if path := ask_file(self._window, self._state, collection.folder.name, PROJECT_SUFFIX):
            export_slowly(self._state, path, write)

    def choose_project(self) -> None:
        if path := self._choose_file("Import a project", f"Projects (*.{PROJECT_SUFFIX})"):
            self._import_project(path)

    def _import_project(self, path: Path) -> None:
        def tell(report: LabelReport) -> None:
            self._state.merged.emit()
            self._state.update()  # its settings may call for that
            self._tell(report)

        self._state.change_work("importing a project", lambda one: one.merge_project(path), tell)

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
        elif path.suffix.lower() == f".{PROJECT_SUFFIX}":
            self._import_project(path)
        elif path.suffix.lower() == MODEL_SUFFIX:
            add_model(self._window, self._state, path)
        else:
            self._state.show(Subject.of(path))
