"""The Export menu of the Measure page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from lookalike.jobs import Progress
from lookalike.segmentation import (
    Segmentation,
)
from lookalike_gui.state import State
from lookalike_gui.widgets.export import ask_file, ask_folder, export_slowly

_MASKS = {
    "png": "Masks for napari or Python, as grey PNG…",
    "tiff": "Masks for Fiji, as TIFF…",
    "indexed": "Masks to look at, as indexed PNG…",
}
Write = Callable[[Segmentation, Path, Progress], object]


class ExportMenu(QMenu):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._page = state, parent
        self._found: Segmentation | None = None
        self._add("A report…", lambda f, to, p: f.save_report(to, progress=p), "Shares.html")
        self._add("Each class, as CSV…", lambda f, to, _: f.save_table(to), "Shares.csv")
        self._add(
            "Each object, as CSV…", lambda f, to, _: f.save_table(to, objects=True), "Objects.csv"
        )
        for format, text in _MASKS.items():
            self._add(text, partial(self._save_masks, format))
        self._add("Overlays…", lambda f, to, p: f.save_overlays(to, progress=p))
        self._add(
            "The segmenter, for other folders…",
            lambda f, to, _: f.save_segmenter(to),
            "Segmenter.segmenter",
        )
        self.addSeparator()
        self.as_stored = self.addAction("Lay masks as their files store them, for Fiji")
        self.as_stored.setCheckable(True)

    def offer(self, found: Segmentation) -> None:
        self._found = found
        self.as_stored.setVisible(bool(found.orientation_note(False)))

    def _add(self, text: str, write: Write, file: str = "") -> None:
        """Add an entry, which asks for a folder unless it has a file's name to suggest."""
        self.addAction(text, partial(self._export, write, file))

    def _save_masks(self, format: str, found: Segmentation, to: Path, progress: Progress) -> None:
        found.save_masks(to, format=format, as_stored=self.as_stored.isChecked(), progress=progress)

    def _export(self, write: Write, file: str) -> None:
        page, state, found = self._page, self._state, self._found
        name, _, suffix = file.partition(".")
        to = ask_file(page, state, name, suffix) if file else ask_folder(page, state, "Export to")
        if found is not None and to is not None:
            export_slowly(state, to, partial(write, found))
