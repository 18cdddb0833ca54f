"""What can be done with pictures, wherever they are shown."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeDatabase, Qt, QUrl, Signal
from PySide6.QtGui import QAction, QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.collection import copy_files, export_results
from lookalike.items import Item
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.export import ask_folder, save_as
from lookalike_gui.widgets.layout import keyed_action
from lookalike_gui.widgets.length import ask_pixel_size

_MOST_OPENED = 12


def export_cells(
    parent: QWidget, state: State, cells: Sequence[Cell], name: str, kind: str
) -> None:
    """Ask where, and write a list (csv) or a contact sheet (png)."""
    if (collection := state.collection) is not None:
        entries = [(cell.item, cell.rank, cell.score) for cell in cells]
        save_as(parent, state, name, kind, partial(export_results, collection, entries, kind=kind))


def copy_to_folder(parent: QWidget, state: State, items: Sequence[Item]) -> None:
    """Ask where, and copy these items' files."""
    title = f"Copy {counted(len({item.path for item in items}), 'file')} to"
    if not items or not (chosen := ask_folder(parent, state, title)):
        return

    def tell(counts: tuple[int, int]) -> None:
        known = f" It already had {counts[1]:,} of those selected." if counts[1] else ""
        state.told.emit(f"Copied {counted(counts[0], 'file')} to {chosen}.{known}", None)

    unfinished = f"Copying to {chosen} was stopped before every file was there."
    # Each copy is a kind of its own, so that a second does not cancel the first.
    work = partial(copy_files, items, chosen)
    state.jobs.start(
        f"copy {id(work)}", lambda progress: [work(progress)], tell, if_stopped=unfinished
    )


class PictureMenu(QMenu):
    """The menu of a selection. `picked` gives all of it, and `current` the one to act on alone."""

    labelled = Signal()
    leaving = Signal()
    """A workspace is about to show the picture."""

    def __init__(
        self,
        widget: QWidget,
        state: State,
        picked: Callable[[], Sequence[Cell]],
        current: Callable[[], Cell | None],
    ) -> None:
        super().__init__(widget)
        self._widget, self._state, self._picked, self._current = widget, state, picked, current
        self.addAction("Find look-alikes", partial(self._take_to, "Search"))
        self.addAction("Sample from this image", partial(self._take_to, "Sample"))
        self.addAction("Paint on this image", partial(self._take_to, "Segment/Paint"))
        self._own_end = self.addSeparator()
        self.offer("Set the label…", ["F2"], self._ask_label)
        self.addAction("Set the pixel size…", self._ask_pixel_size)
        self.addAction("Exclude from the collection", self._exclude)
        self.addAction(self._keyed("Copy paths", ["Ctrl+C"], self._copy_paths))
        self.addAction("Copy to a folder…", lambda: copy_to_folder(widget, state, self._items()))
        self.addAction("Export as CSV…", partial(self._export, "csv"))
        self.addAction("Export a contact sheet…", partial(self._export, "png"))
        self.addSeparator()
        self.addAction("Open in another program", self._open_elsewhere)
        self.addAction("Show in the file manager", self._show_folder)

    def offer(self, text: str, keys: Sequence[str], act: Callable[[], object]) -> QAction:
        """Add an entry, with shortcuts that work while the widget has the focus."""
        self.insertAction(self._own_end, action := self._keyed(text, keys, act))
        return action

    def _keyed(self, text: str, keys: Sequence[str], act: Callable[[], object]) -> QAction:
        action = keyed_action(self._widget, text, *keys, act=act)
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        return action

    def _items(self) -> list[Item]:
        return [cell.item for cell in self._picked()]

    def _paths(self) -> list[Path]:
        return list(dict.fromkeys(item.path for item in self._items()))

    def _take_to(self, workspace: str) -> None:
        if (cell := self._current()) is not None:
            self.leaving.emit()
            self._state.show(Subject.of(cell.item))
            self._state.requests.show_workspace.emit(workspace)

    def _ask_label(self) -> None:
        def put(label: str) -> None:
            labels = dict.fromkeys(items, label)
            self._state.change_work(f"labelling {count}", lambda c: c.set_labels(labels))
            self.labelled.emit()

        if items := self._items():
            count = counted(len(items), "image")
            prompt = f"Label for {count}; leave it empty for none"
            labels = self._state.contents.labels
            ask_name(self._widget, "Set the label", prompt, labels, items[0].label or "", put)

    def _ask_pixel_size(self) -> None:
        def put(metres: float | None) -> None:
            step = f"the pixel size of {count}"
            self._state.change_work(step, lambda c: c.set_pixel_size(items, metres))

        if items := self._items():
            count = counted(len(self._paths()), "file")
            prompt = f"Pixel size of {count}; leave it empty for what each states"
            ask_pixel_size(self._widget, prompt, items[0].typed_size, put)

    def _exclude(self) -> None:
        if items := self._items():
            count = counted(len(items), "image")
            news = f"Excluded {count}. No file was touched, and Organise > Check lists them."
            self._state.change_work(
                f"excluding {count}",
                lambda collection: collection.exclude(items),
                lambda _: self._state.told.emit(news, None),
            )

    def _copy_paths(self) -> None:
        QGuiApplication.clipboard().setText("\n".join(map(str, self._paths())))

    def _export(self, kind: str) -> None:
        if cells := self._picked():
            export_cells(self._widget, self._state, cells, "Selection", kind)

    def _open_elsewhere(self) -> None:
        paths, refuse = self._paths(), self._state.jobs.failed.emit
        if len(paths) > _MOST_OPENED:
            refuse(f"At most {_MOST_OPENED} files are opened at once. Select fewer, or drag them.")
            return
        for path in paths:
            # The system goes by the name, and might run a picture that is named like a program.
            kind = QMimeDatabase().mimeTypeForFile(
                path.name, QMimeDatabase.MatchMode.MatchExtension
            )
            is_picture = kind.name().startswith("image/")
            if not (is_picture and QDesktopServices.openUrl(QUrl.fromLocalFile(path))):
                refuse(f"No program is known to show {path.name}. Open it from the file manager.")

    def _show_folder(self) -> None:
        if (cell := self._current()) is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(cell.item.path.parent))
