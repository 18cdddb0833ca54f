"""The main window: the shell around the workspaces."""

import gc
import sys
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QPixmapCache,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from lookalike_gui.collector import Collector
from lookalike_gui.jobs import explain
from lookalike_gui.sample.workspace import SampleWorkspace
from lookalike_gui.search.workspace import SearchWorkspace
from lookalike_gui.shell.intake import Intake, can_take
from lookalike_gui.shell.menus import build_menus, recent_menu
from lookalike_gui.shell.navigation import Header, Rail
from lookalike_gui.shell.notices import Banner, SkippedFiles
from lookalike_gui.shell.status import StatusLine
from lookalike_gui.state import State
from lookalike_gui.theme import resource
from lookalike_gui.tune.workspace import TuneWorkspace
from lookalike_gui.widgets.layout import column, frame, row
from lookalike_gui.widgets.text import displayable

_ICONS = {"Search": "image-search-outline", "Tune": "chart-bell-curve-cumulative", "Sample": "blur"}
_SIZE = QSize(1440, 860)


def prepare_application(application: QApplication) -> None:
    """Settings of the whole process, made once before the window."""
    application.setApplicationName("Lookalike")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(resource("icon.svg")))
    QPixmapCache.setCacheLimit(192 * 1024)
    # Painting returns to Python hundreds of times, and each time waits this long for a worker.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # what was imported is never garbage, and walking it would be a visible stall


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        state = self.state = State(self)
        Collector(state.jobs)
        self.intake, self.recent = Intake(state, self), recent_menu(state, self)
        self.search, self.tune = SearchWorkspace(state), TuneWorkspace(state)
        self.sample = SampleWorkspace(state)
        self.workspaces = {"Search": self.search, "Tune": self.tune, "Sample": self.sample}
        self._pages = QStackedWidget()
        for workspace in self.workspaces.values():
            self._pages.addWidget(workspace)
        self.rail, self.header = Rail(state, _ICONS), Header(state, self.recent)
        self.banner, self.skipped, self.status = Banner(), SkippedFiles(state), StatusLine(state)
        main = column(self.header, self.banner, self._pages, self.skipped, spacing=0)
        main.setStretchFactor(self._pages, 1)
        self.setCentralWidget(
            frame(column(row(self.rail, main, spacing=0), self.status, spacing=0))
        )
        build_menus(self)
        self.setWindowTitle("Lookalike")
        self.setAcceptDrops(True)
        self.status.skipped.toggled.connect(self.skipped.setVisible)
        state.jobs.failed.connect(self.banner.say)
        state.jobs.retried.connect(self.banner.hide)
        state.workspace_wanted.connect(self.show_workspace)
        state.collection_changed.connect(self._name_collection)
        state.subject_changed.connect(self.banner.hide)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.set_theme(state.preferences.get("theme", "system"))
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        self.restoreGeometry(QByteArray(bytes.fromhex(state.preferences.get("geometry", ""))))
        self.show_workspace("Search")

    def start(self, folder: Path | None = None) -> None:
        """Open the given folder, or else return to where the user was, or else the demo."""
        state, recent = self.state, self.state.recent_folders()
        if folder is not None:
            state.open_folder(folder)
        elif recent:
            state.open_folder(Path(recent[0]), state.preferences.get("query"))
            self.show_workspace(state.preferences.get("workspace", "Search"))
        else:
            state.open_demo()

    def show_workspace(self, name: str) -> None:
        if name in self.workspaces:
            self._workspace = name
            self._pages.setCurrentWidget(self.workspaces[name])
            self.rail.buttons[name].setChecked(True)
            self.workspaces[name].setFocus()

    def focus_filter(self) -> None:
        self.show_workspace("Search")
        self.search.query.text.setFocus()
        self.search.query.text.selectAll()

    def set_theme(self, choice: str) -> None:
        self.state.theme.apply(choice, self)
        self.state.preferences.put(theme=choice)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.state.theme.choice)

    def report_fault(self, error: BaseException) -> None:
        self.banner.say(explain(error))

    def _name_collection(self) -> None:
        if collection := self.state.collection:
            self.setWindowTitle(f"{displayable(collection.folder.name)} - Lookalike")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if can_take(event.mimeData()) and event.source() is None:
            # Accepting a proposed move would let the file manager delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.intake.take(event.mimeData(), "Dropped image")

    def closeEvent(self, event: QCloseEvent) -> None:
        geometry = bytes(self.saveGeometry().data()).hex()
        self.state.preferences.put(geometry=geometry, workspace=self._workspace)
        self.state.remember_subject()
        self.hide()  # at once, even if a job takes a moment to notice
        self.state.close()
        event.accept()
